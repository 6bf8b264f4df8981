"""C++, CUDA and HIP without comments, and the names that they declare."""

import re

from release.curation.texts.tokens import Tokens

_COMMENT_OR_TEXT = re.compile(r'//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|"(?:[^"\\\n]++|\\.)*+"?')
_MACRO = re.compile(rb"define[ \t]++(\w++)(?:\(([\w, ]*+)\))?")
_TYPE = re.compile(
    rb"(?:void|bool|auto|unsigned|u?(?:char|short|int|long)|float|double|(?:__)?half)[234]?|\.?[A-Z][a-z]\w*|.*_t"
)
_NAMES_A_TYPE = frozenset(b"struct class enum typename using".split())
_TAKES_A_VALUE = frozenset(b"return else case do new delete throw namespace unroll endif once".split())
_KEYWORDS = frozenset(
    b"char short int long float double const constexpr for if while switch operator sizeof return".split()
)
_POINTERS = frozenset(b"* ** & && *& > >& >* >> >>&".split())
_AFTER_A_NAME = frozenset(b"= ; , ( ) [ { : >".split())
_IN_A_LIST = (b",", b";", b"[")


def without_comments(source: str) -> str:
    """Members start with a dot, and so are never taken for the text's own names."""
    text = _COMMENT_OR_TEXT.sub(lambda found: found[0] if found[0][0] == '"' else " ", source)
    return text.replace("::", ":.").replace("->", "-.")


def read_cpp(source: str) -> Tokens:
    text = without_comments(source)
    tokens = Tokens.of(text)
    macros = b" ".join(map(b" ".join, _MACRO.findall(text.encode(errors="surrogatepass"))))
    names = _declared(tokens).union(macros.replace(b",", b" ").split())
    return Tokens(tokens.words, tokens.marks, {name for name in names - _KEYWORDS if name[0] >= ord("A")})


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
