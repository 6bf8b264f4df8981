"""What a schema cannot say about benchmarks, splits, screening and gates."""

import math
import re
from collections.abc import Iterator
from typing import Any

from release.entry import DEFAULT_SPLIT, REJECTED_SPLIT
from release.recipe.model import Recipe
from release.recipe.sections import ExpectedCounts
from release.recipe.shape import Steps, field_name
from release.screening.scanning import scan
from release.sources.wording import choose_from

Fault = tuple[str, str]  # a field and what is wrong with it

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


def section_faults(recipe: Recipe) -> Iterator[Fault]:
    for find in (_withholding_faults, _benchmark_faults, _split_faults, _gate_faults, _leak_faults):
        yield from find(recipe)


def _withholding_faults(recipe: Recipe) -> Iterator[Fault]:
    """These findings' severity decides whether and where a row is published, so it is set in one place."""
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
        if not re.fullmatch(r"[a-z0-9_]{1,64}", name):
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
        if expected.subset is not None and expected.subset not in subsets:
            yield (
                f"{field}.subset",
                f"{expected.subset!r} is not a subset; {choose_from(subsets, expected.subset)}",
            )


def _leak_faults(recipe: Recipe) -> Iterator[Fault]:
    for steps, text in _texts(recipe.public(), ()):
        for hit in scan(text):
            if recipe.screening.hides(hit.leak):
                yield field_name(steps), f"holds what looks like {hit.noun}, and the recipe is published"


def _texts(value: Any, steps: Steps) -> Iterator[tuple[Steps, str]]:
    if isinstance(value, str):
        yield steps, value
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, [*steps, step])
