"""The documented API in a library's public headers. One comment covers all precisions of a routine."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from release.sources.datasets.rocm.checkout import routine_in
from release.sources.datasets.rocm.doxygen import Documentation, read_comment, read_sentence
from release.sources.datasets.rocm.syntax import Source, descendants, first_line, last_line

if TYPE_CHECKING:
    from tree_sitter import Node

_DOCUMENTS = re.compile(r"/\*[*!].*[\\@]brief", re.S)
_PRECISION = re.compile(r"(?:bf|cs|zd|sc|dz|[sdczh])(?=\w)")


@dataclass(frozen=True, slots=True)
class Routine:
    name: str  # without the library's prefix and the precision: gemv_batched
    documentation: Documentation
    functions: tuple[str, ...]
    prototype: str  # of the first function
    file: str
    first_line: int
    last_line: int


@dataclass(frozen=True, slots=True)
class Enumeration:
    name: str
    description: str
    values: tuple[tuple[str, str], ...]  # each with its meaning
    file: str
    first_line: int
    last_line: int


def read_api(header: Source) -> Iterator[Routine | Enumeration]:
    for comment, declarations in _documented(header):
        documentation = read_comment(header.text(comment))
        if values := list(descendants(declarations[0], "enumerator")):
            name = header.text(declarations[0].child_by_field_name("declarator") or declarations[0])
            meanings = tuple((" ".join(header.text(each).split()), _meaning(header, each)) for each in values)
            place = header.file, first_line(comment), last_line(declarations[0])
            yield Enumeration(name, documentation.description, meanings, *place)
        elif functions := [(n, each) for each in declarations if (n := _function_name(header, each))]:
            names = tuple(name for name, _ in functions)
            prototype = re.sub(r"\( ", "(", " ".join(header.text(functions[0][1]).split()))
            place = header.file, first_line(comment), last_line(functions[-1][1])
            yield Routine(_generic_name(names), documentation, names, prototype, *place)


def _documented(header: Source) -> Iterator[tuple["Node", list["Node"]]]:
    """Each comment with its declarations: all from @{ up to @}, or else the next one."""
    groups: list[tuple[Node, list[Node]]] = []
    is_open = False
    for node in header.top_level():
        if node.type == "comment":
            if _DOCUMENTS.match(text := header.text(node)) and "\\file" not in text:
                groups.append((node, []))
                is_open = True
            is_open &= "@}" not in text
        elif is_open and node.type in ("declaration", "type_definition"):
            comment, declarations = groups[-1]
            declarations.append(node)
            is_open = "@{" in header.text(comment)
    return (group for group in groups if group[1])


def _function_name(header: Source, declaration: "Node") -> str | None:
    declarator = next(descendants(declaration, "function_declarator"), None)
    name = declarator.child_by_field_name("declarator") if declarator else None
    return header.text(name) if name and name.type == "identifier" else None


def _meaning(header: Source, enumerator: "Node") -> str:
    """An enumerator's comment: the one that starts on its line, or else the one above it."""
    after, before = enumerator.next_named_sibling, enumerator.prev_named_sibling
    if after and _trails(header, after):
        return read_sentence(header.text(after))
    if before and before.type == "comment" and not _trails(header, before):
        return read_sentence(header.text(before))
    return ""


def _trails(header: Source, node: "Node") -> bool:
    previous = node.prev_named_sibling
    if node.type != "comment" or not previous:
        return False
    return last_line(previous) == first_line(node) or header.text(node)[3:4] == "<"


def _generic_name(functions: tuple[str, ...]) -> str:
    names = [name.partition("_")[2].removesuffix("_64") for name in functions]
    bare = Counter(_without_precision(name) for name in names)
    return bare.most_common(1)[0][0]


def _without_precision(name: str) -> str:
    word = name.partition("_")[0]
    if routine_in(word):
        return name
    if re.match(r"i[sdcz]am", name):
        return "i" + name[2:]
    cuts = (cut for cut in (1, 2) if _PRECISION.match(word) and routine_in(word[cut:]))
    return name[next(cuts, 0) :]
