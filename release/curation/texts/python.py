"""Python without comments and docstrings, and the names that it binds."""

import functools
import keyword
import re
from collections.abc import Set

from release.curation.texts.cpp import read_cpp, without_comments
from release.operators.reference import COMMENT_OR_TEXT

_DEEPEST_CALL = 6
ARGUMENTS = r"\((?:[^()]++|" * _DEEPEST_CALL + r"\(\)" + r")*+\)" * _DEEPEST_CALL

_STATEMENT = re.compile(r"\n[ \t]*+(?:def \w+ *\(|import \w|from [\w.]+ import )")
_INDENT = re.compile(r":[ \t]*+\n(?:[ \t]*+\n)*+([ \t]++)")
_LIBRARY_CALL = re.compile(rf"\.\w++{ARGUMENTS}")
_KEYWORD_END = re.compile(r"=(?<=\w=)(?!=)")
_FUNCTION = re.compile(rf"def (\w++) *+({ARGUMENTS})")
_PARAMETER = re.compile(r"[(,*]\s*+([A-Za-z_]\w*+)(?=\s*+[:,=)])")
_METHOD_CALL = re.compile(r"self_(\w++)\(")
_BINDINGS = (
    re.compile(r"\n[ \t]*+\(?([\w, ]++)(?<!__)\)? *+(?::[^=\n:]{1,80}+)?=(?!=)"),
    re.compile(r"for ([\w, ()]{1,200}?) in\b"),
    re.compile(r"class (\w++)"),
    re.compile(r" as (\w++)"),
    re.compile(r"lambda ([\w, ]{1,200}+):"),
)
_SEPARATORS = bytes.maketrans(b",()", b"   ")
_KEYWORDS = frozenset(map(str.encode, keyword.kwlist))
_BLANK_LINES = re.compile(rb"\n\s*\n")
_INNER_TABS = re.compile(rb"\t(?<![\n\t]\t)\t*+")
_CONTINUATION = re.compile(rb"\n(?:(?<=[,(\[{]\n)\t*+|\t*+(?=[)\]}]))")


def is_python(source: str) -> bool:
    return _STATEMENT.search("\n" + source) is not None


@functools.lru_cache(maxsize=1)  # a task is read as code and as a computation
def read_python(source: str) -> tuple[str, Set[bytes]]:
    """In the text, one tab is one indent, and a library's keyword argument differs from any name."""
    source, inline_names = "\n" + source.replace("\r\n", "\n").replace("\\\n", " "), set[bytes]()

    def without_prose(found: re.Match[str]) -> str:
        if not (text := found[0]).startswith(('"""', "'''")):
            return "" if text[0] == "#" else text
        before = source[max(0, found.start() - 80) : found.start()].rstrip("r").rstrip(" \t")
        if before.endswith("\n") and "__global__" not in text and "#include" not in text:
            return ""
        inline_names.update(read_cpp(text[3:-3]).own_names)  # what load_inline compiles
        return f'"{" ".join(without_comments(text[3:-3]).split())}"'

    text = COMMENT_OR_TEXT.sub(without_prose, source).replace("self.", "self_")
    text = _LIBRARY_CALL.sub(_with_fixed_keywords, text)
    if (indent := _INDENT.search(text)) and len(indent[1]) > 1:
        text = text.replace(indent[1], "\t")
    functions = _FUNCTION.findall(text)
    defined = {name for name, _ in functions}
    text = _METHOD_CALL.sub(lambda call: f"{call[1]}(" if call[1] in defined else call[0], text)
    bound = [*defined, *_PARAMETER.findall("".join(parameters for _, parameters in functions))]
    bound += [names for pattern in _BINDINGS for names in pattern.findall(text)]
    return text, inline_names | set(" ".join(bound).encode().translate(_SEPARATORS).split()) - _KEYWORDS


def with_indents(marks: bytes) -> bytes:
    """Of the layout, keeps only the end of each statement and the depth of the next."""
    return _CONTINUATION.sub(b"", _BLANK_LINES.sub(b"\n", _INNER_TABS.sub(b"", marks)))


def _with_fixed_keywords(call: re.Match[str]) -> str:
    """In `x.sum(dim=dim)`, only the second `dim` can be renamed."""
    return _KEYWORD_END.sub("__=", call[0].replace(" =", "=")) if "=" in call[0] else call[0]
