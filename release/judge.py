"""A judge that stays warm, for training loops: submit a kernel and its task, get a future of its entry."""

import contextlib
import os
import threading
from collections import OrderedDict, deque
from concurrent.futures import Future, InvalidStateError, wait
from dataclasses import dataclass, field, replace
from typing import Self

from release.building.jobs import job_for
from release.building.judging import Evidence, Policy, judge, per_device
from release.building.labels import Labeller
from release.building.submission import submitted
from release.model.entry import Entry
from release.model.errors import InputError, choose_from, describe
from release.model.identity import identify
from release.model.progress import Progress
from release.model.text import storable
from release.sources.code.answers import parse_answer
from release.validation.contract import Job, Language, Settings
from release.validation.languages import LANGUAGES
from release.validation.service import LastingService

_DEFAULTS = Settings()
_SILENT = Progress()
_POLICY = Policy(None)
_WARM_REFERENCES = 8
_MOST_REMEMBERED = 4096  # jobs, whose verdicts take a few KB
_LEAST_AHEAD = 256  # jobs with the service, each with a thread that waits for it: enough for full batches


@dataclass(slots=True)
class _Order:
    """One job, and all who wait for it."""

    job: Job
    waiting: dict[Future[Entry], Entry] = field(default_factory=dict)


class Judge:
    """Takes kernels from any thread. Its workers and GPUs are kept until it closes."""

    def __init__(self, settings: Settings = _DEFAULTS, *, progress: Progress = _SILENT) -> None:
        if settings.shard:
            raise InputError("a judge answers every submission, so it takes no shard")
        if settings.warm_references is None:
            settings = replace(settings, warm_references=_WARM_REFERENCES)
        self._service = LastingService(settings, progress.note)
        self._progress, self._process = progress, os.getpid()
        self._lock = threading.Lock()
        self._orders: dict[str, _Order] = {}
        self._queue: deque[_Order] = deque()
        self._spare_threads = max(_LEAST_AHEAD, 2 * self._service.workers)
        self._pending: set[Future[Entry]] = set()
        self._known: OrderedDict[str, Evidence] = OrderedDict()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        """Waits for the entries that are still to come, unless the block failed."""
        try:
            wait(() if error_type else self._pending.copy())
        finally:
            self.close()

    def submit(
        self,
        *,
        reference: str,
        kernel: str,
        name: str = "kernel",
        functional: str | None = None,
        baseline: str | None = None,
        entry_point: str | None = None,
        language: str | None = None,
    ) -> Future[Entry]:
        """`kernel` is code, or a model's whole answer. `language` says whether C++ is HIP or CUDA."""
        texts = {"reference": reference, "kernel": kernel, "functional": functional, "baseline": baseline}
        for argument, text in texts.items():
            if not isinstance(text, str) and (text is not None or argument in ("reference", "kernel")):
                raise InputError(f"expected text, found {describe(text)}", field=argument)
        if not reference.strip():
            raise InputError("is empty", field="reference")
        entry = submitted(
            name,
            reference,
            parse_answer(storable(kernel)).code,
            functional=functional,
            baseline=baseline,
            entry_point=entry_point,
            dialect=_dialect(language),
        )
        entry = Labeller().labelled(next(identify([entry])))
        return self._order(entry, job_for(entry))

    def close(self) -> None:
        """Kills what is running, and cancels the futures that are left."""
        if os.getpid() != self._process:  # after a fork, the workers are still the parent's
            return
        with self._lock:
            self._is_closed = True
        try:
            for future in self._pending.copy():
                future.cancel()
        finally:
            self._service.close()

    def _order(self, entry: Entry, job: Job | None) -> Future[Entry]:
        if os.getpid() != self._process:
            raise RuntimeError("this judge belongs to the process that made it; make another after a fork")
        future: Future[Entry] = Future()
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the judge is closed")
            if job and job.key not in self._known:
                (self._orders.get(job.key) or self._enqueue(job)).waiting[future] = entry
                self._pending.add(future)
                future.add_done_callback(self._forget)
                return future
            if evidence := self._known[job.key] if job else None:
                self._known.move_to_end(evidence.key)
        future.set_result(judge(entry, evidence, _POLICY))
        return future

    def _enqueue(self, job: Job) -> _Order:
        if self._spare_threads:
            # Not a pool, whose threads would keep an interrupted program from ending.
            threading.Thread(target=self._serve, name="judge", daemon=True).start()
            self._spare_threads -= 1
        order = self._orders[job.key] = _Order(job)
        self._queue.append(order)
        return order

    def _forget(self, future: Future[Entry]) -> None:
        self._pending.discard(future)
        if future.cancelled():
            future.set_running_or_notify_cancel()  # or `wait` would never count it as done

    def _serve(self) -> None:
        while order := self._next():
            try:
                outcome: Evidence | Exception = self._evidence(order.job)
            except Exception as error:  # it must reach whoever waits
                outcome = error
            self._answer(order, outcome)

    def _next(self) -> _Order | None:
        with self._lock:
            while self._queue:
                order = self._queue.popleft()
                if not all(future.cancelled() for future in order.waiting):
                    return order
                del self._orders[order.job.key]
            self._spare_threads += 1
            return None

    def _evidence(self, job: Job) -> Evidence:
        verdicts = self._service.verdicts(job)
        for verdict in verdicts:
            self._progress.judged(verdict)
        # A fault stands alone, or a compile for a target would pass for all that there is to know.
        faults = [verdict for verdict in verdicts if verdict.is_machine_fault]
        return Evidence(job.key, per_device(faults or verdicts), "The device none runs no Python.")

    def _answer(self, order: _Order, outcome: Evidence | Exception) -> None:
        with self._lock:
            del self._orders[order.job.key]
            if isinstance(outcome, Evidence) and not any(each.is_machine_fault for each in outcome.verdicts):
                self._known[outcome.key] = outcome
                if len(self._known) > _MOST_REMEMBERED:
                    self._known.popitem(last=False)
        for future, entry in order.waiting.items():
            with contextlib.suppress(InvalidStateError):  # it was cancelled
                if isinstance(outcome, Evidence):
                    future.set_result(judge(entry, outcome, _POLICY))
                else:
                    future.set_exception(outcome)


def _dialect(language: str | None) -> Language | None:
    if language is None:
        return None
    if language not in LANGUAGES:
        advice = choose_from(map(str, LANGUAGES), str(language))
        raise InputError(f"{describe(language)} is not known; {advice}", field="language")
    return Language(language) if LANGUAGES[Language(language)].is_cpp else None
