"""What a schema cannot say: names must refer to something, and subsets must not share a place."""

from collections.abc import Collection, Iterator
from itertools import permutations
from pathlib import PurePosixPath

import release.findings
from release.errors import InputError
from release.recipe.model import Recipe, Subset
from release.recipe.section_faults import Fault, section_faults
from release.sources.formats import FORMATS
from release.sources.own_release import LOCK_FILE
from release.sources.wording import choose_from

_ROOT_FILE_SUFFIXES = (".md", ".json")
_VERSION_FILES = ("manifest.json", "evidence", LOCK_FILE)


def check_consistency(recipe: Recipe) -> None:
    for find in (_version_faults, _policy_faults, _source_faults, _place_faults, section_faults):
        for field, cause in find(recipe):
            raise InputError(cause, file=recipe.file, field=field)


def _version_faults(recipe: Recipe) -> Iterator[Fault]:
    if recipe.version.lower().endswith(_ROOT_FILE_SUFFIXES):
        yield "version", f"a folder {recipe.version!r} could shadow one of the release's root files"


def _policy_faults(recipe: Recipe) -> Iterator[Fault]:
    codes = list(release.findings.ALL_RULES)
    subsets = [subset.name for subset in recipe.subsets]
    for code in recipe.severities:
        yield from _unknown(f"severities.{code}", "finding", code, codes)
    for number, overrule in enumerate(recipe.overrules, 1):
        field = f"overrules[{number}]"
        if overrule.status is None and not overrule.dismiss:
            yield field, "changes nothing; give it a `status` or findings to `dismiss`"
        if overrule.subset is not None:
            yield from _unknown(f"{field}.subset", "subset", overrule.subset, subsets)
        for code in overrule.dismiss:
            yield from _unknown(f"{field}.dismiss", "finding", code, codes)


def _source_faults(recipe: Recipe) -> Iterator[Fault]:
    for number, subset in enumerate(recipe.subsets, 1):
        field = f"subsets[{number}]"
        if subset.format is not None:
            yield from _unknown(f"{field}.format", "format", subset.format, FORMATS)
        formats = [FORMATS[subset.format]] if subset.format else FORMATS.values()
        known = [name for format in formats for name in format.fields]
        for name in subset.fields:
            yield from _unknown(f"{field}.fields.{name}", "field of the format", name, known)
        if (bounds := subset.task_filter) and bounds.max_ms and (bounds.min_ms or 0) > bounds.max_ms:
            yield f"{field}.task_filter.min_ms", "is above max_ms, so no task could pass"
        for index, source in enumerate(subset.sources):
            if source in subset.sources[:index]:
                yield f"{field}.sources", f"{str(source)!r} is listed twice"


def _place_faults(recipe: Recipe) -> Iterator[Fault]:
    """Case is ignored, as it is on the disks of many who download a release."""
    numbered = list(enumerate(recipe.subsets, 1))
    for number, subset in numbered:
        if (top := subset.path.split("/")[0].lower()) in _VERSION_FILES:
            yield f"subsets[{number}].path", f"{subset.path!r} would shadow the release's {top}; set another"
    for (number, subset), (_, other) in permutations(reversed(numbered), 2):
        if subset.name.lower() == other.name.lower():
            yield f"subsets[{number}].name", f"{subset.name!r} collides with subset {other.name!r}"
        if _collides(subset, other):
            cause = f"{subset.path!r} collides with {other.path!r}, the folder of subset {other.name!r}"
            yield f"subsets[{number}].path", cause


def _collides(subset: Subset, other: Subset) -> bool:
    for mine, theirs in zip(subset.path.split("/"), other.path.split("/"), strict=False):
        if mine != theirs:
            return mine.lower() == theirs.lower()
    below = PurePosixPath(subset.path.lower()).parts[other.path.count("/") + 1 :]
    taken = ("data", "problems", "sample_entries.json", f"{other.name.lower()}_statistics.json")
    return below[0] in taken if below else subset.path == other.path


def _unknown(field: str, noun: str, name: str, known: Collection[str]) -> Iterator[Fault]:
    if name not in known:
        yield field, f"{name!r} is not a {noun}; {choose_from(known, name)}"
