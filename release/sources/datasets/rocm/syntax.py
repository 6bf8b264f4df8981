"""HIP C++ as a syntax tree. Whatever plain C++ lacks is blanked first, and every byte keeps its place."""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from release.validation.contract import cpp

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_ARGUMENTS = rb"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_KERNEL_MACRO = re.compile(rb"\bROCBLAS_KERNEL(?:_NO_BOUNDS\b|" + _ARGUMENTS + rb")")
_QUALIFIER = re.compile(
    rb"\b(?:__launch_bounds__|__attribute__|ROCBLAS_DEPRECATED_MSG|ROCSOLVER_DEPRECATED_X)\s*"
    + _ARGUMENTS
    + rb"|\b(?:__(?:global|device|host|shared|forceinline|restrict)__|ROCBLAS_KERNEL_(?:ILF|INSTANTIATE)"
    rb"|ROCSOLVER_KERNEL|ROCSOLVER_(?:BEGIN|END)_NAMESPACE|ROC(?:BLAS|SOLVER)_(?:\w+_)?EXPORT\w*)\b"
)
_DIRECTIVE = re.compile(r"\s*#[ \t]*(\w*)")
_SCOPES = ("namespace_definition", "declaration_list", "linkage_specification", "ERROR")


class Source:
    def __init__(self, file: str, text: str) -> None:
        self.file, self.lines = file, text.split("\n")
        self._bytes = text.encode()
        plain = _QUALIFIER.sub(lambda match: _blank(match[0]), _first_branches(self._bytes))
        plain = _KERNEL_MACRO.sub(lambda match: b"void" + _blank(match[0][4:]), plain)
        self._tree = _parser().parse(plain)

    def top_level(self) -> Iterator["Node"]:
        """Declarations and comments in their order, inside namespaces too."""
        waiting = self._tree.root_node.children[::-1]
        while waiting:
            node = waiting.pop()
            if node.type in _SCOPES:
                waiting += node.children[::-1]
            else:
                yield node

    def text(self, node: "Node") -> str:
        return self.between(node.start_byte, node.end_byte)

    def between(self, start: int, end: int) -> str:
        return self._bytes[start:end].decode()

    def start_with_qualifiers(self, node: "Node") -> int:
        """The offset of the node's line, since a blanked qualifier is no part of the node."""
        return self._bytes.rfind(b"\n", 0, node.start_byte) + 1


def descendants(node: "Node", *types: str) -> Iterator["Node"]:
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type in types:
            yield node
        waiting += node.named_children[::-1]


def first_line(node: "Node") -> int:
    return node.start_point[0] + 1


def last_line(node: "Node") -> int:
    return node.end_point[0] + 1


def _first_branches(code: bytes) -> bytes:
    """Keeps one branch of each #if, because two that each open a brace do not parse together."""
    pieces, position = [], 0
    skipping: list[bool] = []
    for match in cpp.directives(code.decode("latin-1")):  # one character for each byte
        before = code[position : match.start()]
        pieces += [_blank(before) if any(skipping) else before, _blank(code[match.start() : match.end()])]
        position, (_, directive, argument) = match.end(), _DIRECTIVE.split(match[0], 1)
        if directive.startswith("if"):
            skipping.append(argument.strip() == "0")
        elif skipping and directive.startswith("el"):
            skipping[-1] = directive != "else" or not skipping[-1]
        elif skipping and directive == "endif":
            skipping.pop()
    return b"".join([*pieces, code[position:]])


def _blank(code: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", code)


@functools.cache
def _parser() -> "Parser":
    import tree_sitter_cpp  # only a checkout needs these
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_cpp.language()))
