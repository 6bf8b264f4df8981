"""Writing values into Markdown so that they stay text."""

import re
from collections.abc import Iterable, Sequence

from release.model.text import cell, printable

# An underscore inside a word starts no emphasis, and neither does a list mark inside a line.
# The second line keeps what looks like a web or mail address from becoming a link.
_SPECIAL = re.compile(
    r"[\\`*\[\]<>&|~$#{}]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?![0-9])"
    r"|:(?=//)|(?<=[wW]{3})\.|@"
)
_ADDRESS = re.compile(r"https?://[\w.~:/?#@%+=,-]+", re.ASCII)


class Markdown(str):
    """Text that is Markdown already, and is not escaped again."""


def shown(value: object) -> str:
    """What a reader sees of `inline(value)`."""
    return " ".join(printable(cell(value)).split())


def inline(value: object) -> Markdown:
    if isinstance(value, Markdown):
        return value
    escaped = _SPECIAL.sub(r"\\\g<0>", shown(value))
    return Markdown(re.sub(r"^([0-9]+)([.)])( |$)", r"\1\\\2\3", escaped))


def linked(address: str) -> Markdown:
    """A link if the recipe's text is a web address, and else the text."""
    return Markdown(f"<{address}>") if _ADDRESS.fullmatch(address) else inline(address)


def paragraphs(text: str) -> Markdown:
    return Markdown("\n\n".join(inline(part) for part in re.split(r"\n\s*\n", text.strip())))


def fenced(text: str, language: str = "") -> Markdown:
    return Markdown(code_block(printable(text).strip(), language))


def code_block(code: str, language: str) -> str:
    """The code to the letter, in a fence that it cannot close."""
    fence, lines = "```", code.removesuffix("\n")
    while fence in code:
        fence += "`"
    return f"{fence}{language}\n{lines}\n{fence}"


def table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> Markdown:
    body = [_line(row) for row in rows]
    heading = _line(column.replace("_", " ") for column in columns)
    return Markdown("\n".join([heading, "|---" * len(columns) + "|", *body]) if body else "None.")


def _line(values: Iterable[object]) -> str:
    return f"| {' | '.join(map(inline, values))} |"
