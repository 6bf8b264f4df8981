"""What a new recipe makes of its sources, in a few lines, so that a misreading shows before any build."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from release.model.entry import Entry, Kind
from release.model.errors import InputError, listing
from release.model.recipe import Recipe, Subset
from release.sources.code.operators import infer_operators
from release.sources.code.splicing import kernel_names
from release.sources.code_files import unread_files
from release.sources.reader import read_subset
from release.sources.row import nested_fields

_MOST_ENTRIES = 2000
_SHOWN = (
    *("level", "instruction", "reference_code", "functional_code", "baseline_code", "kernel_code"),
    *("reasoning", "question", "answer", "claimed_speedup", "claimed_correct", "model", "sample", "license"),
)  # fmt: skip


def overview(recipe: Recipe) -> Iterator[str]:
    for subset in recipe.subsets:
        try:
            entries = list(islice(read_subset(recipe, subset), _MOST_ENTRIES))
        except InputError as error:
            yield f"{subset.name}: cannot be read yet: {error}"
            continue
        yield f"{subset.name}: {_counts(entries, subset)}"
        yield from (f"  {line}" for line in _details(entries, recipe, subset))


def _counts(entries: list[Entry], subset: Subset) -> str:
    kernels = [entry for entry in entries if entry.kind is Kind.KERNEL and entry.kernel_code]
    counts = {
        "entries" if len(entries) < _MOST_ENTRIES else "first entries": len(entries),
        "tasks": len({entry.reference_code for entry in entries} - {None}),
        "kernels": len(kernels),
        "joined to a task": sum(bool(entry.reference_code) for entry in kernels) if subset.tasks else 0,
        "questions": sum(entry.kind is Kind.QA for entry in entries),
    }
    counts |= Counter(f"in {entry.split}" for entry in entries if entry.split != "train")
    return ", ".join(f"{noun} {count}" for noun, count in counts.items() if count)


def _details(entries: list[Entry], recipe: Recipe, subset: Subset) -> Iterator[str]:
    filled = [name for name in _SHOWN if any(getattr(entry, name) is not None for entry in entries)]
    yield f"Fills: {', '.join(filled)}."
    if example := next((entry for entry in entries if not entry.findings), None):
        facts = (example.kind, example.language, example.level, example.source_id, example.model)
        yield f"For example: {example.name} ({', '.join(filter(None, facts))})."
        if subset.tasks and example.reference_code and example.kernel_code:
            operators, kernels = (
                infer_operators(example.reference_code),
                sorted(kernel_names(example.kernel_code)),
            )
            yield f"Its task's operators: {listing(operators)}." + (
                f" Its kernels: {listing(kernels)}." if kernels else ""
            )
    if lacking := [entry for entry in entries if entry.lacks_task]:
        why = next(finding.message for finding in lacking[0].findings if finding.code == "task_missing")
        yield f"Without a task: {len(lacking)}, such as {lacking[0].name}. {why}"
    if len(entries) < _MOST_ENTRIES and (folder := recipe.folder / subset.sources[0]).is_dir():
        read = {str(path) for entry in entries if (path := nested_fields(entry.extra).get("path"))}
        if read and (unread := unread_files(folder, read)):
            yield f"Files passed over: {listing(unread)}."
