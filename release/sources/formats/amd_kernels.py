"""AMD's kernel records: one task, and an entry for each of its variants."""

import functools
from collections.abc import Iterator

from release.entry import Entry, Kind
from release.sources import values
from release.sources.formats.amd_items import Item, Record, split_answers, variant_suffixes
from release.sources.formats.conversation import last_answer
from release.sources.languages import detect_convention
from release.sources.notes import splice_notes, task_missing
from release.sources.row import Row
from release.sources.wording import describe
from release.validation.contract import Convention, Language
from release.validation.languages import detect_language

KERNEL_TYPES = ("pytorch_to_hip", "hip_to_hip", "pytorch_to_triton")
_DIALECTS = {"hip": Language.HIP, "cuda": Language.CUDA}


def build_kernels(record: Record) -> Iterator[Entry]:
    given = [item for item in record.given if item.content]
    baseline = _baseline(record, given)
    is_orphan = record.row.take("task_elsewhere", values.flag)
    reference = None if is_orphan else _reference(record, [item for item in given if not _is_kernel(item)])
    functional = next((item.content for item in given if item.version == "functional"), None)
    for item in given:
        if item.content not in (reference, functional, baseline):
            item.row.put_back()
    variants, files = split_answers(record.row, _answers(record), baseline is not None)
    entry = functools.partial(
        record.entry,
        kind=Kind.KERNEL,
        instruction=record.prompt,
        reference_code=reference,
        functional_code=functional,
        entry_point=record.row.take("entry_point", values.label),
        baseline_code=baseline,
        files=files,
    )
    if not variants:
        yield entry(name=record.name)
    for variant, suffix in zip(variants, variant_suffixes(variants), strict=True):
        yield entry(
            name=record.name + suffix,
            language=_language(record, variant, [file.content for file in files]),
            convention=variant.convention,
            kernel_code=variant.content,
            findings=task_missing(Convention.EXTENSION)
            if is_orphan
            else splice_notes(baseline, variant.content),
            reasoning=record.reasoning or variant.reasoning,
        )


def _answers(record: Record) -> list[Item]:
    """With reasoning and code parted. A dialogue without answer items has its kernel in its last turns."""
    if record.answers or not (answer := last_answer(record.messages)):
        return [item.parted() for item in record.answers]
    convention = detect_convention(answer.code or "")
    return [Item(Row({}, {}), answer.code, None, None, convention, answer.reasoning)]


def _is_kernel(item: Item) -> bool:
    if item.language or item.version:
        return item.language in _DIALECTS
    return item.convention is Convention.EXTENSION


def _reference(record: Record, items: list[Item]) -> str | None:
    modules = [item for item in items if item.version == "module"]
    unlabelled = [item for item in items if item.version is None and item.convention is Convention.MODEL]
    if not (candidates := modules or unlabelled):
        cause = f"{describe(record.name)} has no PyTorch module: an item with version 'module' and some code"
        raise record.row.fault("question_code", cause)
    return candidates[0].content


def _baseline(record: Record, items: list[Item]) -> str | None:
    if record.task_type not in (None, "hip_to_hip"):
        return None
    kernels = [item for item in items if _is_kernel(item)]
    if not kernels and record.task_type:
        raise record.row.fault("question_code", "has no item with language 'hip' to serve as the baseline")
    return max(kernels, key=lambda item: item.has_entry_point).content if kernels else None


def _language(record: Record, variant: Item, files: list[str]) -> Language | None:
    if variant.content is None:
        return None
    implied = Language.HIP if (record.task_type or "").endswith("_hip") else None
    dialect = _DIALECTS.get(variant.language or "", implied)
    return detect_language("\n".join([variant.content, *files]), variant.convention, dialect)
