"""Python or C++ without its comments, and the names that it defines itself.

Patterns do this ten times faster than a parser, and also on code that does not parse. A name that they miss
is taken for a library's, so the error is a copy that goes unnoticed and not a false one.
"""

import keyword
import re
from dataclasses import dataclass

from release.operators.reference import COMMENT_OR_TEXT

ARGUMENTS = r"\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"

_IS_PYTHON = re.compile(r"\n[ \t]*+(?:def \w+ *\(|import \w|from [\w.]+ import )")
_NAME = re.compile(r"\b[A-Za-z_]\w*+")
_INDENT = re.compile(r":[ \t]*+\n(?:[ \t]*+\n)*+([ \t]++)")
_LIBRARY_CALL = re.compile(rf"\.\w++{ARGUMENTS}")
_KEYWORD_ARGUMENT = re.compile(r"([(,]\s*+)(?=\w++\s*+=[^=])")
_FUNCTION = re.compile(rf"def (\w++) *+({ARGUMENTS})")
_PARAMETER = re.compile(r"[(,*]\s*+([A-Za-z_]\w*+)(?=\s*+[:,=)])")
_METHOD_CALL = re.compile(r"self_(\w++)\(")
_PYTHON_BINDINGS = (
    re.compile(r"\n[ \t]*+\(?([\w, ]++)\)? *+(?::[^=\n:]{1,80}+)?=(?!=)"),
    re.compile(r"for ([\w, ()]{1,200}?) in\b"),
    re.compile(r"class (\w++)"),
    re.compile(r" as (\w++)"),
    re.compile(r"lambda ([\w, ]{1,200}+):"),
)

_CPP_COMMENT_OR_TEXT = re.compile(r'//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|("(?:[^"\\\n]++|\\.)*+"?)')
_CPP_TYPES = (
    *("void", "bool", "char", "short", "int", "long", "unsigned", "float", "double", "half", "auto", "dim3"),
    *("struct", "class", "enum", "typename", "using"),
)
_CPP_TYPE = rf"(?:{'|'.join(_CPP_TYPES)}|uint|__half)[234]?|T|[A-Z][a-z]\w*+|\w++(?<=_t)"
_CPP_BINDINGS = (
    re.compile(
        # A known type, or any word that no product or statement would be written with.
        rf"\b(?:(?:{_CPP_TYPE})[\s*&>]++"
        r"|(?!(?:return|else|case|do|new|delete|throw|namespace)\b)\w++[*&]?[ \t]++)"
        r"(?:(?:const|volatile|__restrict__|__restrict)\b[\s*&]++)*+"
        r"(\w++(?:, *+\w++(?= *+[,;\[]))*+)(?=\s*+[=;,()\[{:>])"
    ),
    re.compile(r", *+(\w++) *+=[^=]"),
    re.compile(r"define[ \t]++(\w++(?:\([\w, ]*+\))?)"),
)
_CPP_KEYWORDS = frozenset((*_CPP_TYPES, "const", "constexpr", "for", "if", "operator", "sizeof", "while"))


@dataclass(frozen=True, slots=True)
class Code:
    text: str  # members and the keywords of library calls start with a dot; one tab is one indent
    own_names: frozenset[str]
    is_python: bool


def read_code(source: str) -> Code:
    source = "\n" + source.replace("\r\n", "\n")
    is_python = _IS_PYTHON.search(source) is not None
    text, names = _python(source) if is_python else _cpp(source)
    return Code(text, frozenset(names), is_python)


def _cpp(source: str) -> tuple[str, set[str]]:
    text = _CPP_COMMENT_OR_TEXT.sub(lambda found: found[1] or " ", source)
    text = text.replace("::", ":.").replace("->", "-.")
    return text, _bound(text, _CPP_BINDINGS) - _CPP_KEYWORDS


def _python(source: str) -> tuple[str, set[str]]:
    own: set[str] = set()

    def without_prose(found: re.Match[str]) -> str:
        if not found[0].startswith(('"""', "'''")):
            return "" if found[0][0] == "#" else found[0]
        before = source[max(0, found.start() - 80) : found.start()].rstrip("r").rstrip(" \t")
        if before.endswith("\n") and "__global__" not in found[0] and "#include" not in found[0]:
            return ""
        inline, names = _cpp(found[0][3:-3])  # what load_inline compiles
        own.update(names)
        return f'"{" ".join(inline.split())}"'

    text = COMMENT_OR_TEXT.sub(without_prose, source).replace("self.", "self_")
    text = _LIBRARY_CALL.sub(_with_fixed_keywords, text)
    if indent := _INDENT.search(text):
        text = text.replace(indent[1], "\t") if len(indent[1]) > 1 else text
    functions = _FUNCTION.findall(text)
    defined = {name for name, _ in functions}
    text = _METHOD_CALL.sub(lambda call: f"{call[1]}(" if call[1] in defined else call[0], text)
    own.update(defined, _PARAMETER.findall("".join(parameters for _, parameters in functions)))
    return text, own | _bound(text, _PYTHON_BINDINGS).difference(keyword.kwlist)


def _bound(text: str, patterns: tuple[re.Pattern[str], ...]) -> set[str]:
    return set(_NAME.findall(" ".join(names for pattern in patterns for names in pattern.findall(text))))


def _with_fixed_keywords(call: re.Match[str]) -> str:
    """In `x.sum(dim=dim)`, only the second `dim` is the author's to rename."""
    return _KEYWORD_ARGUMENT.sub(lambda start: f"{start[1]}.", call[0]) if "=" in call[0] else call[0]
