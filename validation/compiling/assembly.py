"""Tells inline assembly that only computes from assembly that could reach a neighbour."""

import re

from ..contract.cpp import without_comments

KEYWORD = re.compile(r"\b(?:asm|__asm|__asm__)\b")
_STATEMENT = re.compile(
    KEYWORD.pattern + r'\s*(?:volatile|__volatile__)?\s*\(\s*((?:"(?:[^"\\\n]|\\[nt])*+"\s*)++)(?=[:)])'
)
# Operands are arguments, special registers and numbers, so no symbol, label or directive can be spelt.
_INSTRUCTIONS = re.compile(
    r"(?:\s*+[a-z]\w*+(?:(?:\.|::)\w++)++(?:%\d++|%%[\w.]++|\d[\w.]*+|[\s,\[\]{}+-])*+;)++\s*", re.ASCII
)


def is_self_contained(source: str) -> bool:
    """Whether all its assembly is plain PTX instructions, written out where they are used."""

    def drop_if_plain(statement: re.Match[str]) -> str:
        text = re.sub(r"\\[nt]", " ", "".join(statement[1].split('"')[1::2]))
        return "(" if _INSTRUCTIONS.fullmatch(text) else statement[0]

    rest = _STATEMENT.sub(drop_if_plain, without_comments(source))
    return not KEYWORD.search(without_comments(rest, keep_literals=False))
