"""Checks what a schema cannot: that a recipe's names refer to something, and its settings fit together."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, permutations
from pathlib import PurePosixPath
from typing import Any

from release.model.entry import DEFAULT_SPLIT, REJECTED_SPLIT, RESERVED_SPLITS, SPLIT_NAME
from release.model.errors import InputError, choose_from
from release.model.glossary import ALL_RULES
from release.model.leaks import scan
from release.model.recipe import ExpectedCounts, Recipe, Subset
from release.sources.code_files import path_pattern
from release.sources.datasets import FORMATS
from release.store.manifest import EVIDENCE_FOLDER, LOCK_FILE, MANIFEST

Steps = Sequence[str | int]

Fault = tuple[str, str]  # a field and what is wrong with it

_ROOT_FILE_SUFFIXES = (".md", ".json")
_VERSION_FILES = (MANIFEST, EVIDENCE_FOLDER, LOCK_FILE)

_SET_BY = {
    "secret": "`secrets` under [screening]",
    "license_not_allowed": "`licenses` under [screening]",
    "contaminated": "the benchmark's `action`",
    "bridges_splits": "a higher `threshold` under [duplicates], or the splits in splits.lock",
}
_RESERVED_SPLITS = {
    DEFAULT_SPLIT: "takes what the other splits leave, and has no share of its own",
    REJECTED_SPLIT: "holds the rejected entries, and has no share",
    "all": "is reserved by the Hub",
}


def field_name(steps: Steps) -> str:
    """Spells a path such as `subsets[1].name`. Like rows, items count from 1."""
    return "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]


def check_consistency(recipe: Recipe) -> None:
    finders = (
        *(_policy_faults, _source_faults, _place_faults, _withholding_faults),
        *(_benchmark_faults, _split_faults, _gate_faults, _leak_faults),
    )
    for field, cause in chain.from_iterable(find(recipe) for find in finders):
        raise InputError(cause, file=recipe.file, field=field)


def _policy_faults(recipe: Recipe) -> Iterator[Fault]:
    codes = list(ALL_RULES)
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
        if subset.split in RESERVED_SPLITS:
            yield f"{field}.split", f"the name {subset.split!r} is reserved"
        if subset.pattern and not subset.tasks:
            yield f"{field}.pattern", "finds tasks by their paths, and needs `tasks`"
        try:
            path_pattern(subset.pattern or "")
        except ValueError as error:
            yield f"{field}.pattern", str(error)
        if (bounds := subset.task_filter) and bounds.max_ms and (bounds.min_ms or 0) > bounds.max_ms:
            yield f"{field}.task_filter.min_ms", "is above max_ms, so no task could pass"
        for index, source in enumerate(subset.sources):
            if source in subset.sources[:index]:
                yield f"{field}.sources", f"{str(source)!r} is listed twice"


def _place_faults(recipe: Recipe) -> Iterator[Fault]:
    """Folders that collide. Case is ignored, as it is on the disks of many who download a release."""
    if recipe.version.lower().endswith(_ROOT_FILE_SUFFIXES):
        yield "version", f"a folder {recipe.version!r} could shadow one of the release's root files"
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


def _withholding_faults(recipe: Recipe) -> Iterator[Fault]:
    """Attempts to override the findings that decide whether and where a row is published."""
    for code, setting in _SET_BY.items():
        if code in recipe.severities:
            yield f"severities.{code}", f"this severity is fixed; set {setting}"
        for number, overrule in enumerate(recipe.overrules, 1):
            if code in overrule.dismiss and code != "contaminated":  # similarity is a guess that may be wrong
                yield f"overrules[{number}].dismiss", f"{code!r} cannot be dismissed; set {setting}"


def _benchmark_faults(recipe: Recipe) -> Iterator[Fault]:
    names = [benchmark.name.casefold() for benchmark in recipe.benchmarks]
    for index, benchmark in enumerate(recipe.benchmarks):
        if names[index] in names[:index]:
            yield f"benchmarks[{index + 1}].name", f"{benchmark.name!r} is the name of an earlier benchmark"


def _split_faults(recipe: Recipe) -> Iterator[Fault]:
    for name in recipe.splits:
        if name in _RESERVED_SPLITS:
            yield f"splits.{name}", f"{name!r} {_RESERVED_SPLITS[name]}"
        if not SPLIT_NAME.fullmatch(name):
            yield f"splits.{name}", "a split's name has up to 64 lower-case letters, digits and '_'"
    if (total := round(math.fsum(recipe.splits.values()), 9)) >= 1:
        yield "splits", f"the shares add up to {total:g}, which leaves nothing for {DEFAULT_SPLIT}"


def _gate_faults(recipe: Recipe) -> Iterator[Fault]:
    if recipe.gates.no_contamination and not recipe.benchmarks:
        yield "gates.no_contamination", "cannot fail without a benchmark; add one under [[benchmarks]]"
    for table, licenses in (("screening", recipe.screening.licenses), ("gates", recipe.gates.licenses)):
        if licenses == ():
            yield f"{table}.licenses", "is empty, so no row could be published; leave it out to allow all"
    subsets = [subset.name for subset in recipe.subsets]
    for number, expected in enumerate(recipe.gates.counts, 1):
        field = f"gates.counts[{number}]"
        if expected == ExpectedCounts(subset=expected.subset, split=expected.split):
            yield field, "expects nothing; give it `rows`, `unique_tasks` or `unique_kernels`"
        if expected.subset is not None:
            yield from _unknown(f"{field}.subset", "subset", expected.subset, subsets)


def _leak_faults(recipe: Recipe) -> Iterator[Fault]:
    for field, value in leaves(recipe.public()):
        for hit in scan(value) if isinstance(value, str) else ():
            if recipe.screening.hides(hit.leak):
                yield field, f"holds what looks like {hit.noun}, and the recipe is published"


def leaves(value: Any, steps: Steps = ()) -> Iterator[tuple[str, Any]]:
    """Each value in nested tables and lists, with the name of its field."""
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, [*steps, step])
    else:
        yield field_name(steps), value
