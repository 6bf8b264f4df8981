"""The functions that a library's sources define, with their comments and their calls."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from release.sources.datasets.rocm.doxygen import read_prose, read_sentence
from release.sources.datasets.rocm.syntax import Source, descendants, first_line, last_line

if TYPE_CHECKING:
    from tree_sitter import Node

_KERNEL = re.compile(r"__global__|ROCSOLVER_KERNEL|ROCBLAS_KERNEL(?!_ILF)")
_DEVICE = re.compile(r"__device__|ROCBLAS_KERNEL_ILF")
_LAUNCH = re.compile(r"hipLaunchKernelGGL|ROC(?:BLAS|SOLVER)_LAUNCH_KERNEL\w*")
_NOT_A_DESCRIPTION = re.compile(r"copyright|clang-format|cppcheck|TODO|NOLINT|[;{}]\s*$", re.I | re.M)


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: int | None  # not counted for a launch
    text: str  # for a launch, with the declarations of its grid and block


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    is_kernel: bool
    on_device: bool
    parameters: int
    signature: str
    code: str
    description: str
    remarks: tuple[str, ...]  # the comments in its body
    calls: tuple[Call, ...]
    file: str
    first_line: int  # of its comment, if it has one
    last_line: int


def read_functions(source: Source) -> Iterator[Function]:
    comments: list[Node] = []
    for node in source.top_level():
        if comments and first_line(node) - last_line(comments[-1]) > (1 if node.type == "comment" else 2):
            comments = []
        if node.type == "comment":
            comments.append(node)
            continue
        if node.type in ("function_definition", "template_declaration"):
            yield from _function(source, node, comments)
        comments = []


def _function(source: Source, node: "Node", comments: list["Node"]) -> Iterator[Function]:
    definition = node.children[-1] if node.type == "template_declaration" else node
    body = definition.child_by_field_name("body") if definition.type == "function_definition" else None
    declarator = next(descendants(definition, "function_declarator"), None)
    if not (body and declarator and (name := _name(source, declarator.child_by_field_name("declarator")))):
        return
    start = source.start_with_qualifiers(node)
    signature, code = source.between(start, body.start_byte), source.between(start, node.end_byte)
    comments = [each for each in comments if not _NOT_A_DESCRIPTION.search(source.text(each))]
    yield Function(
        name=name,
        is_kernel=bool(_KERNEL.search(signature)),
        on_device=bool(_KERNEL.search(signature) or _DEVICE.search(signature)),
        parameters=_count(declarator.child_by_field_name("parameters")),
        signature=textwrap.dedent(signature).strip(),
        code=textwrap.dedent(code),
        description=read_prose("\n".join(map(source.text, comments))),
        remarks=_remarks(source, body),
        calls=tuple(_calls(source, body)),
        file=source.file,
        first_line=first_line(comments[0] if comments else node),
        last_line=last_line(node),
    )


def _remarks(source: Source, body: "Node") -> tuple[str, ...]:
    remarks: list[str] = []
    previous_line = -1
    for comment in descendants(body, "comment"):
        stands_alone = not source.between(source.start_with_qualifiers(comment), comment.start_byte).strip()
        if stands_alone and not _NOT_A_DESCRIPTION.search(text := source.text(comment)):
            earlier = remarks.pop() if first_line(comment) == previous_line + 1 else ""
            remarks.append(f"{earlier} {read_sentence(text)}".strip())
            previous_line = last_line(comment)
    return tuple(dict.fromkeys(remark for remark in remarks if len(remark.split()) > 1))


def _calls(source: Source, body: "Node") -> Iterator[Call]:
    for call in descendants(body, "call_expression"):
        name = _name(source, call.child_by_field_name("function"))
        text = " ".join(source.text(call).split()).replace("( ", "(") + ";"
        if name and _LAUNCH.fullmatch(name):
            if kernel := re.match(r"(?:\w+_GRID\(\s*\w+,|\w+\()[\s(]*(\w+)", text):
                yield Call(kernel[1], None, "\n".join([*_shapes(source, body, call), text]))
        elif name:
            yield Call(name, _count(call.child_by_field_name("arguments")), text)


def _shapes(source: Source, body: "Node", launch: "Node") -> list[str]:
    """The declarations in scope of the dim3 values that a launch uses, and of what those are made from."""
    wanted, found = set(re.findall(r"\w+", source.text(launch))), list[str]()
    needed: set[str] = set()
    for each in reversed(list(descendants(body, "declaration"))):
        scope = each.parent
        is_in_scope = scope and each.end_byte <= launch.start_byte < scope.end_byte
        if not (scope and is_in_scope) or scope.type == "for_statement":
            continue
        text = " ".join(source.text(each).split())
        declared = {source.text(name) for name in _declared(each)}
        if declared & needed or ("dim3" in text and declared & wanted):
            found.insert(0, text)
            needed = (needed | set(re.findall(r"\w+", text))) - declared
            wanted -= declared
    return found


def _declared(declaration: "Node") -> Iterator["Node"]:
    for declarator in declaration.children_by_field_name("declarator"):
        if name := next(descendants(declarator, "identifier"), None):
            yield name


def _count(items: "Node | None") -> int:
    return sum(item.type != "comment" for item in items.named_children) if items else 0


def _name(source: Source, node: "Node | None") -> str | None:
    if node and node.type == "template_function":
        node = node.child_by_field_name("name")
    return source.text(node) if node and node.type == "identifier" else None
