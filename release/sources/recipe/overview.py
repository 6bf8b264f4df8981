"""What a new recipe makes of its sources, in a few lines, so that a misreading shows before any build."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from release.model.entry import Entry, Kind
from release.model.errors import InputError, listing
from release.model.recipe import Recipe, Subset
from release.sources.code.operators import infer_operators
from release.sources.code.splicing import kernel_names
from release.sources.code_files import unread_files
from release.sources.reader import read_subset
from release.sources.row import nested_fields
from release.validation.contract import Stop, Workloads

_MOST_ENTRIES, _MOST_LISTED = 2000, 60
_MANY = 3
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
        "tasks": len({(entry.reference_code, entry.task_files) for entry in entries if entry.reference_code}),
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
    if hindered := [(entry, cause) for entry in entries if (cause := _obstacle(entry))]:
        yield f"Cannot be judged: {len(hindered)}, such as {hindered[0][0].name}: {hindered[0][1]}."
    if len(entries) < _MOST_ENTRIES and (folder := recipe.folder / subset.sources[0]).is_dir():
        read = {path for entry in entries for path in _paths(entry)}
        if read and (unread := unread_files(folder, read)):
            yield f"Files passed over: {listing(_grouped(unread, read), _MOST_LISTED)}."


def _obstacle(entry: Entry) -> str | None:
    with suppress(Stop):
        return workloads.obstacle if (workloads := Workloads.among(entry.task_files)) else None
    return None


def _paths(entry: Entry) -> list[str]:
    """The files that a folder's reader made it from."""
    extra = nested_fields(entry.extra)
    others = extra.get("other_paths")
    paths = [extra.get("path"), *(others if isinstance(others, list) else ())]
    return [path for path in paths if isinstance(path, str)]


def _grouped(unread: list[str], read: set[str]) -> list[str]:
    """A folder stands for its files where none of them is read, and `**/` for many files of one name."""
    used = {folder for path in read for folder in PurePosixPath(path).parents}
    groups: dict[str, list[str]] = defaultdict(list)
    for path in unread:
        idle = next((each for each in reversed(PurePosixPath(path).parents) if each not in used), None)
        groups[f"{idle}/" if idle else path].append(path)
    names = Counter(PurePosixPath(group).name for group in groups)
    counts: Counter[str] = Counter()
    for group, paths in groups.items():
        if names[name := PurePosixPath(group).name] >= _MANY:
            group = f"**/{name}{'/' * group.endswith('/')}"
        counts[group if len(paths) > 1 or group.startswith("**/") else paths[0]] += len(paths)
    return [f"{group} ({count})" if count > 1 else group for group, count in counts.items()]
