"""Runs a task on many items in worker processes, where there is enough to do.

A worker is a fresh interpreter. Unlike a fork it inherits no lock and no thread, and unlike
multiprocessing's it does not run the caller's script again. It ends when its parent does.
"""

import functools
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeVar

from release.model.progress import Progress
from release.validation.contract import core_count

T = TypeVar("T")
R = TypeVar("R")

SMALL_BYTES = 64 << 20  # handled in about the time that workers take to start
_MOST_WORKERS = 4
_HAS_WORKERS = hasattr(signal, "pthread_kill")  # Windows has neither this nor inherited descriptors


def parallel_map(
    task: Callable[[T, Progress], R],
    items: Sequence[T],
    sizes: Sequence[int],
    progress: Progress,
    descriptors: Collection[int] = (),
    most_workers: int = _MOST_WORKERS,
) -> list[R]:
    """Runs `task` on each item, and returns or raises what a loop would. `sizes` are in bytes."""
    count = min(len(items), core_count(), most_workers)
    if count < 2 or sum(sizes) < SMALL_BYTES or not _HAS_WORKERS:
        return [task(item, progress) for item in items]
    waiting = sorted(range(len(items)), key=sizes.__getitem__)  # the largest is taken first
    results: dict[int, R] = {}
    errors: dict[int, BaseException] = {}
    with ExitStack() as stack:
        idle = [stack.enter_context(_Worker(descriptors)) for _ in range(count)]
        pickled, busy = pickle.dumps(task), dict[_Worker, int]()
        for worker in idle:
            worker.send(pickled)
        # A loop would raise the first item's error, so only the items before a failed one still matter.
        while needed := set(range(min(errors, default=len(items)))) - results.keys():
            waiting = [index for index in waiting if index in needed]
            while idle and waiting:
                worker, index = idle.pop(), waiting.pop()
                busy[worker] = index
                worker.send(items[index])
            while idle:
                idle.pop().dismiss()
            ready = wait([worker.connection for worker in busy])
            for worker in [worker for worker in busy if worker.connection in ready]:
                event, value = worker.receive()
                if event == "reading":
                    progress.reading(*value)
                else:
                    (results if event == "result" else errors)[busy.pop(worker)] = value
                    idle.append(worker)
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(items))]


class _Worker:
    def __init__(self, descriptors: Collection[int]) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                pass_fds=[theirs.fileno(), *descriptors],
                process_group=0,  # Ctrl-C is for the parent, which then dismisses its workers
            )

    def __enter__(self) -> "_Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.dismiss()
        self._process.wait()

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # `receive` says why
            self.connection.send(message)

    def receive(self) -> Any:
        try:
            return self.connection.recv()
        except (EOFError, OSError):
            code = self._process.wait()
            how = f"was killed by signal {-code}; is memory short?" if code < 0 else f"exited with {code}"
            raise ChildProcessError(f"a worker process {how}") from None

    def dismiss(self) -> None:
        self.connection.close()
        if self._process.stdin:
            self._process.stdin.close()


class _Relay(Progress):
    def __init__(self, parent: Connection) -> None:
        self._parent = parent

    def reading(self, subset: str, entries: int, finished: bool) -> None:
        self._parent.send(("reading", (subset, entries, finished)))


def _serve(parent: Connection) -> None:
    task = functools.cache(functools.partial(pickle.loads, parent.recv()))  # loading it can fail too
    while True:
        item = parent.recv()
        try:
            parent.send(("result", task()(item, _Relay(parent))))
        except Exception as error:
            parent.send(("error", _portable(error)))


def _portable(error: Exception) -> Exception:
    trace = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(trace)
    copy.add_note(f"In a worker process:\n{trace}")
    return copy


def _stop_with_parent() -> None:
    os.read(0, 1)  # returns once the parent has closed the pipe, or died
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # an orderly exit removes unpacked archives
    with Connection(int(sys.argv[1])) as parent, suppress(EOFError, OSError):  # the parent has gone
        try:
            threading.Thread(target=_stop_with_parent, daemon=True).start()
            _serve(parent)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it must not cut the cleaning short


if __name__ == "__main__":
    _main()
