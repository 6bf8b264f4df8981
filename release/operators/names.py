"""One name and one family for each operator, however it is spelled."""

import functools
import re

from release.operators.vocabulary import FAMILIES, SYNONYMS

OTHER_FAMILY = "other"

_FAMILY = {name: family for family, names in FAMILIES.items() for name in names.split()}
_KNOWN = {name.replace("_", ""): name for name in _FAMILY} | {
    synonym.replace("_", ""): name for name, synonyms in SYNONYMS.items() for synonym in synonyms.split()
}
_SPELLING = re.compile(r"(?:\w+(?:\.|::))*_*([A-Za-z][\w -]*?)_*(?:\(\))?", re.ASCII)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[ -]+")


@functools.lru_cache(maxsize=4096)
def canonical_name(spelling: str) -> str:
    """`nn.ReLU`, `F.relu` and `Tensor.relu_` are all `relu`. What is no name stays as it is."""
    if not (match := _SPELLING.fullmatch(spelling)):
        return spelling
    return known_name(re.sub(r"[_ -]", "", match[1]).lower()) or _WORD_BREAK.sub("_", match[1]).lower()


def known_name(letters: str) -> str | None:
    """`letters` is in lower case and has no separators, such as `layernorm`."""
    return _KNOWN.get(letters)


def family_of(name: str) -> str:
    return _FAMILY.get(name, OTHER_FAMILY)
