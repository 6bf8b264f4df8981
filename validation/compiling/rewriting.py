"""Edits to HIP and CUDA source, for a compiler that knows only C++. Every line keeps its number."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_LAUNCH = re.compile(r"<<\s*<(?!\s*>)(?P<configuration>[^;]*?)>>\s*>(?=[\s\\]*\()")
_NAME_AT_END = re.compile(r"(?:\w+|::)(?:\s*(?:::|##|\.|->)\s*\w+|(?<=::)\w+)*[\s\\]*\Z")
_OPENERS = {">": "<", ")": "(", "]": "["}


class Unreadable(ValueError):
    """The source is written in a way that cannot be rewritten safely."""


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def edited(source: str, edits: Iterable[Edit]) -> str:
    """An edit that starts inside an earlier one is dropped."""
    pieces, position = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit.start):
        if start >= position:
            line_ends = re.findall(r"\\?\n", source[start:end])[text.count("\n") :]
            pieces += [source[position:start], text, *line_ends]
            position = end
    return "".join(pieces) + source[position:]


def launches_as_calls(code: str, configure: str) -> Iterator[Edit]:
    """`kernel<<<grid, block>>>(x)` becomes `configure(grid, block), kernel(x)`."""
    for launch in _LAUNCH.finditer(code):
        start = _start_of_callee(code, launch.start())
        callee = code[start : launch.start()]
        yield Edit(start, launch.start("configuration"), f"{configure}(")
        yield Edit(launch.end("configuration"), launch.end(), "), " + re.sub(r"\\?\n", " ", callee))


def launched(code: str) -> Iterator[str]:
    """What stands before each `<<<`."""
    return (code[_start_of_callee(code, each.start()) : each.start()] for each in _LAUNCH.finditer(code))


def _start_of_callee(code: str, end: int) -> int:
    position = end
    awaited: list[str] = []
    while position and (awaited or code[position - 1] in " \t\r\n\\>)]"):
        position -= 1
        character = code[position]
        if character in _OPENERS and (character != ">" or awaited[-1:] in ([], ["<"])):
            awaited.append(_OPENERS[character])
        elif [character] == awaited[-1:] and awaited.pop() == "(" and not awaited:
            return position
    if not (name := _NAME_AT_END.search(code, max(position - 200, 0), position)):
        raise Unreadable(f"the launch on line {code.count(chr(10), 0, end) + 1}")
    return name.start()
