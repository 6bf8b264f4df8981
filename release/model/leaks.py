"""Finds and hides secrets and personal paths in a text.

A pattern is tried only where one of its anchors starts. Its group is the part to hide, which holds no quote
and no half of an escape, so that a plain word can take its place in code and in JSON text alike.
"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from release.model.text import storable

REDACTED = "REDACTED"

Match = re.Match[str]
Test = Callable[[Match], bool]

_PLACEHOLDER = re.compile(r"(?i)example|your|xxxx|redacted|dummy|placeholder|change_?me|passw|^[$%<{*]")
# A web page, or a relative path. What follows an escape, a colour code or a flag's dash is neither.
_NO_HOME = re.compile(
    r"(?:https?:[\\/][\w.:~%\\/-]*|(?<![\w\\\[;./:~-])(?![/-])(?:[\w/-]|\.(?!\.))++)\Z", re.ASCII
)
_LOOK_BACK = 200

# Where a word starts. Escapes and a terminal's colour codes end in a letter or digit, but are no part of it.
_AFTER = (r"\\[a-z]", r"\\[0-7]{3}", r"\\x\w\w", r"\\u\w{4}", r"%\w\w", r"%25\w\w", r"[0-9\[][mK]")
_START = f"(?:(?<![A-Za-z0-9])|{'|'.join(f'(?<={before})' for before in _AFTER)})"
_QUOTE = r"""\\{0,7}["']"""
_IS = rf"(?:{_QUOTE}\]?)?(?: ?: ?str)? {{0,8}}[:=] {{0,8}}"
_KEY = r"[A-Za-z0-9_+/.=~-]{16,4096}"
_LETTER = r"(?:\w|\\{1,8}u[0-9a-fA-F]{4})"
_USER = rf"{_LETTER}(?:[.@-]?{_LETTER})*"
_BREAK = (
    r"""(?:[\s"',]|(?<=[\s"'])\+(?=[\s"'])|\\++[nr"\n])"""  # between lines, which may be separate strings
)
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\++/)"
_KEY_LINES = rf"(?:{_BREAK}*+{_BASE64}{{40,}}+)++(?:(?:{_BREAK}++{_BASE64}++){{1,2}}(?={_BREAK}*+-----END))?"


class Leak(StrEnum):
    """The kinds of leak. Each is also the code of its finding."""

    SECRET = "secret"
    PATH = "personal_path"


@dataclass(frozen=True, slots=True)
class Pattern:
    leak: Leak
    noun: str
    anchors: tuple[str, ...]
    regex: re.Pattern[str]
    is_real: Test
    pieces: re.Pattern[str] | None = None  # where the group holds quotes: its parts that do not


def _is_filled_in(match: Match) -> bool:
    return len(set(match[1])) > 4 and not _PLACEHOLDER.search(match[1])


def _is_password(match: Match) -> bool:
    return _is_filled_in(match) and not re.fullmatch(r"[A-Za-z_./-]+", match[1])


def _is_random(match: Match) -> bool:
    """Whether it switches between digits, capitals and small letters as keys do, and names do not."""
    kinds = [(each.isdigit(), each.isupper()) for each in match[1] if each.isalnum()]
    switches = sum(first != second for first, second in pairwise(kinds))
    return _is_filled_in(match) and (True, False) in kinds and switches >= len(kinds) / 4


def _is_absolute(match: Match) -> bool:
    return not _NO_HOME.search(match.string, max(0, match.start() - _LOOK_BACK), match.start())


def _secret(
    noun: str, anchors: str, regex: str, is_real: Test, pieces: re.Pattern[str] | None = None
) -> Pattern:
    return Pattern(Leak.SECRET, noun, tuple(anchors.split(",")), re.compile(regex, re.ASCII), is_real, pieces)


def _token(noun: str, prefixes: str, rest: str, is_real: Test = _is_filled_in) -> Pattern:
    return _secret(noun, prefixes, rf"{_START}((?:{prefixes.replace(',', '|')}){rest})(?!\w)", is_real)


def _path(noun: str, anchors: str, regex: str, is_real: Test = bool) -> Pattern:
    return Pattern(Leak.PATH, noun, tuple(anchors.split(",")), re.compile(regex), is_real)


PATTERNS = (
    _token("a Hugging Face token", "hf_", "[A-Za-z0-9]{30,40}"),
    _token("a GitHub token", "ghp_,gho_,ghu_,ghs_,ghr_", "[A-Za-z0-9]{36,255}"),
    _token("a GitHub token", "github_pat_", r"\w{50,255}"),
    _token("a GitLab token", "glpat-", r"[\w-]{20,255}"),
    _token("an AWS key", "AKIA,ASIA", "[A-Z0-9]{16}"),
    _token("a Google API key", "AIza", r"[\w-]{35}"),
    _token("a Slack token", "xox", r"[abeprs]-[0-9][A-Za-z0-9-]{10,255}"),
    _token("a PyPI token", "pypi-AgE", r"[\w-]{50,1024}"),
    _token("an API key", "sk-,sk_live_,nvapi-", r"[\w-]{20,255}", _is_random),
    _token("a JSON web token", "eyJ", r"[\w-]{10,1024}\.eyJ[\w-]{10,8192}\.[\w-]{10,1024}"),
    _secret("a bearer token", "Bearer", rf"Bearer(?: |%20)({_KEY})", _is_random),
    _secret("a password in an address", "://", r"""://[\w.%+-]{0,255}:([^\s"'\\/@{}<>]{3,255})@\w""",
            _is_filled_in),
    _secret("a password", "assw,ASSW", rf"""(?i)assw(?:or)?d{_IS}{_QUOTE}([^\s"'\\{{}}]{{8,255}}){_QUOTE}""",
            _is_password),
    _secret("a key or token", "oken,OKEN,ecret,ECRET,_key,_KEY,-key,-Key,iKey,ikey,login(",
            rf"(?i)(?:(?:oken|ecret|(?:(?<=api)[_-]|(?<=ap)i|(?<=access)_|(?<=secret)_)key){_IS}"
            rf"|login\((?:key=)?){_QUOTE}({_KEY}){_QUOTE}", _is_random),
    _secret("a key or token", "OKEN,ECRET,_KEY,ASSW", rf"(?:OKEN|ECRET|_KEY|ASSWORD)=({_KEY})(?![\w(\[])",
            _is_random),
    _secret("a private key", "PRIVATE KEY",
            rf"PRIVATE KEY(?: BLOCK)?-----(?:{_BREAK}++[\w-]++: [\w ,.-]++){{0,8}}+({_KEY_LINES})", bool,
            re.compile(rf"{_BREAK}++|({_BASE64}++)")),
    _path("a home path", "/home,/Users", rf"/((?:home[s0-9]?|Users)\\{{0,8}}/{_USER})", _is_absolute),
    _path("a home path", r"\Users,\users", rf"\\([Uu]sers\\{{1,8}}{_USER}(?:(?: {_USER}){{1,2}}(?=\\))?)"),
    _path("a user's Inductor cache", "/torchinductor_", rf"/torchinductor_(?!root\b|{REDACTED})({_USER})"),
)  # fmt: skip


@dataclass(frozen=True, slots=True, order=True)
class Hit:
    """Where a leak lies in a text. It never holds the leak itself."""

    start: int
    end: int
    leak: Leak
    noun: str


def scan(text: str) -> list[Hit]:
    """Finds the secrets and personal paths in a text, in order."""
    try:
        anchors = _anchor_finder()(text)
    except UnicodeEncodeError:  # a lone surrogate
        anchors = _anchor_finder()(text.encode(errors="replace").decode())
    return sorted({hit for anchor in set(anchors) for hit in _hits(text, anchor)}) if anchors else []


def hidden(text: str, hits: Iterable[Hit]) -> str:
    kept, position = [], 0
    for hit in hits:
        if hit.start >= position:
            kept += [text[position : hit.start], REDACTED]
        position = max(position, hit.end)
    return "".join([*kept, text[position:]])


def scrubbed(text: str) -> str:
    """Hides every leak. It is for our own messages, which quote what a row or a tool said."""
    return hidden(text, scan(text))


@functools.lru_cache(maxsize=256)  # most rows without a verdict have the same message
def publishable(message: str) -> str:
    """A verdict's message without its machine's paths, or lone surrogates, which Parquet cannot hold."""
    return scrubbed(storable(message))


def _hits(text: str, anchor: str) -> Iterator[Hit]:
    for pattern in _patterns_at(anchor):
        position = -1
        while (position := text.find(anchor, position + 1)) >= 0:
            if (match := pattern.regex.match(text, position)) and pattern.is_real(match):
                pieces = pattern.pieces.finditer(text, *match.span(1)) if pattern.pieces else [match]
                yield from (Hit(*piece.span(1), pattern.leak, pattern.noun) for piece in pieces if piece[1])


@functools.cache
def _patterns_at(anchor: str) -> list[Pattern]:
    return [pattern for pattern in PATTERNS if anchor in pattern.anchors]


@functools.cache
def _anchor_finder() -> Callable[[str], list[str]]:
    """Finds all anchors in one pass. Only the leftmost kinds of match use SIMD, five times quicker."""
    from ahocorasick_rs import AhoCorasick, MatchKind

    anchors = sorted({anchor for pattern in PATTERNS for anchor in pattern.anchors})
    return AhoCorasick(anchors, matchkind=MatchKind.LeftmostLongest).find_matches_as_strings
