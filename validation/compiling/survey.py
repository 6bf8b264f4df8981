"""What headers pull in and declare, learnt from the real preprocessor's output."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..contract.cpp import LITERAL, declarations

_MARK = "kernel_release_header"
_DIRECTIVE = re.compile(r"\n#[^\n]*")
_FILE_CHANGE = re.compile(r'# \d+ "(.*)"( [12])?')
_INCLUDE = re.compile(r'#include(_next)? ([<"])([^>"]*)')


@dataclass(frozen=True, slots=True)
class Header:
    name: str
    reach: tuple[int, ...]  # the files that it brings in, itself included, beyond the compiler's own


@dataclass(frozen=True, slots=True)
class Namespace:
    path: str  # empty for the global one, which also lists the macros
    names: tuple[str, ...]
    using: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Survey:
    headers: tuple[Header, ...]  # those that exist
    namespaces: tuple[Namespace, ...]

    def visible(self, using: Iterable[str]) -> set[str]:
        """The names that need no qualifier after these using-directives."""
        names: set[str] = set()
        wanted, seen = ["", *using], set()
        while wanted:
            if (path := wanted.pop()) not in seen:
                seen.add(path)
                for namespace in self.namespaces:
                    if namespace.path == path or namespace.path.endswith(f"::{path}"):
                        names.update(namespace.names)
                        wanted += namespace.using
        return names


def survey_source(headers: Sequence[str]) -> str:
    """The source to preprocess with -dD and -dI."""
    return "".join(
        f"#if __has_include(<{name}>)\n#pragma {_MARK} {index}\n#include <{name}>\n#endif\n"
        for index, name in enumerate(headers)
    )


def read_survey(output: str, headers: Sequence[str]) -> Survey:
    directives = [line[1:] for line in _DIRECTIVE.findall("\n" + output)]
    names: dict[str, set[str]] = defaultdict(set)
    using: dict[str, set[str]] = defaultdict(set)
    names[""].update(re.findall(r"^#define (\w+)", "\n".join(directives), re.MULTILINE))
    for declaration in declarations(re.sub(LITERAL, '""', _DIRECTIVE.sub("", "\n" + output))):
        path = "::".join(declaration.scope)
        if used := re.match(r"using\s+namespace\s+(?:::)?([\w:]+)", declaration.text):
            using[path].add(used[1])
            continue
        if alias := re.match(r"namespace\s+(\w+)\s*=\s*(?:::)?([\w:]+)", declaration.text):
            using["::".join((*declaration.scope, alias[1]))].add(alias[2])
        names[path].update(declaration.names)
    namespaces = (
        Namespace(path, tuple(sorted(names[path])), tuple(using[path])) for path in {*names, *using}
    )
    return Survey(_reaches(directives, headers), tuple(namespaces))


def _reaches(directives: list[str], headers: Sequence[str]) -> tuple[Header, ...]:
    """Follows the include graph. A guarded file is entered once, and later named by its spelling only."""
    edges: dict[str, set[str]] = defaultdict(set)
    spellings: dict[str, str] = {}
    asked: dict[str, str] = {}
    stack, implicit = [""], None
    for line, entered in zip(directives, _entries(directives), strict=True):
        if line.startswith(f"#pragma {_MARK}"):
            implicit = set(edges) if implicit is None else implicit
            name = headers[int(line.split()[-1])]
            stack = [asked.setdefault(name, f"<{name}>")]
        elif include := _INCLUDE.match(line):
            is_next, quote, name = include.groups()
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(stack[-1]), name))
            target = entered or beside
            if not is_next and not (quote == '"' and (target == beside and (entered or beside in edges))):
                target = spellings.setdefault(name, entered) if entered else spellings.get(name, name)
            edges[stack[-1]].add(target)
        elif (change := _FILE_CHANGE.match(line)) and change[2] == " 1":
            stack.append(posixpath.normpath(change[1]))
            edges.setdefault(stack[-1], set())
        elif change and change[2] and len(stack) > 1:
            stack.pop()
    given = implicit or set()
    # The files that the compiler includes by itself may have no recorded spelling.
    given |= {"/".join(path.split("/")[-parts:]) for path in given for parts in (1, 2)}
    numbers: dict[str, int] = {}
    return tuple(
        Header(name, tuple(numbers.setdefault(path, len(numbers)) for path in _below(node, edges) - given))
        for name, node in asked.items()
    )


def _entries(directives: list[str]) -> list[str | None]:
    """For each include, the file that the preprocessor entered because of it."""
    entered: list[str | None] = [None] * len(directives)
    include = None
    for index, line in enumerate(directives):
        change = _FILE_CHANGE.match(line)
        if change and change[2] == " 1" and include is not None:
            entered[include] = posixpath.normpath(change[1])
        if not change or change[2]:
            include = index if line.startswith("#include") else None
    return entered


def _below(node: str, edges: dict[str, set[str]]) -> set[str]:
    reached: set[str] = set()
    frontier = edges[node]
    while frontier:
        reached |= frontier
        frontier = {child for path in frontier for child in edges.get(path, ())} - reached
    return reached
