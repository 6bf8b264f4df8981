"""AMD's kernel records: one task, its code items, and an entry for each variant among its answers."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from release.model.entry import Entry, Kind, Message
from release.model.errors import describe
from release.model.glossary import note
from release.sources import values
from release.sources.code.answers import detect_convention, has_entry_point, parse_answer
from release.sources.code.splicing import splice_notes
from release.sources.datasets.conversation import last_answer
from release.sources.row import Row
from release.validation.contract import Convention, Language, SourceFile, digest
from release.validation.languages import detect_language

_PYTHON_LABELS = ("python", "triton", "pytorch")
_MARKED_UP = re.compile(r"\s*(?:<think>|```|\{\s*\")")

KERNEL_TYPES = ("pytorch_to_hip", "hip_to_hip", "pytorch_to_triton")
_TASK_MISSING = (note("task_missing", "Its task is in AMD's records; add those to the subset's `sources`."),)
_DIALECTS = {"hip": Language.HIP, "cuda": Language.CUDA}


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    row: Row
    content: str | None
    version: str | None
    language: str | None
    convention: Convention
    reasoning: str | None = None

    def parsed(self) -> "Item":
        """Splits a model's whole answer into code and reasoning. The answer also stays in `extra`."""
        if not self.content or not _MARKED_UP.match(self.content):
            return self
        answer = parse_answer(self.content)
        self.row.put_back()
        convention = self.convention if self.language else detect_convention(answer.code or "")
        return replace(self, content=answer.code, convention=convention, reasoning=answer.reasoning)

    @property
    def has_entry_point(self) -> bool:
        return self.content is not None and has_entry_point(self.content, self.convention)

    @property
    def path(self) -> str | None:
        return self.row.take("path", values.label, keep=True)


@dataclass(frozen=True, slots=True)
class Record:
    row: Row
    name: str
    task_type: str | None  # None where it is missing or unfamiliar
    prompt: str | None
    given: list[Item]  # question_code, then benchmark_code
    answers: list[Item]
    messages: tuple[Message, ...]
    reasoning: str | None
    entry: Callable[..., Entry]  # `Entry`, with the fields that every kind of record has filled in


def read_items(row: Row, name: str) -> list[Item]:
    return [_item(item) for item in row.rows(name)]


def _split_answers(
    row: Row, answers: list[Item], has_baseline: bool
) -> tuple[list[Item], tuple[SourceFile, ...]]:
    """The variants, and the further files that they share."""
    variants = [item for item in answers if len(answers) == 1 or item.has_entry_point or not item.path]
    if has_baseline and not variants:
        variants = [item for item in answers if "__global__" in (item.content or "")]
    # A record may list a variant that only the archive holds.
    variants += [item for item in answers if item not in variants and _is_placeholder(item)]
    if answers and not variants:
        raise row.fault("answer_code", "no file has an entry point: PYBIND11_MODULE, or a class named *New")
    files: dict[str, str] = {}
    for item in answers:
        if item not in variants:
            path, content = item.row.require("path", values.inner_path), item.content or ""
            if files.setdefault(path, content) != content:
                raise item.row.fault("path", f"another file has the path {describe(path)}")
    return variants, tuple(SourceFile(path, content) for path, content in files.items())


def _variant_suffixes(variants: list[Item]) -> list[str]:
    """A suffix for each variant's name, which does not depend on the order of the items."""
    stems = [item.row.take("name", values.label) or PurePosixPath(item.path or "").stem for item in variants]
    if len(variants) == 1:
        return [""]
    uses = Counter(stems)
    return [
        f"/{stem}" if stem and uses[stem] == 1 else f"/{stem}{'_' if stem else ''}{digest(item.content)[:8]}"
        for stem, item in zip(stems, variants, strict=True)
    ]


def _is_placeholder(item: Item) -> bool:
    return item.content is None and (item.path or "").endswith(".hip")


def _item(row: Row) -> Item:
    if not row.has("content"):
        raise row.fault("content", "is missing")
    content = row.take("content", values.code)
    language = row.take("language", values.keyword)
    convention = Convention.MODEL if language in _PYTHON_LABELS else detect_convention(content or "")
    return Item(row, content, row.take("version", values.keyword), language, convention)


def build_kernels(record: Record) -> Iterator[Entry]:
    given = [item for item in record.given if item.content]
    baseline = _baseline(record, given)
    is_orphan = record.row.take("task_elsewhere", values.flag)
    reference = None if is_orphan else _reference(record, [item for item in given if not _is_kernel(item)])
    functional = next((item.content for item in given if item.version == "functional"), None)
    for item in given:
        if item.content not in (reference, functional, baseline):
            item.row.put_back()
    variants, files = _split_answers(record.row, _answers(record), baseline is not None)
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
    for variant, suffix in zip(variants, _variant_suffixes(variants), strict=True):
        yield entry(
            name=record.name + suffix,
            language=_language(record, variant, [file.content for file in files]),
            convention=variant.convention,
            kernel_code=variant.content,
            findings=_TASK_MISSING if is_orphan else splice_notes(baseline, variant.content),
            reasoning=record.reasoning or variant.reasoning,
        )


def _answers(record: Record) -> list[Item]:
    """The answer items, with reasoning apart. A dialogue without any has its kernel in its last turns."""
    if record.answers or not (answer := last_answer(record.messages)):
        return [item.parsed() for item in record.answers]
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
