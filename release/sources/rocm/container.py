"""A checkout as a source: each row is one derived question with its answer."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from release.sources.containers.base import Container, Rows
from release.sources.rocm.api import Routine, read_api
from release.sources.rocm.checkout import Checkout, excerpt, library_at, sha256_of
from release.sources.rocm.derived import Derived
from release.sources.rocm.explanations import explanations
from release.sources.rocm.functions import read_functions
from release.sources.rocm.implementations import Implementations
from release.sources.rocm.syntax import Source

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
    """Those of one line that have one definition in the whole tree."""
    definitions = defaultdict(set)
    for text in texts:
        for match in _MACRO.finditer(text):
            definitions[match[1]].add(" ".join(match[0].split()))
    return {name: lines.pop() for name, lines in definitions.items() if len(lines) == 1}


ROCM_CHECKOUT = Container(
    "a checkout of rocBLAS or rocSOLVER", lambda path, head: path.is_dir() and bool(library_at(path)), _read
)
