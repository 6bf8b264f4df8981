"""Names for subsets, from their sources' paths."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from release.sources.folders import has_wildcard
from release.sources.hub import hub_address

_RESERVED = ("evidence", "manifest.json")
_PACKING = re.compile(r"\.(gz|zstd?|bz2|xz)$", re.IGNORECASE)
_SHARD = re.compile(r"[-_.]\d+-of-\d+.*")
_SAYS_NOTHING = re.compile(
    r"(subset|results?|data|datasets?|default|train|test|validation|val|rows|records|entries|samples?|problems"
    r"|outputs?|out|export|all|main|sources?|files?|raw|part|shard|tasks)?[-_]?\d*"
)


def subset_names(sources: Sequence[Path], taken: Collection[str] = ()) -> list[str]:
    """A source's own name, or its folder's where that says nothing. Both tell apart what is named alike."""
    choices = [_names(source) for source in sources]
    shortest = [short for short, _ in choices]
    names: list[str] = []
    for short, long in choices:
        names.append(unused(long if shortest.count(short) > 1 else short, [*taken, *names]))
    return names


def unused(base: str, taken: Collection[str]) -> str:
    name, number = base, 1
    while name.lower() in (*map(str.lower, taken), *_RESERVED):
        number += 1
        name = f"{base}-{number}"
    return name


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text)[:90].lstrip("._-").rstrip(".-")


def _names(source: Path) -> tuple[str, str]:
    if address := hub_address(source):
        steps, is_file = [address.repository.partition("/")[2], *address.steps], bool(address.steps)
    else:
        steps, is_file = list(Path(os.path.normpath(source.absolute())).parts), not source.is_dir()
    if is_file:
        steps[-1] = _SHARD.sub("", Path(_PACKING.sub("", steps[-1])).stem)
    *folders, own = (
        slug(re.sub(r"[*?]|\[.+\]", "", step) if has_wildcard(step) else step).lower() for step in steps
    )
    folder = next((name for name in reversed(folders) if not _SAYS_NOTHING.fullmatch(name)), "")
    short = folder if _SAYS_NOTHING.fullmatch(own) else own
    return short or own or "subset", slug(f"{folder}-{own}") or "subset"
