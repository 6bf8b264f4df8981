"""The three ways to read a text: as prose, as code, and as what a task computes."""

import re

from release.curation.texts.cpp import read_cpp
from release.curation.texts.python import ARGUMENTS, is_python, read_python, with_indents
from release.curation.texts.tokens import Tokens
from release.sources.formats.tritonbench import TEST_LINE

# A function or class at the top level, with the lines that are indented under it or close its brackets.
_DEFINITION = re.compile(r"\n(?:def (?!get_(?:init_)?inputs\b)|class )[^\n]*+(?:\n(?![^\s)])[^\n]*+)*+")
_SCAFFOLD = re.compile(
    rf"\n[ \t]*+(?:(?:def|class) \w++ *+(?:{ARGUMENTS})?[^:\n]*+:"
    r"|pass\b|(?:super\(|import |from )[^\n]*+)"
)
# Copies often start from other weights: they scale a parameter, or set a layer's own.
_FIRST_WEIGHTS = re.compile(
    rf"(\.Parameter\(\s*+[\w.]++{ARGUMENTS}) *+\* *+\d[\w.-]*+"
    rf"|\n[ \t]*+self_\w++\.(?:weight|bias|running_\w++)(?:\.data)? *+=(?:[^\n(]++|{ARGUMENTS})*+"
)
_TORCH = re.compile(r"\b(?:torch|nn|F)(?:\.nn)?(?:\.functional)?(?=\.)")
_NUMBER = re.compile(r"\d(?<!\w\d)[\w.]*+(?:(?<=e)-\d++)?")


def prose_tokens(text: str) -> Tokens:
    return Tokens.of(text)


def code_tokens(source: str) -> Tokens:
    return Tokens.of(*read_python(source), with_indents) if is_python(source) else read_cpp(source)


def computation_tokens(source: str) -> Tokens:
    """Without the task's sizes, first weights, inputs and tests, or the scaffold that all tasks share."""
    source = source.partition(TEST_LINE)[0]
    if not is_python(source):
        return read_cpp(_NUMBER.sub("0", source))
    text, names = read_python(source)
    computed = _SCAFFOLD.sub("", "".join(_DEFINITION.findall(text))).strip() or text
    computed = _FIRST_WEIGHTS.sub(r"\1", computed)
    return Tokens.of(_NUMBER.sub("0", _TORCH.sub("torch", computed)), names)
