"""The code items of AMD's records, and which answers are kernels in their own right."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from release.entry import Entry, Message
from release.sources import values
from release.sources.answers import part_answer
from release.sources.languages import detect_convention, has_entry_point
from release.sources.row import Row
from release.sources.wording import describe
from release.validation.contract import Convention, SourceFile, digest

_PYTHON_LABELS = ("python", "triton", "pytorch")
_MARKED_UP = re.compile(r"\s*(?:<think>|```|\{\s*\")")


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    row: Row
    content: str | None
    version: str | None
    language: str | None
    convention: Convention
    reasoning: str | None = None

    def parted(self) -> "Item":
        """An item may hold a model's whole answer, which then also stays in `extra`."""
        if not self.content or not _MARKED_UP.match(self.content):
            return self
        answer = part_answer(self.content)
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


def split_answers(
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
            path, content = item.row.require("path", _inner_path), item.content or ""
            if files.setdefault(path, content) != content:
                raise item.row.fault("path", f"another file has the path {describe(path)}")
    return variants, tuple(SourceFile(path, content) for path, content in files.items())


def variant_suffixes(variants: list[Item]) -> list[str]:
    """None of them depends on the order of the items."""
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


def _inner_path(value: Any) -> str:
    """Further files are written beside the kernel when it is built."""
    path = PurePosixPath((values.label(value) or "").replace("\\", "/"))
    if not path.parts or path.is_absolute() or ".." in path.parts or not str(path).isprintable():
        raise ValueError(f"{describe(value)} is not a path inside the kernel's folder")
    return str(path)
