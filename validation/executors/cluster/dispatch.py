"""Hands groups of jobs to actors no faster than they finish them, and takes back those of a lost actor."""

import contextlib
import itertools
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ray
from ray.exceptions import ActorUnschedulableError, RayError

from ...contract import Settings, SetupError
from .. import Ticket
from .actor import Broken, JudgeActor, Judged, Ready
from .nodes import Placement, cause_of, pinned_to

_MOST_GROUPS = 256  # with one actor: enough for full batches
_LIVES = 3  # of an actor, so that one which always breaks cannot keep a run going for ever
_CLOSE_SECONDS = 60.0


class _ActorHandle:
    def __init__(self, placement: Placement, settings: Settings) -> None:
        self.placement, self.is_ready = placement, False
        self.owed: dict[int, tuple[int, Ticket]] = {}  # by the job's number, with its group's
        self.groups: Counter[int] = Counter()  # how many jobs each still owes
        # It reserves no CPU: as on a lone machine, compilers may use every core.
        options = {"num_cpus": 0, "num_gpus": int(placement.has_gpu), "max_concurrency": 2}
        actor_class: Any = ray.remote(JudgeActor)
        actor_class = actor_class.options(scheduling_strategy=pinned_to(placement.node.id), **options)
        self.actor = actor_class.remote(placement, settings)

    def give(self, groups: list[list[Ticket]], numbers: Iterator[int]) -> None:
        numbered = [{next(numbers): ticket for ticket in group} for group in groups]
        for tickets in numbered:
            self.groups[first := min(tickets)] = len(tickets)
            self.owed |= {number: (first, ticket) for number, ticket in tickets.items()}
        self.actor.offer.remote([{number: each.job for number, each in group.items()} for group in numbered])

    def take(self, number: int) -> Ticket:
        group, ticket = self.owed.pop(number)
        self.groups -= Counter([group])
        return ticket


class Dispatch:
    """A job is with one actor at a time and a lost actor is never heard again, so each gets one verdict."""

    def __init__(
        self, placements: Sequence[Placement], settings: Settings, note: Callable[[str], None]
    ) -> None:
        self._settings, self._note = settings, note
        self._lock = threading.Lock()
        self._actors: list[_ActorHandle] = []
        self._unsent: deque[list[Ticket]] = deque()
        self._numbers = itertools.count()
        self._placements_left, self._is_closed = len(placements), False
        self._failure: Exception | None = None  # after which nothing more is judged
        self._threads = [
            threading.Thread(target=self._serve, args=(each,), daemon=True) for each in placements
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, groups: Sequence[list[Ticket]]) -> None:
        with self._lock:
            self._unsent += groups
        self._hand_out()

    def close(self) -> None:
        with self._lock:
            self._is_closed, handles = True, list(self._actors)
        with contextlib.suppress(RayError):
            if closing := [each.actor.close.remote() for each in handles if each.is_ready]:
                ray.wait(closing, num_returns=len(closing), timeout=_CLOSE_SECONDS)
            for each in handles:
                ray.kill(each.actor)
        for thread in set(self._threads) - {threading.current_thread()}:
            thread.join(_CLOSE_SECONDS)

    def _serve(self, placement: Placement) -> None:
        try:
            self._keep_actor(placement)
        except Exception as error:  # a fault of ours, which must reach whoever waits
            self._failure = error
        with self._lock:
            self._placements_left -= 1
            if not self._placements_left and not self._failure:
                self._failure = SetupError(
                    "--ray: no actor is left; finished verdicts are kept, and a run resumes"
                )
        self._hand_out()

    def _keep_actor(self, placement: Placement) -> None:
        """Replaces it for as long as it has lives."""
        for _ in range(_LIVES):
            with self._lock:
                if self._is_closed:
                    return
                self._actors.append(handle := _ActorHandle(placement, self._settings))
            try:
                self._take_back(handle, self._listen(handle).cause)
            except RayError as error:
                self._take_back(handle, cause_of(error))
                if isinstance(error, ActorUnschedulableError):  # its node has gone
                    return

    def _listen(self, handle: _ActorHandle) -> Broken:
        while True:
            for news in ray.get(handle.actor.collect.remote()):
                match news:
                    case Judged(number, verdict):
                        with self._lock:
                            ticket = handle.take(number)
                        ticket.settle(verdict)
                    case Ready():
                        handle.is_ready = True
                    case Broken():
                        return news
                    case _:
                        self._note(f"node {handle.placement.node.name}: {news}")
            self._hand_out()

    def _hand_out(self) -> None:
        with self._lock:
            if self._is_closed:
                return
            if not (failure := self._failure):
                for handle in self._actors:
                    self._top_up(handle)
                return
            owed = (ticket for handle in self._actors for _, ticket in handle.owed.values())
            stranded = list(itertools.chain(owed, *self._unsent))
        for ticket in stranded:
            ticket.settle(failure)

    def _top_up(self, handle: _ActorHandle) -> None:
        # Shares shrink towards the end, so that the actors finish together.
        even = min(_MOST_GROUPS, len(self._unsent) // self._placements_left)
        share = max(2 * handle.placement.workers, even)
        if handle.is_ready and self._unsent and len(handle.groups) <= share // 2:
            count = min(share - len(handle.groups), len(self._unsent))
            handle.give([self._unsent.popleft() for _ in range(count)], self._numbers)

    def _take_back(self, handle: _ActorHandle, cause: str) -> None:
        with self._lock:
            self._actors.remove(handle)
            if self._is_closed:
                return
            for _, owed in itertools.groupby(handle.owed.values(), key=lambda each: each[0]):
                self._unsent.appendleft([ticket for _, ticket in owed])
        ray.kill(handle.actor)
        name = handle.placement.node.name
        self._note(f"lost an actor on node {name}, with {len(handle.owed)} jobs to redo: {cause}")
        self._hand_out()
