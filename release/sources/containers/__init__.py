"""The table of containers. A source's content picks one; its extension plays no part."""

from pathlib import Path

from release.errors import InputError
from release.sources.containers.amd_tree import AMD_TREE
from release.sources.containers.base import Container, Rows
from release.sources.containers.benchmark_trees import BENCHMARK_TREES
from release.sources.containers.csv_table import CSV
from release.sources.containers.json_array import JSON_ARRAY, JSON_OBJECTS
from release.sources.containers.json_lines import JSON_LINES
from release.sources.containers.parquet import PARQUET
from release.sources.rocm.container import ROCM_CHECKOUT
from release.sources.text import open_text
from release.sources.wording import describe

CONTAINERS = (  # the first that recognises a source reads it
    AMD_TREE,
    ROCM_CHECKOUT,
    *BENCHMARK_TREES,
    PARQUET,
    JSON_ARRAY,
    JSON_OBJECTS,
    JSON_LINES,
    CSV,
)

_OF_FILES = (PARQUET, JSON_ARRAY, JSON_OBJECTS, JSON_LINES, CSV)
_HEAD = 2**16


def read_rows(path: Path) -> Rows:
    try:
        yield from _container(path).read(path)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=error.filename or path) from None
    except UnicodeError as error:
        raise InputError(f"is truncated or damaged: {error}", file=path) from None


def is_tree(folder: Path) -> bool:
    return any(container.recognises(folder, "") for container in CONTAINERS)


def tree_names() -> str:
    return "; ".join(container.name for container in CONTAINERS if container not in _OF_FILES)


def _container(path: Path) -> Container:
    head = "" if path.is_dir() else _head(path)
    for container in CONTAINERS:
        if container.recognises(path, head):
            return container
    if head.startswith("version https://git-lfs"):
        raise InputError("is a Git LFS pointer, not the data; run `git lfs pull`", file=path)
    found = f"starts with {describe(head[:40].splitlines()[0])}" if head else "is a folder"
    expected = "; ".join(container.name for container in CONTAINERS if (container in _OF_FILES) == bool(head))
    raise InputError(f"{found}, but is none of: {expected}", file=path)


def _head(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise InputError("is a pipe or a device, and sources are read more than once; save it", file=path)
    with open_text(path) as stream:
        while chunk := stream.read(_HEAD):
            if head := chunk.lstrip():
                return head
    raise InputError("is empty", file=path)
