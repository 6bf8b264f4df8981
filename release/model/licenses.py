"""One spelling for each licence: the Hub's id in the data, and SPDX's in documents."""

import functools
import re
from collections.abc import Collection, Iterable

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

UNKNOWN = "unknown"
_SPDX_OF_HUB = {"odbl": "odbl-1.0", "odc-by": "odc-by-1.0", "pddl": "pddl-1.0"}
_HUB_OF_SPDX = {spdx: hub for hub, spdx in _SPDX_OF_HUB.items()}
_NOT_STATED = ("noassertion", "none", "null", "n/a", "no license", "")
# From a licence's title to its id, in this order.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r'"new" or "revised"|"simplified"', ""),
        (r'\b(the|gnu|licen[sc]e|software|version|international|universal)\b', ""),
        (r"affero general public", "agpl"),
        (r"(lesser|library) general public", "lgpl"),
        (r"general public", "gpl"),
        (r"mozilla public", "mpl"),
        (r"eclipse public", "epl"),
        (r"boost", "bsl"),
        (r"creative commons zero", "cc0"),
        (r"creative commons attribution", "cc-by"),
        (r"non[ -]?commercial", "nc"),
        (r"share[ -]?alike", "sa"),
        (r"no[ -]?derivatives", "nd"),
        (r"([0-9])[ -]clause bsd", r"bsd-\1-clause"),
        (r"(?:\bv|(?<=pl)v?|(?<=apache)|(?<=bsd))(?=[0-9])", "-"),
        (r"[\s,_-]+", "-"),
        (r"^-|-$", ""),
        (r"(?<=gpl-[0-9]\.[0-9])-only$", ""),  # the Hub has SPDX's older ids
        (r"(gpl-[0-9])(\.0)?(\+|-or-(any-)?later)$", r"\1.0-or-later"),
    )
]  # fmt: skip


@functools.lru_cache(maxsize=1024)
def license_id(spelling: str) -> str:
    """The Hub's id of a licence. Several are sorted and joined; an unknown one keeps its words."""
    text = " ".join(spelling.lower().split())
    if known := _known_id(text):
        return known
    if text.startswith("[") and text.endswith("]"):
        names = [name.strip(" '\"") for name in re.split(r"""(?<=['"]),""", text[1:-1])]
        return joint_id(names)
    if "(" not in text:
        for word in (" or ", " and "):
            if word in text:
                return word.join(sorted({license_id(name) for name in text.split(word)}))
        if all(ids := {_known_id(name.strip()) or "" for name in re.split("[,;]", text)}):
            return " and ".join(sorted(ids))
    return text


def joint_id(spellings: Iterable[str]) -> str:
    """One id for a list of licences, each of which may apply."""
    ids = sorted(set(map(license_id, spellings)))
    return " and ".join(f"({id})" if " or " in id and len(ids) > 1 else id for id in ids)


def is_allowed(license: str | None, allowed: Collection[str]) -> bool:
    """Whether an expression is allowed: with `or` one choice is enough; with brackets, all must be."""
    text = license or UNKNOWN
    choices = [re.sub("[()]", "", text).replace(" or ", " and ")] if "(" in text else text.split(" or ")
    return any(all(name in allowed for name in choice.split(" and ")) for choice in choices)


def spdx(license: str | None) -> str:
    if not license or license == UNKNOWN:
        return "NOASSERTION"
    parts = re.split("( and | or )", license)
    return _spdx_form(license) or "".join(
        part.upper() if index % 2 else _spdx_form(part) or _reference(part)
        for index, part in enumerate(parts)
    )


def _known_id(text: str) -> str | None:
    if text in _NOT_STATED:
        return UNKNOWN
    name = text
    for pattern, replacement in _REWRITES:
        name = pattern.sub(replacement, name)
    found = next((each for each in (name, f"{name}.0") if "(" not in each and _spdx_form(each)), None)
    return _HUB_OF_SPDX.get(found, found) if found else None


def _spdx_form(expression: str) -> str | None:
    try:
        return canonicalize_license_expression(_SPDX_OF_HUB.get(expression, expression))
    except InvalidLicenseExpression:
        return None


def _reference(name: str) -> str:
    """SPDX's form for a licence that is not on its list."""
    return f"LicenseRef-{re.sub(r'[^a-z0-9.]+', '-', name).strip('-') or UNKNOWN}"
