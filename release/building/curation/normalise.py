"""Reads Python and C++ into tokens that ignore comments, layout and the choice of names.

Patterns do this far faster than a parser, and also on code that does not parse. A name that they miss is
taken for a library's, so the error is a copy that goes unnoticed and not a false one.
"""

import functools
import keyword
import re
from collections.abc import Set

from release.building.curation.tokens import Tokens
from release.sources.code.operators import COMMENT_OR_TEXT
from release.sources.datasets.tritonbench import TEST_LINE
from release.validation.contract import cpp

_DEEPEST_CALL = 6
_ARGUMENTS = r"\((?:[^()]++|" * _DEEPEST_CALL + r"\(\)" + r")*+\)" * _DEEPEST_CALL

# A function or class at the top level, with the lines that are indented under it or close its brackets.
_DEFINITION = re.compile(r"\n(?:def (?!get_(?:init_)?inputs\b)|class )[^\n]*+(?:\n(?![^\s)])[^\n]*+)*+")
_SCAFFOLD = re.compile(
    rf"\n[ \t]*+(?:(?:def|class) \w++ *+(?:{_ARGUMENTS})?[^:\n]*+:"
    r"|pass\b|(?:super\(|import |from )[^\n]*+)"
)
# Copies often start from other weights: they scale a parameter, or set a layer's own.
_FIRST_WEIGHTS = re.compile(
    rf"(\.Parameter\(\s*+[\w.]++{_ARGUMENTS}) *+\* *+\d[\w.-]*+"
    rf"|\n[ \t]*+self_\w++\.(?:weight|bias|running_\w++)(?:\.data)? *+=(?:[^\n(]++|{_ARGUMENTS})*+"
)
_TORCH = re.compile(r"\b(?:torch|nn|F)(?:\.nn)?(?:\.functional)?(?=\.)")
_NUMBER = re.compile(r"\d(?<!\w\d)[\w.]*+(?:(?<=e)-\d++)?")

_STATEMENT = re.compile(r"\n[ \t]*+(?:def \w+ *\(|import \w|from [\w.]+ import )")
_INDENT = re.compile(r":[ \t]*+\n(?:[ \t]*+\n)*+([ \t]++)")
_LIBRARY_CALL = re.compile(rf"\.\w++{_ARGUMENTS}")
_KEYWORD_END = re.compile(r"=(?<=\w=)(?!=)")
_FUNCTION = re.compile(rf"def (\w++) *+({_ARGUMENTS})")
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
_PYTHON_KEYWORDS = frozenset(map(str.encode, keyword.kwlist))
_BLANK_LINES = re.compile(rb"\n\s*\n")
_INNER_TABS = re.compile(rb"\t(?<![\n\t]\t)\t*+")
_CONTINUATION = re.compile(rb"\n(?:(?<=[,(\[{]\n)\t*+|\t*+(?=[)\]}]))")

_MACRO = re.compile(rb"define[ \t]++(\w++)(?:\(([\w, ]*+)\))?")
_TYPE = re.compile(
    rb"(?:void|bool|auto|unsigned|u?(?:char|short|int|long)|float|double|(?:__)?half)[234]?|\.?[A-Z][a-z]\w*|.*_t"
)
_NAMES_A_TYPE = frozenset(b"struct class enum typename using".split())
_TAKES_A_VALUE = frozenset(b"return else case do new delete throw namespace unroll endif once".split())
_CPP_KEYWORDS = frozenset(
    b"char short int long float double const constexpr for if while switch operator sizeof return".split()
)
_POINTERS = frozenset(b"* ** & && *& > >& >* >> >>&".split())
_AFTER_A_NAME = frozenset(b"= ; , ( ) [ { : >".split())
_IN_A_LIST = (b",", b";", b"[")


def prose_tokens(text: str) -> Tokens:
    return Tokens.of(text)


def code_tokens(source: str) -> Tokens:
    return Tokens.of(*_read_python(source), _with_indents) if _is_python(source) else _read_cpp(source)


def computation_tokens(source: str) -> Tokens:
    """Tokens of what a task computes: without its sizes, initial weights, inputs, tests and boilerplate."""
    source = source.partition(TEST_LINE)[0]
    if not _is_python(source):
        return _read_cpp(_NUMBER.sub("0", source))
    text, names = _read_python(source)
    computed = _SCAFFOLD.sub("", "".join(_DEFINITION.findall(text))).strip() or text
    computed = _FIRST_WEIGHTS.sub(r"\1", computed)
    return Tokens.of(_NUMBER.sub("0", _TORCH.sub("torch", computed)), names)


def _is_python(source: str) -> bool:
    return _STATEMENT.search("\n" + source) is not None


@functools.lru_cache(maxsize=1)  # a task is read as code and as a computation
def _read_python(source: str) -> tuple[str, Set[bytes]]:
    """Python without comments or docstrings, indented by tabs, and the names that it binds."""
    source, inline_names = "\n" + source.replace("\r\n", "\n").replace("\\\n", " "), set[bytes]()

    def without_prose(found: re.Match[str]) -> str:
        if not (text := found[0]).startswith(('"""', "'''")):
            return "" if text[0] == "#" else text
        before = source[max(0, found.start() - 80) : found.start()].rstrip("r").rstrip(" \t")
        if before.endswith("\n") and "__global__" not in text and "#include" not in text:
            return ""
        inline_names.update(_read_cpp(text[3:-3]).own_names)  # what load_inline compiles
        return f'"{" ".join(_bare_cpp(text[3:-3]).split())}"'

    text = COMMENT_OR_TEXT.sub(without_prose, source).replace("self.", "self_")
    text = _LIBRARY_CALL.sub(_with_fixed_keywords, text)
    if (indent := _INDENT.search(text)) and len(indent[1]) > 1:
        text = text.replace(indent[1], "\t")
    functions = _FUNCTION.findall(text)
    defined = {name for name, _ in functions}
    text = _METHOD_CALL.sub(lambda call: f"{call[1]}(" if call[1] in defined else call[0], text)
    bound = [*defined, *_PARAMETER.findall("".join(parameters for _, parameters in functions))]
    bound += [names for pattern in _BINDINGS for names in pattern.findall(text)]
    return text, inline_names | set(
        " ".join(bound).encode().translate(_SEPARATORS).split()
    ) - _PYTHON_KEYWORDS


def _with_indents(marks: bytes) -> bytes:
    """Drops all white space but the end of each statement and the depth of the next."""
    return _CONTINUATION.sub(b"", _BLANK_LINES.sub(b"\n", _INNER_TABS.sub(b"", marks)))


def _with_fixed_keywords(call: re.Match[str]) -> str:
    """Marks a library call's keywords: in `x.sum(dim=dim)`, only the second `dim` can be renamed."""
    return _KEYWORD_END.sub("__=", call[0].replace(" =", "=")) if "=" in call[0] else call[0]


def _bare_cpp(source: str) -> str:
    """Drops comments, and starts members with a dot, so that they are not taken for the text's own names."""
    return cpp.drop_comments(source).replace("::", ":.").replace("->", "-.")


def _read_cpp(source: str) -> Tokens:
    text = _bare_cpp(source)
    tokens = Tokens.of(text)
    macros = b" ".join(map(b" ".join, _MACRO.findall(text.encode(errors="surrogatepass"))))
    names = _declared(tokens).union(macros.replace(b",", b" ").split())
    return Tokens(tokens.words, tokens.marks, {name for name in names - _CPP_KEYWORDS if name[0] >= ord("A")})


def _declared(tokens: Tokens) -> set[bytes]:
    names, types, latest = set[bytes](), set[bytes](), None
    pairs = zip(tokens.words, tokens.marks, tokens.words[1:], tokens.marks[1:], strict=False)
    for before, joint, word, after in pairs:
        if not joint:  # only a declaration has two words in a row
            is_declared = before not in _TAKES_A_VALUE
            if before in _NAMES_A_TYPE:
                types.add(word)
        elif joint == b",":
            is_declared = after == b"=" or (before is latest and after[:1] in _IN_A_LIST)
        else:
            is_declared = joint in _POINTERS and (before in types or bool(_TYPE.fullmatch(before)))
        if is_declared and after[:1] in _AFTER_A_NAME:
            names.add(latest := word)
    return names
