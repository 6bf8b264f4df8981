"""The append-only store of verdicts, and which of a job's verdicts is the strongest."""

import functools
import json
import os
import re
import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

from .codec import DecodeError, from_json, to_line
from .files import replacing
from .settings import SetupError
from .verdict import VERDICT_FORMAT, Environment, Platform, Status, Verdict


class EvidenceError(SetupError):
    """A file of evidence is damaged, too new, or cannot be read or written."""


class Origin(NamedTuple):
    """Enough of a verdict to tell whether its job needs another run."""

    environment: Environment
    protocol: int


class _Place(NamedTuple):
    path: Path
    line: int
    offset: int
    size: int
    origin: Origin | None  # None where the line is damaged


class EvidenceStore:
    """A folder of JSON Lines files, one for each writer. Copying files into it merges two stores.

    Only the position and origin of each line is kept in memory; a verdict is decoded when it is asked for.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self._lock = threading.RLock()
        self._output: BinaryIO | None = None
        self._lines_written = 0
        self._places = self._index(self.files())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __contains__(self, job_key: str) -> bool:
        return job_key in self._places

    def files(self) -> list[Path]:
        try:
            names = os.listdir(self.folder)  # noqa: PTH208 (glob would hide an unreadable folder)
        except FileNotFoundError:
            return []
        except OSError as error:
            raise EvidenceError(f"{self.folder}: cannot read the evidence: {error.strerror}") from None
        return [self.folder / name for name in sorted(names) if name.endswith(".jsonl") and name[0] != "."]

    def verdicts(self, job_key: str) -> list[Verdict]:
        with self._lock:
            try:
                lines = self._lines(job_key)
            except FileNotFoundError:  # another process has compacted the folder
                self._places = self._index(self.files())
                lines = self._lines(job_key)
        verdicts = [_decode(line, place) for line, place in lines.items()]
        return verdicts if len(verdicts) < 2 else list(dict.fromkeys(verdicts))

    def origins(self, job_key: str) -> list[Origin]:
        """Of the job's verdicts, without reading them."""
        with self._lock:
            places = self._places.get(job_key, ())
            origins = [place.origin for place in places if place.origin]
            if len(origins) == len(places):
                return origins
        return [Origin(each.environment, each.protocol) for each in self.verdicts(job_key)]

    def append(self, verdict: Verdict) -> None:
        if verdict.is_machine_fault:
            raise ValueError(f"a fault of the machine is not evidence about {verdict.name}")
        line, origin = to_line(verdict).encode(), Origin(verdict.environment, verdict.protocol)
        with self._lock:
            try:
                output = self._output or self._start_file()
                place = _Place(Path(output.name), self._lines_written + 1, output.tell(), len(line), origin)
                if output.write(line) != len(line):
                    raise OSError(0, "the disk is full")
            except OSError as error:
                self.close()  # so that a torn line stays the last of its file
                raise EvidenceError(f"{self.folder}: cannot write the evidence: {error.strerror}") from None
            self._lines_written += 1
            self._places.setdefault(verdict.job, []).append(place)

    def compact(self) -> None:
        """Merges the files that nobody is writing into one, sorted by job. Every verdict is kept."""
        with self._lock, ExitStack() as held:
            self.close()
            idle = [path for path in self.files() if _claim(path, held)]
            if len(idle) < 2:
                return
            try:
                with replacing(self._new_path()) as output:
                    for _, places in sorted(self._index(idle).items()):
                        output.writelines(line + b"\n" for line in sorted(set(map(_read, places))))
                for path in idle:
                    path.unlink(missing_ok=True)
            except OSError as error:
                raise EvidenceError(f"{self.folder}: cannot compact the evidence: {error.strerror}") from None
            self._places = self._index(self.files())

    def close(self) -> None:
        with self._lock:
            output, self._output, self._lines_written = self._output, None, 0
            if output:
                output.close()

    def _lines(self, job_key: str) -> dict[bytes, _Place]:
        return {_read(place): place for place in self._places.get(job_key, ())}

    def _new_path(self) -> Path:
        return self.folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(4)}.jsonl"

    def _start_file(self) -> BinaryIO:
        import fcntl  # Windows lacks it, and reads evidence but runs no kernel

        self.folder.mkdir(parents=True, exist_ok=True)
        while True:
            output = self._new_path().open("xb", buffering=0)
            fcntl.flock(output, fcntl.LOCK_EX)  # tells compact() that the file is still growing
            if os.fstat(output.fileno()).st_nlink:
                self._output = output
                return output
            output.close()  # compacted away before it was locked

    def _index(self, paths: Iterable[Path]) -> dict[str, list[_Place]]:
        places: dict[str, list[_Place]] = {}
        for path in paths:
            try:
                for job_key, place in _scan(path):
                    places.setdefault(job_key, []).append(place)
            except OSError as error:
                if isinstance(error, FileNotFoundError) and not path.is_symlink():
                    return self._index(self.files())  # another process has compacted the folder
                raise EvidenceError(f"{path}: cannot read the evidence: {error.strerror}") from None
        return places


def _scan(path: Path) -> Iterator[tuple[str, _Place]]:
    offset = 0
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            place = _Place(path, number, offset, len(line), None)
            offset += len(line)
            if line.isspace():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                if not line.endswith(b"\n"):
                    return  # its writer was killed, or is still at it
                raise _damaged(place, "not JSON") from None
            if not isinstance(record, dict) or not isinstance(record.get("job"), str):
                raise _damaged(place, "not a verdict")
            if isinstance(version := record.get("format"), int) and version > VERDICT_FORMAT:
                raise EvidenceError(
                    f"{path}, line {number}: evidence format {version} is newer than this program's "
                    f"({VERDICT_FORMAT}); upgrade kernel-release"
                )
            yield record["job"], _Place(*place[:-1], _origin_of(record))


def _origin_of(record: dict[str, Any]) -> Origin | None:
    try:
        return _shared_origin(record["protocol"], *record["environment"].items())
    except (KeyError, AttributeError, TypeError, DecodeError):
        return None


@functools.lru_cache(maxsize=1024, typed=True)
def _shared_origin(protocol: Any, *environment: tuple[str, Any]) -> Origin:
    return Origin(from_json(Environment, dict(environment)), from_json(int, protocol))


def _read(place: _Place) -> bytes:
    with place.path.open("rb", buffering=0) as file:
        file.seek(place.offset)
        return file.read(place.size).strip()


def _decode(line: bytes, place: _Place) -> Verdict:
    try:
        verdict = from_json(Verdict, json.loads(line))
    except DecodeError as error:
        raise _damaged(place, str(error)) from None
    if cause := verdict.contradiction:
        raise _damaged(place, cause)
    return verdict


def _damaged(place: _Place, cause: str) -> EvidenceError:
    return EvidenceError(f"{place.path}, line {place.line}: {cause}; restore the file or delete the line")


def _claim(path: Path, held: ExitStack) -> bool:
    import fcntl

    try:
        fcntl.flock(held.enter_context(path.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


_PLATFORM_RANK = {Platform.GPU: 2, Platform.CPU: 1, Platform.TARGET: 0}
# These were learnt by running the reference. One that does not run may only lack something here.
_TASK_JUDGEMENTS = frozenset({"task_random", "task_constant"})


def strongest(verdicts: Iterable[Verdict], primary_device: str | None = None) -> Verdict | None:
    """The verdict that sets a job's status, whatever the order of `verdicts`; None if there is none.

    One that judged something comes first. Then the primary device, another GPU, a CPU, a compile;
    then the newest protocol and run. `primary_device` is an architecture, or words of a device's name.
    """

    def rank(verdict: Verdict) -> tuple[object, ...]:
        codes = {fact.code for fact in verdict.findings}
        judged = verdict.status() is not Status.UNCHECKED or bool(codes & _TASK_JUDGEMENTS)
        return (
            judged and not verdict.is_port_failure,
            _PLATFORM_RANK[verdict.environment.platform],
            not verdict.is_port_failure,
            _ran_on(verdict, primary_device),
            verdict.protocol,
            _finish_time(verdict),
            to_line(verdict),
        )

    candidates = list(verdicts)
    return candidates[0] if len(candidates) == 1 else max(candidates, key=rank, default=None)


def _ran_on(verdict: Verdict, device: str | None) -> bool:
    environment = verdict.environment
    if not device or environment.platform is not Platform.GPU:
        return False
    words = rf"(?<![a-z0-9]){re.escape(device)}(?![a-z0-9])"  # "H20" is not "H200"
    return any(re.search(words, name or "", re.IGNORECASE) for name in (environment.device, environment.arch))


def _finish_time(verdict: Verdict) -> datetime:
    try:
        finished = datetime.fromisoformat(verdict.finished)
    except ValueError:
        finished = datetime.min
    return finished if finished.tzinfo else finished.replace(tzinfo=UTC)
