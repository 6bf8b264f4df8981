"""Grounded questions and answers as flat rows, and a checkout as a source of such rows."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from release.model.entry import Dependency, Entry, Grounding, Kind, Origin
from release.sources import values
from release.sources.containers.base import Rows, Tree
from release.sources.datasets.base import Format
from release.sources.datasets.generic import GROUNDING, read_grounding
from release.sources.datasets.rocm.api import Routine, read_api
from release.sources.datasets.rocm.checkout import Checkout, Derived, excerpt, library_at, sha256_of
from release.sources.datasets.rocm.explanations import explanations
from release.sources.datasets.rocm.functions import read_functions
from release.sources.datasets.rocm.implementations import Implementations
from release.sources.datasets.rocm.syntax import Source
from release.sources.row import Row
from release.validation.contract import digest

_MENTIONS_DEVICE_CODE = re.compile(r"__global__|__device__|_KERNEL|LaunchKernel")
_MACRO = re.compile(r"^#define +([A-Z]\w{3,})(?:\([^)]*\))? +[^\n\\]+$", re.M)
_COPYRIGHT = re.compile(r"(?:Copyright|Derived from|Univ\. of)[^\n]*")
_HEADER_LINES = 30


def _read(root: Path) -> Rows:
    checkout = Checkout.at(root)
    license = checkout.license()
    for file, group in itertools.groupby(_derive(checkout), lambda derived: derived.file):
        lines = checkout.text(file).split("\n")
        for derived in group:
            yield {
                "name": derived.name,
                "qa_kind": derived.qa_kind,
                "question": derived.question,
                "answer": derived.answer,
                "operator": derived.operator,
                "library": checkout.library,
                "revision": checkout.revision,
                "file": file,
                "first_line": derived.first_line,
                "last_line": derived.last_line,
                "sha256": sha256_of(excerpt(lines, derived.first_line, derived.last_line)),
                "dependencies": [{"name": each.name, "file": each.file} for each in derived.dependencies],
                "license": license,
                "copyright": _COPYRIGHT.findall(excerpt(lines, 1, _HEADER_LINES)),  # both licences ask for it
            }


def _derive(checkout: Checkout) -> Iterator[Derived]:
    headers = checkout.files("library/include", ".h")
    api = [item for file in headers for item in read_api(Source(file, checkout.text(file)))]
    yield from explanations(checkout.library, api)
    texts = {file: checkout.text(file) for file in checkout.files("library/src", ".h", ".hpp", ".cpp")}
    sources = (Source(file, text) for file, text in texts.items() if _MENTIONS_DEVICE_CODE.search(text))
    functions = [function for source in sources for function in read_functions(source)]
    routines = [item for item in api if isinstance(item, Routine)]
    yield from Implementations(checkout.library, functions, routines, _macros(texts.values()))


def _macros(texts: Iterable[str]) -> dict[str, str]:
    """The one-line macros that have one definition in the whole tree."""
    definitions = defaultdict(set)
    for text in texts:
        for match in _MACRO.finditer(text):
            definitions[match[1]].add(" ".join(match[0].split()))
    return {name: lines.pop() for name, lines in definitions.items() if len(lines) == 1}


def _build(row: Row) -> Iterator[Entry]:
    question, answer = row.require("question", values.text), row.require("answer", values.text)
    grounding = _grounding(row)
    operators = row.take("operator", values.labels) or ()
    yield Entry(
        name=row.take("name", values.label) or f"{grounding.library}_{digest(question)[:8]}",
        kind=Kind.QA,
        level=row.take("level", values.level),
        operators=operators,
        operators_origin=Origin.INFERRED if operators and grounding.sha256 else None,  # we derived it
        question=question,
        answer=answer,
        qa_kind=row.take("qa_kind", values.keyword)
        or ("kernel_impl" if answer.startswith("```") else "qa_explanation"),
        grounding=grounding,
        license=row.take("license", values.keyword),
        source_id=row.take("id", values.label),
    )


def _grounding(row: Row) -> Grounding:
    place = read_grounding(row, "") or Grounding(row.require("library", values.label))
    used = tuple(
        Dependency(each.require("name", values.label), each.require("file", values.label))
        for each in row.rows("dependencies")
    )
    sha256 = row.take("sha256", values.keyword)
    return replace(place, sha256=sha256, dependencies=used if row.has("dependencies") else None)


ROCM_QA = Format(
    name="rocm-qa",
    required=("question", "answer", "library"),
    optional=(
        "id",
        "name",
        "qa_kind",
        "level",
        "operator",
        "license",
        *GROUNDING[1:],
        "sha256",
        "dependencies",
    ),
    build=_build,
    tree=Tree("a checkout of rocBLAS or rocSOLVER", library_at, _read),
)
