"""Content hashes. They are part of the stored format: changing one renames every published row."""

import hashlib
from collections.abc import Iterable, Iterator

from release.model.entry import Entry, changed
from release.validation.contract import Convention, SourceFile

_NAMED_TASKS = (Convention.GRID, Convention.GRID_BACKWARD, Convention.RANKS)


def identify(entries: Iterable[Entry], release_version: str = "") -> Iterator[Entry]:
    return (entry for entry, _ in numbered(entries, release_version))


def numbered(entries: Iterable[Entry], release_version: str = "") -> Iterator[tuple[Entry, int]]:
    """Gives each entry its ids. Exact copies are numbered from 1, so any order gives the same ids."""
    copies: dict[str, int] = {}
    for entry in entries:
        if entry.withheld:  # it comes from a release, and its hashes are all that is left of it
            task, kernel, content = entry.task_id, entry.kernel_id, entry.id
        else:
            task, kernel = _task_id(entry), _kernel_id(entry)
            content = _content_id(entry, task, kernel)
        copy = copies[content] = copies.get(content, 0) + 1
        id = copy_id(content, copy)
        yield changed(entry, id=id, task_id=task, kernel_id=kernel, release_version=release_version), copy


def copy_id(content: str, copy: int) -> str:
    return content if copy == 1 else content_hash("copy", content, str(copy))


def statement_of(entry: Entry) -> str | None:
    """The text that says what the task is."""
    statement = entry.reference_code or entry.baseline_code or entry.question or entry.instruction
    if entry.convention in _NAMED_TASKS:  # without their tree, rows know only the task's name
        statement = statement or entry.source_id
    prompts = (message.content for message in entry.messages if message.role == "user")
    return statement or next(prompts, None) or entry.kernel_code or entry.extra


def _task_id(entry: Entry) -> str:
    """Hashes the reference and its files alone, so that a task has one id in every language and format."""
    return content_hash("task", statement_of(entry), *_parts(entry.task_files))


def _kernel_id(entry: Entry) -> str | None:
    if not entry.kernel_code:
        return None
    # TritonBench pads its code with blank lines, which a copy in a chat's code fence has lost.
    code = entry.kernel_code.strip() + "\n" if entry.convention is Convention.SCRIPT else entry.kernel_code
    return content_hash("kernel", code, *_parts(entry.files))


def _parts(files: tuple[SourceFile, ...]) -> list[str]:
    return [part for pair in sorted((file.path, file.content) for file in files) for part in pair]


def _content_id(entry: Entry, task: str, kernel: str | None) -> str:
    """Hashes what the row says, but not its position, its licence or what was inferred."""
    at = entry.grounding
    return content_hash(
        "entry",
        task,
        kernel,
        entry.subset,
        entry.split,
        None if entry.name_inferred else entry.name,
        entry.source_id,
        entry.kind,
        entry.level,
        entry.instruction,
        entry.functional_code,
        entry.entry_point,
        entry.baseline_code,
        entry.reasoning,
        entry.answer,
        entry.qa_kind,
        entry.extra,
        ascii([entry.claimed_speedup, entry.claimed_correct]),
        ascii([at.library, at.revision, at.file, at.first_line, at.last_line]) if at else None,
        *(part for message in entry.messages for part in (message.role, message.content)),
    )


def content_hash(*parts: str | None) -> str:
    # 0xFF and 0xFE occur in no UTF-8 text, so different parts never give the same bytes.
    encoded = (b"\xfe" if part is None else part.encode(errors="surrogatepass") for part in parts)
    return hashlib.sha256(b"\xff".join(encoded)).hexdigest()[:32]
