"""Doxygen comments as Markdown."""

import itertools
import re
import textwrap
from dataclasses import dataclass

_PARAMETER = re.compile(r"[@\\]param\b[ \t]*(?:\[([^\]]*)\])?\s*(\w+)")
_DISPLAYED = re.compile(r"\\f\[(.*?)\\f\]", re.S)
_INLINE = (
    (r'\\ref\s+(\w+)\s+"([^"]*)"', r"\2"),
    (r"\\(?:ref|c|p)\s+(\w+)", r"`\1`"),
    (r"(?<![\w&])#(roc\w+)", r"`\1`"),
    (r"\\f\$", "$"),
    (r"[@\\](note|deprecated|remark|warning)\b:?", lambda match: f"\n\n{match[1].capitalize()}:"),
    (r"[@\\](?:brief|details)\b|\\n\b", "\n\n"),
    (r"</?(?:b|i|em|tt|br|p)>|@[{}]", ""),
)
_ITEM = re.compile(r"(?:[-*]|\d+[.)])\s")
_DRAWN = re.compile(r"\S {3,}\S|^[^A-Za-z]*\w[^A-Za-z]*$|\S +: |[]|]$")
_MATRIX_ROW = re.compile(r"(?:[^A-Za-z]*\d){3}[^A-Za-z]*| *(?:\(\d, *-?\d\) *){2}.*")
_BLANK_LINE = re.compile(r"\n\s*\n|\n(?= *where )")
_SECTION_LABEL = re.compile(r"<b>\s*BLAS[^<]*API\s*</b>")


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    direction: str  # "in", "out", "in, out" or ""
    meaning: str


@dataclass(frozen=True, slots=True)
class Documentation:
    description: str
    parameters: tuple[Parameter, ...] = ()
    references: tuple[str, ...] = ()  # the routines and types that it links to


def read_comment(comment: str) -> Documentation:
    text = _without_markers(_SECTION_LABEL.sub("", comment))
    description, *rest = _PARAMETER.split(text)
    parameters = tuple(
        Parameter(name, ", ".join(re.findall("in|out", direction or "")), _one_item(meaning))
        for direction, name, meaning in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
    )
    references = re.findall(r"(?:\\ref\s+|#)(roc\w+)", text)
    return Documentation(_markdown(description), parameters, tuple(dict.fromkeys(references)))


def read_prose(comment: str) -> str:
    """A plain comment as Markdown. Where it draws a matrix or a table, its lines stay as they are."""
    text = textwrap.dedent(_inline(_without_markers(comment))).strip("\n")
    lines = [line.rstrip() for line in text.split("\n")]
    if sum(bool(_DRAWN.search(line)) for line in lines) > 1:
        return "```text\n" + re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n") + "\n```"
    return "\n\n".join(_flowing(block) for block in _BLANK_LINE.split(text) if block.strip())


def read_sentence(comment: str) -> str:
    return " ".join(_inline(_without_markers(comment)).split()).strip("<> ")


def _without_markers(comment: str) -> str:
    text = re.sub(r"/\*[*!]*[</]?|\*+/", lambda match: " " * len(match[0]), comment.expandtabs(4))
    text = re.sub(r"^( *)(//[/!]*<?|\*(?=\s|$))", lambda match: " " * len(match[0]), text, flags=re.M)
    return re.sub(r"[*=/-]{5,}", "", text)


def _inline(text: str) -> str:
    for pattern, replacement in _INLINE:
        text = re.sub(pattern, replacement, text)
    return text


def _markdown(text: str) -> str:
    margin = min((_indent(line) for line in text.split("\n")[1:] if line.strip()), default=0)
    blocks = []
    for number, part in enumerate(_DISPLAYED.split(text)):
        if number % 2:
            blocks.append(f"$$\n{textwrap.dedent(part).strip()}\n$$")
        else:
            blocks += [_block(block, margin) for block in _BLANK_LINE.split(_inline(part)) if block.strip()]
    return "\n\n".join(blocks)


def _block(block: str, margin: int) -> str:
    """One paragraph as Markdown. Formulas and tables are fenced, since their layout carries meaning."""
    lines = [line.rstrip() for line in block.split("\n") if line.strip()]
    is_indented = all(_indent(line) >= margin + 2 for line in lines) and not _ITEM.match(lines[0].lstrip())
    is_formula = is_indented and "=" in block and not lines[0].lstrip().startswith("where ")
    if is_formula or sum("|" in line for line in lines) > 2:
        return "```\n" + textwrap.dedent("\n".join(lines)) + "\n```"
    return _flowing(block)


def _flowing(block: str) -> str:
    items = [""]
    for line in map(str.strip, block.split("\n")):
        if _ITEM.match(line):
            items.append("")
        items[-1] += f" {line}"
    return "\n".join(" ".join(item.split()) for item in items if item.strip())


def _one_item(text: str) -> str:
    """Text as one Markdown list item: its own lists are nested, and a drawn matrix keeps its lines."""
    blocks = []
    lines = _inline(re.sub(r"\\f[\[\]]", "$", text)).split("\n")
    for is_drawn, group in itertools.groupby(lines, lambda line: bool(_MATRIX_ROW.fullmatch(line))):
        block = "\n".join(group)
        blocks.append(
            f"```\n{textwrap.dedent(block)}\n```" if is_drawn and "\n" in block else _flowing(block)
        )
    text = "\n".join(filter(None, blocks)).replace("\n", "\n  ")
    return re.sub(r"^(?:\[([^\]]*)\]|(rocblas_\w+)\b)\.?", r"`\1\2`.", text)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
