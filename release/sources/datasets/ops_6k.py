"""CUDA-Agent-Ops-6K: tasks without kernels, each with the operators that it declares."""

import json
import re
from collections.abc import Iterator
from typing import Any

from release.model.entry import Entry, Finding, Kind
from release.model.errors import describe, listing
from release.model.glossary import note
from release.sources import values
from release.sources.code.operators import infer_operators
from release.sources.code.vocabulary import canonical_name
from release.sources.datasets.base import Format
from release.sources.datasets.conversation import naming
from release.sources.row import Row
from release.validation.contract import Convention

_PROSE = re.compile(r"#[^\n]*|'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|\"[^\"\n]*\"", re.S)
_USED = re.compile(r"(?<=\.)\w+|\b\w+(?=\()")


def _build(row: Row) -> Iterator[Entry]:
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
    """Notes declared operators that the code lacks. Any spelling counts, even `+`; a comment does not."""
    absent = [name for name in declared if canonical_name(name) not in infer_operators(code)]
    if absent:
        words = set(map(canonical_name, _USED.findall(_PROSE.sub("", code))))
        absent = [name for name in absent if canonical_name(name) not in words]
    return (note("operator_absent", f"Declared, but not in the code: {listing(absent)}."),) if absent else ()


OPS_6K = Format("ops-6k", ("code", "ops"), ("name", "id", "level"), _build, has_bare_tasks=True)
