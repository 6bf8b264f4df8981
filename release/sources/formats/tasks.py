"""Tasks without kernels: CUDA-Agent-Ops-6K and KernelBench."""

import json
import re
from collections.abc import Iterator
from typing import Any

from release.entry import Entry, Finding, Kind
from release.operators import canonical_name, infer_operators
from release.sources import values
from release.sources.formats.base import Format
from release.sources.formats.conversation import naming
from release.sources.notes import note
from release.sources.row import Row
from release.sources.wording import describe, listing
from release.validation.contract import Convention

_PROSE = re.compile(r"#[^\n]*|'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|\"[^\"\n]*\"", re.S)
_USED = re.compile(r"(?<=\.)\w+|\b\w+(?=\()")


def _build_ops(row: Row) -> Iterator[Entry]:
    code, declared = row.require("code", values.code), row.take("ops", _operators) or ()
    yield Entry(
        **naming(row.take("name", values.label), code),
        kind=Kind.TASK,
        level=row.take("level", values.level),
        operators=declared,
        findings=_absent_operators(declared, code),
        convention=Convention.MODEL,
        reference_code=code,
        source_id=row.take("id", values.label),
    )


def _operators(value: Any) -> tuple[str, ...]:
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value.replace("'", '"'))
        except (ValueError, RecursionError):
            raise ValueError(f"expected a JSON list or one name, found {describe(value)}") from None
    return values.labels(value)


def _absent_operators(declared: tuple[str, ...], code: str) -> tuple[Finding, ...]:
    """Any spelling counts, and so does `+` for `torch.add`; a comment or a string does not."""
    absent = [name for name in declared if canonical_name(name) not in infer_operators(code)]
    if absent:
        words = set(map(canonical_name, _USED.findall(_PROSE.sub("", code))))
        absent = [name for name in absent if canonical_name(name) not in words]
    return (note("operator_absent", f"Declared, but not in the code: {listing(absent)}."),) if absent else ()


def _build_kernelbench(row: Row) -> Iterator[Entry]:
    code, level = row.require("code", values.code), row.take("level", values.level)
    number = row.take("problem_id", values.task_number)
    yield Entry(
        **naming(row.take("name", values.label), code),
        kind=Kind.TASK,
        level=level,
        convention=Convention.MODEL,
        reference_code=code,
        source_id=number and "_".join(filter(None, (level, number))),
    )


OPS_6K = Format("ops-6k", ("code", "ops"), ("name", "id", "level"), _build_ops)
KERNELBENCH = Format("kernelbench", ("code", "problem_id|level"), ("name",), _build_kernelbench)
