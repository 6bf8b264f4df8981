"""A first look at a source, for `init`: its format, guesses at its fields, and the columns left over."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from release.model.errors import InputError
from release.sources.code.answers import code_blocks, is_marked_up, parse_answer
from release.sources.datasets import UnknownLayout, detect_format, find_rows
from release.sources.datasets.base import Format
from release.sources.datasets.generic import GENERIC, PARSERS
from release.sources.datasets.kernelbench import SOLUTIONS
from release.sources.folders import Part, is_companion
from release.sources.row import Fields, MalformedRow, Row, nested_fields

_SAMPLE_ROWS, _SAMPLE_ITEMS, _SAMPLE_DEPTH = 200, 4, 6
_KERNEL = re.compile(r"triton\.jit|__global__|PYBIND11_MODULE|load_inline|^class \w+New\b", re.M)
_REFERENCE = re.compile(r"^class \w+\((?:torch\.)?(?:nn\.)?Module\)|^def get_inputs\(", re.M)
_NAMES = {  # of a column's last part, in lower case and with `_` between its words
    "reference_code": r"ref(erence)?(_code|_src)?|(py)?torch(_code)?|module",
    "functional_code": r".*functional.*",
    "baseline_code": r"(baseline|original|slow|before)(_.*)?",
    "kernel_code": r"(kernel|solution|candidate|optimi[sz]ed|cuda|hip|triton)(_code|_src|_source)?",
    "question": r"q|question|query",
    "answer": r"a|answer|response|reply",
    "instruction": r"instruction|prompt|description",
    "reasoning": r"reasoning|thoughts?|rationale",
    "name": r"((kernel|task|problem|op)_)?name|title",
    "source_id": r"(row_|sample_)?(id|uid|uuid)",
    "entry_point": r"entry_point",
    "level": r"(difficulty_)?level(_id)?|difficulty",
    "operators": r"ops?|operators?|operations?",
    "split": r"split",
    "license": r"licen[sc]e",
    "claimed_speedup": r"speed_?up",
    "claimed_correct": r"(is_)?correct|correctness|passed",
}


@dataclass(frozen=True, slots=True)
class Survey:
    format: Format | None  # None where the files differ
    guesses: Mapping[str, str]
    unplaced: tuple[str, ...]
    is_usable: bool = True


def survey(parts: list[Part]) -> Survey:
    found = [_with_format(part) for part in parts]
    parts, formats = [part for part, _ in found], [format for _, format in found]
    unknown = [part for part, format in zip(parts, formats, strict=True) if format is GENERIC]
    guesses = _guesses(_sample(unknown[0])) if len(unknown) == len(parts) else {}
    unplaced: dict[str, None] = {}
    for format in dict.fromkeys(formats):
        rows = _sample(parts[formats.index(format)])
        unplaced |= dict.fromkeys(_unplaced(rows, format, guesses))
        if format is GENERIC and all(_lacks_fields(row, guesses) for row in rows):
            if len(unknown) == len(parts):
                return Survey(GENERIC, guesses, tuple(unplaced), is_usable=False)
            with unknown[0].naming_errors():
                detect_format(unknown[0], {})  # names the file that is unlike the others
    return Survey(formats[0] if len(set(formats)) == 1 else None, guesses, tuple(unplaced))


def is_document(source: Path) -> bool:
    """Whether it is a LICENSE or the like that a shell's `*` brought along, and holds no data."""
    if not (source.is_file() and is_companion(source.name)):
        return False
    with suppress(InputError):
        return not survey([Part(source, source.name, source)]).is_usable
    return True


def _with_format(part: Part) -> tuple[Part, Format]:
    with part.naming_errors():
        with suppress(UnknownLayout):
            part, format = find_rows(part, {})
            # Rows that name their task may hold it too, under a name of their own.
            return part, GENERIC if format is SOLUTIONS and "reference_code" in _guesses(
                _sample(part)
            ) else format
        return part.unnested(), GENERIC


def _sample(part: Part) -> list[Fields]:
    with part.naming_errors(), closing(part.rows()) as rows:
        return list(islice((row for row in rows if isinstance(row, dict)), _SAMPLE_ROWS))


def _lacks_fields(row: Fields, guesses: Mapping[str, str]) -> bool:
    with suppress(MalformedRow):
        return bool(GENERIC.missing(Row(row, guesses)))
    return True


def _unplaced(rows: list[Fields], format: Format, guesses: Mapping[str, str]) -> Iterator[str]:
    placed = {guesses.get(name, name).lower() for name in format.fields}
    rests = []
    for fields in rows:
        with suppress(MalformedRow):
            list(format.build(row := Row(fields, guesses)))
            rests.append(row.rest())
    for rest in rests or rows:
        yield from (name for name, _ in _columns(rest, into_text=False) if name.lower() not in placed)


def _columns(fields: Fields, into_text: bool, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        is_records = isinstance(value, list) and value and isinstance(value[0], dict)
        opens = isinstance(value, dict) or (into_text and (is_records or isinstance(value, str)))
        if opens and prefix.count(".") < _SAMPLE_DEPTH and (nested := nested_fields(value)):
            nested = dict(islice(nested.items(), _SAMPLE_ITEMS)) if is_records else nested
            yield from _columns(nested, into_text, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _guesses(rows: list[Fields]) -> dict[str, str]:
    columns: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in _columns(row, into_text=True):
            if value is not None and value != "":
                columns.setdefault(name, []).append(value)
    guesses: dict[str, str] = {}

    def take(field: str, names: list[str]) -> None:
        free = [name for name in names if name not in guesses.values() and _fits(field, columns[name])]
        if field not in guesses and free:
            guesses[field] = min(free, key=lambda name: name.count("."))

    for field in _NAMES:
        take(field, [name for name in columns if name == field])
    for field, pattern in _NAMES.items():
        take(field, [name for name in columns if re.fullmatch(pattern, _last_part(name))])
    for field in ("kernel_code", "reference_code"):
        take(field, list(columns))
    if "answer" in guesses and "question" not in guesses and "kernel_code" not in guesses:
        answer = guesses.pop("answer")  # it may hold the kernels
        take("kernel_code", [answer])
        if "kernel_code" not in guesses:
            guesses["answer"] = answer
    if guesses.keys() >= {"instruction", "answer"} and guesses.keys().isdisjoint({"question", "kernel_code"}):
        guesses["question"] = guesses.pop("instruction")
    return {field: name for field, name in guesses.items() if name != field}


def _last_part(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])(?!Torch)", "_", name.rpartition(".")[2].strip())
    return re.sub(r"[\s-]+", "_", words).lower()


def _fits(field: str, sample: list[Any]) -> bool:
    return 2 * sum(_could_be(field, value) for value in sample) > len(sample)


def _could_be(field: str, value: Any) -> bool:
    try:
        parsed = PARSERS[field](value)
    except ValueError:
        return False
    if parsed is None or not field.endswith("_code"):
        return parsed is not None
    if is_marked_up(parsed):
        # A prompt can quote a kernel too, but it goes on to the task.
        last = next(reversed(code_blocks(parsed)), "")
        is_prompt = _REFERENCE.search(last) and not _KERNEL.search(last) and "Model(" in last
        return (
            field == "kernel_code" and not is_prompt and bool(_KERNEL.search(parse_answer(parsed).code or ""))
        )
    is_task = field in ("reference_code", "functional_code")
    return bool(
        _REFERENCE.search(parsed) and not _KERNEL.search(parsed) if is_task else _KERNEL.search(parsed)
    )
