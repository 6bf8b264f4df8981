"""TritonBench: its G kernels and T tasks, its tree of files with their tests, and models' answers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from release.model.entry import Entry, Kind
from release.sources import values
from release.sources.code.answers import Answer
from release.sources.containers import read_rows
from release.sources.containers.base import Rows, Tree, checked_text, file_text, find_files, inside
from release.sources.datasets.base import Format, TaskTree, task_missing
from release.sources.datasets.conversation import answered, take_answer
from release.sources.row import Fields, Row
from release.validation.contract import Convention, digest
from release.validation.languages import detect_language

TEST_LINE = "#" * 146
_PROMPTS = ("You are a expert in writing Triton operators", "Wrapper Entry Information:")
_KERNEL_NAME = re.compile(r"@triton\.jit[^\n]*\n\s*def (\w+)")
_WRAPPER_NAME = re.compile(r"Wrapper Entry Information: *(?:def )?([\w.]+)")
_T_STATEMENT = ("description", "func_inputs", "math", "other")

_STATEMENTS = ("simp_instru", "comp_instru", "description")
_TEST_MISSING = task_missing("Its test is in a checkout of thunlp/TritonBench")

_File = tuple[str, str]  # its name and its text


def is_tritonbench_prompt(prompt: str) -> bool:
    return any(phrase in prompt for phrase in _PROMPTS)


def script_entry(
    instruction: str | None, answer: Answer | None, original: str | None, **fields: Any
) -> Entry:
    """An entry that a test script judges. Until that is found, the original code stands for the task."""
    kernel = answer.code if answer else None
    named = _KERNEL_NAME.search(original or "") or _WRAPPER_NAME.search(instruction or "")
    made_up = "_".join((*(named.groups() if named else ()), digest(original or instruction)[:8]))
    return Entry(
        name=fields.pop("name", None) or made_up,
        kind=Kind.KERNEL if answer else Kind.TASK,
        language=detect_language(kernel, Convention.MODEL) if kernel else None,
        convention=Convention.SCRIPT,
        instruction=instruction,
        reference_code=original,
        kernel_code=kernel,
        reasoning=fields.pop("reasoning", None) or (answer.reasoning if answer else None),
        findings=() if TEST_LINE in (original or "") else _TEST_MISSING,
        **fields,
    )


def _build(row: Row) -> Iterator[Entry]:
    file = row.require("file", values.label)
    script = row.take("script", values.code)
    labels = {"name": row.take("name", values.label) or file.removesuffix(".py"), "source_id": file}
    if row.has("output"):
        code = row.take("output", values.code)
        instruction = row.take("comp_instru", values.text) or row.take("simp_instru", values.text)
        yield script_entry(instruction, Answer(code), script or code, **labels)
    else:
        instruction = values.paragraphs(*(row.take(name, values.text) for name in _T_STATEMENT))
        yield script_entry(
            instruction, None, script or row.take("torch_code", values.code, keep=True), **labels
        )


def _build_prediction(row: Row) -> Iterator[Entry]:
    prompt = row.take("instruction", values.text) or row.take("prompt", values.text)
    answer, label = take_answer(row, "predict"), row.take("label", values.code)
    labels = {"name": row.take("name", values.label), "source_id": row.take("id", values.label)}
    if "def get_inputs" in (label or "") or not (label or is_tritonbench_prompt(prompt or "")):
        yield answered([prompt or ""], answer, label, instruction=prompt, **labels)
    else:
        yield script_entry(prompt, answer, label, **labels)


def _suites(folder: Path) -> list[Path]:
    pattern = "TritonBench_[GT]_v*"
    places = (folder.resolve(), *find_files(folder, pattern), *find_files(folder, f"data/{pattern}"))
    return [place for place in places if place.match(pattern) and any(place.glob("*.py"))]


def _table(suite: Path, root: Path) -> dict[str, Fields]:
    """The rows that describe a suite's files, by file name."""
    tables = (file for file in find_files(suite.parent, f"{suite.name}.json*") if suite != root.resolve())
    rows = (row for table in tables for row in read_rows(inside(table, root)) if isinstance(row, dict))
    return {str(row.get("file")): row for row in rows}


def _read_tree(folder: Path) -> Rows:
    for suite in _suites(folder):
        table = _table(suite, folder)
        for file in find_files(suite, "*.py"):
            script = file_text(file, folder)
            code = {"output": script.partition(TEST_LINE)[0]} if suite.match("TritonBench_G*") else {}
            yield {**table.pop(file.name, {}), "file": file.name, "script": script, **code}
        yield from table.values()


class _Tasks(TaskTree):
    title = "TritonBench"
    conventions = (Convention.SCRIPT,)

    def __init__(self, root: Path) -> None:
        self._by_name: dict[tuple[str, bool], _File] = {}  # the suites share some names
        self._by_code: dict[str, _File] = {}
        self._by_statement: dict[str, _File] = {}
        for suite in _suites(root):
            table = _table(suite, root)
            for path in find_files(suite, "*.py"):
                file = path.name, checked_text(path, root)
                self._by_name[path.name, suite.match("TritonBench_G*")] = file
                self._by_code[file[1].partition(TEST_LINE)[0].strip()] = file
                statements = (str(table.get(path.name, {}).get(key) or "").strip() for key in _STATEMENTS)
                self._by_statement |= dict.fromkeys(filter(None, statements), file)

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        return cls(folder) if _suites(folder) else None

    def complete(self, entry: Entry) -> Entry | None:
        file = (
            self._by_code.get((entry.reference_code or "").strip())
            or self._by_name.get((entry.source_id or "", entry.kernel_code is not None))
            or self._asked_for(entry.instruction or "")
        )
        if file is None or TEST_LINE not in file[1]:
            return None
        name = entry.name if entry.source_id else file[0].removesuffix(".py")
        return replace(entry, name=name, source_id=entry.source_id or file[0], reference_code=file[1])

    def _asked_for(self, prompt: str) -> _File | None:
        """The file whose statement the prompt quotes. One may hold another, so the longest decides."""
        quoted = (statement for statement in self._by_statement if statement in prompt)
        return self._by_statement.get(max(quoted, key=len, default=""))


TRITONBENCH = Format(
    name="tritonbench",
    required=("file", "simp_instru|comp_instru|func_inputs|script"),
    optional=("name", "output", "description", "math", "other", "torch_code"),
    build=_build,
    tree=Tree("TritonBench's tree", _suites, _read_tree, rank=1),
    pairing=_Tasks,
)
PREDICTIONS = Format(
    "predictions", ("predict", "label"), ("name", "id", "instruction", "prompt"), _build_prediction
)
