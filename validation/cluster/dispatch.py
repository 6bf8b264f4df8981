"""Hands groups of jobs to slots no faster than they finish them, and takes back those of a lost slot."""

import contextlib
import itertools
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ray
from ray.exceptions import ActorUnschedulableError, RayError

from ..contract import Job, Settings, SetupError, Verdict
from .nodes import cause_of, pinned_to
from .slots import Broken, News, Post, Ready, Slot

_MOST_GROUPS = 256  # with one slot: enough for full batches
_LIVES = 3  # of a slot, so that one which always breaks cannot keep a run going for ever
_CLOSE_SECONDS = 60.0


class _Handle:
    """The driver's side of one slot."""

    def __init__(self, post: Post, settings: Settings, lives: int = _LIVES) -> None:
        self.post, self.lives, self.is_ready = post, lives, False
        self.owed: dict[str, tuple[int, Job]] = {}  # by job key, with the number of its group
        self.groups: Counter[int] = Counter()  # how many jobs each still owes
        # It reserves no CPU: as on a lone machine, compilers may use every core.
        place = {"num_cpus": 0, "num_gpus": int(post.on_gpu), "scheduling_strategy": pinned_to(post.node.id)}
        actor_class: Any = ray.remote(Slot)
        self.actor = actor_class.options(max_concurrency=2, **place).remote(post, settings)

    def settle(self, key: str) -> None:
        group, _ = self.owed.pop(key)
        self.groups[group] -= 1
        if not self.groups[group]:
            del self.groups[group]


class Dispatch:
    """A job is with one slot at a time and a lost slot is never heard again, so each gets one verdict."""

    def __init__(
        self, settings: Settings, record: Callable[[Verdict], None], note: Callable[[str], None]
    ) -> None:
        self._settings, self._record, self._note = settings, record, note
        self._listening: dict[Any, _Handle] = {}
        self._unsent: deque[list[Job]] = deque()
        self._numbers = itertools.count()

    def run(self, posts: Sequence[Post], groups: Iterator[list[Job]]) -> None:
        try:
            for post in posts:
                self._listen(_Handle(post, self._settings))
            while self._hand_out(groups):
                if not self._listening:
                    raise SetupError("--ray: no slot is left; finished verdicts are kept, and a run resumes")
                (answer,), _ = ray.wait(list(self._listening))
                self._hear(answer)
        except KeyboardInterrupt:
            self._keep_arrived()
            raise
        finally:
            self._close()

    def _listen(self, slot: _Handle) -> None:
        self._listening[slot.actor.collect.remote()] = slot

    def _hand_out(self, groups: Iterator[list[Job]]) -> bool:
        """Whether any job is still without its verdict."""
        slots = self._listening.values()
        for slot in slots:
            self._unsent += itertools.islice(groups, max(0, _MOST_GROUPS * len(slots) - len(self._unsent)))
            # Shares shrink towards the end, so that the slots finish together.
            share = max(2 * slot.post.workers, len(self._unsent) // len(slots))
            if slot.is_ready and self._unsent and len(slot.groups) <= share // 2:
                count = min(share - len(slot.groups), len(self._unsent))
                self._give(slot, [self._unsent.popleft() for _ in range(count)])
        self._unsent += itertools.islice(groups, int(not self._unsent))
        return bool(self._unsent) or any(slot.owed for slot in slots)

    def _give(self, slot: _Handle, groups: list[list[Job]]) -> None:
        for jobs, number in zip(groups, self._numbers, strict=False):
            slot.groups[number] = len(jobs)
            slot.owed.update((job.key, (number, job)) for job in jobs)
        slot.actor.offer.remote(groups)

    def _hear(self, answer: Any) -> None:
        slot = self._listening[answer]
        try:
            news: list[News] = ray.get(answer)
        except RayError as error:
            news = [Broken(cause_of(error))]
            if isinstance(error, ActorUnschedulableError):  # its node has gone
                slot.lives = 1
        for item in news:
            match item:
                case Verdict():
                    self._record(item)
                    slot.settle(item.job)
                case Ready():
                    slot.is_ready = True
                case Broken(cause):
                    self._replace(self._listening.pop(answer), cause)
                    return
                case _:
                    self._note(f"node {slot.post.node.name}: {item}")
        self._listen(slot)
        del self._listening[answer]

    def _replace(self, slot: _Handle, cause: str) -> None:
        ray.kill(slot.actor)
        self._note(f"lost a slot on node {slot.post.node.name}, with {len(slot.owed)} jobs to redo: {cause}")
        for _, owed in itertools.groupby(slot.owed.values(), key=lambda each: each[0]):
            self._unsent.appendleft([job for _, job in owed])
        if slot.lives > 1:
            self._listen(_Handle(slot.post, self._settings, slot.lives - 1))

    def _keep_arrived(self) -> None:
        for answer, slot in self._listening.items():
            with contextlib.suppress(RayError):
                for item in ray.get(answer, timeout=0):
                    if isinstance(item, Verdict) and item.job in slot.owed:
                        self._record(item)
                        slot.settle(item.job)

    def _close(self) -> None:
        slots = self._listening.values()
        with contextlib.suppress(RayError):
            if closing := [slot.actor.close.remote() for slot in slots if slot.is_ready]:
                ray.wait(closing, num_returns=len(closing), timeout=_CLOSE_SECONDS)
            for slot in slots:
                ray.kill(slot.actor)
