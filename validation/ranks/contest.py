"""The checks of one job in one world."""

import contextlib
import os
import secrets
import time
from typing import Self

from ..contract import Fact, Job, Stop, from_json
from ..messages import EXCHANGE_BYTES
from .group import References, Solutions, Venue
from .problem import Call, Draw

_SECOND_OPINIONS = ("run_in_fp64", "run_nudged", "record_ties")
_SLOWER = 10  # than the reference, a solution may be on top of the time limit: some problems strain a CPU


class Contest:
    def __init__(self, venue: Venue, job: Job) -> None:
        self._job, self.world = job, venue.world
        self._stack = contextlib.ExitStack()
        exchange = os.memfd_create("exchange")
        self._stack.callback(os.close, exchange)
        os.ftruncate(exchange, EXCHANGE_BYTES)
        self.references = self._stack.enter_context(References(venue, job, exchange))
        self._solutions = self._stack.enter_context(Solutions(venue, job, exchange))
        self._opinions = list(_SECOND_OPINIONS)
        self._has_fixed_inputs = False
        self.checks: set[str] = set()
        self.findings: dict[str, Fact] = {}  # those that let the judging go on

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def check_task(self) -> None:
        self.references.start()
        self.checks.add("task")
        self.references.everyone("run", draw=Draw(0), timed=False)
        for rank, difference in enumerate(self.references.everyone("differs_on", draw=Draw(0))):
            if difference:
                raise Stop("task_random", f"two runs of the reference disagree on rank {rank}: {difference}")
        # The plain collectives get the same constants in every trial, which any table of answers would pass.
        self._has_fixed_inputs = not any(self.references.everyone("differs_on", draw=Draw(1)))
        if self._has_fixed_inputs and not any(self.references.everyone("differs_on", draw=Draw(1, True))):
            message = "the reference gives the same output in a new trial and on random floats"
            if not any(self.references.everyone("has_integer_inputs")):  # no one can redraw a graph's indices
                raise Stop("task_constant", message)
            self.findings["weak_task"] = Fact("weak_task", message)

    def check_solution(self, trials: int) -> None:
        self._solutions.start()
        self.checks |= {"ranks", "integrity"}
        for draw in (*map(Draw, range(trials)), self.unforeseeable()):
            self.play(draw)

    def unforeseeable(self) -> Draw:
        return Draw(secrets.randbits(20), self._has_fixed_inputs)

    def play(self, draw: Draw, *, timed: bool = False) -> tuple[list[Call], list[Call]]:
        """The reference's calls and the solution's. Ends the job unless every rank's answer is right."""
        started = time.monotonic()
        theirs = self.references.each(Call, "run", draw=draw, timed=timed)
        self._solutions.extra_seconds = _SLOWER * (time.monotonic() - started)
        ours = self._solutions.each(Call, "run", draw=draw, timed=timed)
        faults = self._faults()
        if any(fault.code in ("mismatch", "low_precision") for fault in faults.values()):
            self._seek_second_opinions(draw)
            faults = self._faults()
        if faults:
            (rank, fault), count = (
                next(iter(faults.items())),
                f"{len(faults)} of {self.world.size} ranks wrong",
            )
            raise Stop(
                "timed_mismatch" if timed else fault.code, f"rank {rank}: {fault.message}; {count}; {draw}"
            )
        # What the reference changes on one rank, such as a broadcast's target, may change on any.
        may_change = {name for call in theirs for name in call.changed_inputs}
        for rank, call in enumerate(ours):
            for name in sorted(set(call.changed_inputs) - may_change):
                message = f"rank {rank}: it changed {name:.80}, which the reference leaves alone"
                self.findings.setdefault("input_mutated", Fact("input_mutated", message))
        return theirs, ours

    def _faults(self) -> dict[int, Fact]:
        faults = {}
        for rank in range(self.world.size):
            parcel = self._solutions.one(rank, str, "hand_over")
            (fault,) = self.references.some([rank], "compare", parcel=parcel, tolerance=self._job.tolerance)
            if fault:
                faults[rank] = from_json(Fact, fault)
        return faults

    def _seek_second_opinions(self, draw: Draw) -> None:
        """One that the reference cannot give leaves its ranks out of step, so they start again without it."""
        for opinion in self._opinions:
            try:
                self.references.everyone(opinion)
            except Stop as stop:
                if stop.fact.code == "machine_fault":
                    raise
                self._opinions.remove(opinion)
                self.references.start()
                self.references.everyone("run", draw=draw, timed=False)
                self._seek_second_opinions(draw)
                return
