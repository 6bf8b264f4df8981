"""One version, ready for questions, whether it is in a folder or on the Hub."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from release.audit.database import Database
from release.errors import InputError, Location, file_errors
from release.layout.built import is_on_hub, open_release


@dataclass(frozen=True, slots=True)
class Opened:
    location: str  # for messages
    database: Database
    open: Callable[[str], BinaryIO]  # takes a path in the version's folder


@contextmanager
def opened(out: Location) -> Iterator[Opened]:
    path = Path(out)
    with file_errors(), _on_hub(path) if is_on_hub(path) else _in_folder(path) as version:
        yield version


@contextmanager
def _in_folder(path: Path) -> Iterator[Opened]:
    release = open_release(path)
    with Database(release.parquet_files()) as database:
        yield Opened(str(release.folder), database, lambda file: (release.folder / file).open("rb"))


@contextmanager
def _on_hub(path: Path) -> Iterator[Opened]:
    from release.audit.hub import open_on_hub
    from release.sources.hub import hub_address

    address = hub_address(path)
    assert address
    try:
        files, folder, manifest = open_on_hub(address)
        shards = [f"{folder}/{shard}" for shard in manifest.shards]
        if not all(map(files.exists, shards)):
            raise InputError("lacks shards that its manifest lists; publish it again", file=address)
        with Database(shards, files) as database:
            yield Opened(str(address), database, lambda file: files.open(f"{folder}/{file}", "rb"))
    except (InputError, BrokenPipeError):
        raise
    except Exception as error:  # which HTTP library raises depends on the client's version
        raise InputError(f"cannot be read: {error}", file=address) from error
