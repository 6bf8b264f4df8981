"""Streaming the entries of a built release."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from release.entry import Entry
from release.errors import InputError
from release.layout.built import Release
from release.layout.manifest import SplitFiles, SubsetFiles
from release.validation.contract import DecodeError, from_json

_BATCH_ROWS = 64


def entries_in(release: Release, split: SplitFiles) -> Iterator[Entry]:
    for path in (release.folder / name for name in split.files):
        try:
            with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
                for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                    yield from (from_json(Entry, row) for row in batch.to_pylist())
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"cannot be read ({error}); build the release again", file=path) from None
        except DecodeError as error:
            raise InputError(f"{error}; a newer kernel-release may have built it", file=path) from None


def subsets_named(release: Release, names: Sequence[str]) -> list[SubsetFiles]:
    """All of them where there are no names."""
    subsets = release.manifest.subsets
    require_known("subset", names, [subset.name for subset in subsets])
    return [subset for subset in subsets if not names or subset.name in names]


def require_known(what: str, names: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        choices = f"choose from {', '.join(dict.fromkeys(known))}" if known else "the release has none"
        raise InputError(f"there is no {what} {unknown[0]!r}; {choices}")


def listed(names: str | Sequence[str]) -> tuple[str, ...]:
    """One name, several, or several with commas between them."""
    texts = [names] if isinstance(names, str) else names
    return tuple(name.strip() for text in texts for name in text.split(","))
