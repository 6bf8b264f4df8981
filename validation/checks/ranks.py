"""Problems on several ranks: on NCCL where each rank can have a GPU, and otherwise on gloo."""

import contextlib
import dataclasses
import os
import secrets
import time
from collections.abc import Sequence

from ..backends.base import DeviceContext
from ..contract import Baseline, Cause, Fact, Problem, Stop, Timing
from ..contract.protocol import MAX_ROUNDS
from ..conventions.base import Subject
from ..conventions.ranks import Call, Collectives, Draw, World
from ..sandbox.channel import fact_in
from ..supervisor.ranks import ReferenceRanks, SolutionRanks
from ..supervisor.session import Session
from ..supervisor.workers import new_exchange
from ..worker.messages import Question
from .base import check
from .readings import Reading, Round, summarise

_SECOND_OPINIONS = ("run_in_fp64", "run_nudged", "record_ties")
_SLOWER = 10  # than the reference, a solution may be on top of the time limit: some problems strain a CPU
_METHOD = "events on the slowest rank, all streams synchronised, cold L2"
# Code that is written for the declared world and shape alone can give these in a smaller one.
_MAY_DEPEND_ON_SIZE = {
    "task_error", "task_constant", "runtime_error", "crash", "wrong_structure", "mismatch", "low_precision",
}  # fmt: skip


@check(Subject.RANKS)
def match_rank_by_rank(session: Session) -> None:
    problem = Problem.of(session.job)
    if session.backend.can_time:
        devices = session.device.host.devices(session.backend)[: problem.world_size]
        for device in devices:  # always in this order, so that two such jobs cannot wait for each other
            session.reservations.enter_context(device.lease.exclusive())
        _run(session, devices, World.declared(problem, Collectives.NCCL), problem.trials)
        return
    declared = World.declared(problem, Collectives.GLOO)
    try:
        _run(session, [session.device], declared.reduced(), problem.trials)
    except Stop as stop:
        if stop.code not in _MAY_DEPEND_ON_SIZE or declared == declared.reduced():
            raise
        _confirm(session, stop.fact, declared, problem.trials)


def _confirm(session: Session, doubt: Fact, declared: World, trials: int) -> None:
    """A failure in the reduced world counts only if the declared one bears it out."""
    session.findings.clear()
    session.checks.clear()
    try:
        _run(session, [session.device], declared, trials)
    except Stop as stop:
        if stop.code in (*_MAY_DEPEND_ON_SIZE, "machine_fault"):
            raise
        session.findings.clear()
        reduced = f"it gave {doubt.code} in a reduced world: {doubt.message}"
        raise Stop("needs_gpu", f"{reduced}. In the declared one: {stop.message}", stop.symptom) from None
    if doubt.cause is Cause.KERNEL:
        session.note(Fact("narrow_coverage", doubt.message))


def _run(session: Session, devices: Sequence[DeviceContext], world: World, trials: int) -> None:
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, exchange := new_exchange())
        references = stack.enter_context(ReferenceRanks(devices, world, session.job, exchange))
        solutions = stack.enter_context(SolutionRanks(devices, world, session.job, exchange))
        comparison = _Comparison(session, world, references, solutions)
        try:
            comparison.check_task()
            if session.job.kernel_code:
                comparison.check_solution(trials)
                session.timing = comparison.measure() if session.backend.can_time else None
        except Stop as stop:
            raise Stop(stop.code, f"{stop.message} (with {world})", stop.symptom) from None
        finally:
            session.sandbox = references.means
    if world.collectives is Collectives.GLOO:
        session.note(Fact("emulated_ranks", f"it ran with {world}"))


class _Comparison:
    """The checks of one job in one world."""

    def __init__(
        self, session: Session, world: World, references: ReferenceRanks, solutions: SolutionRanks
    ) -> None:
        self._session, self._world, self._references, self._solutions = session, world, references, solutions
        self._opinions = list(_SECOND_OPINIONS)
        self._has_fixed_inputs = False

    def check_task(self) -> None:
        self._references.start()
        self._session.checks.add("task")
        self._references.everyone("run", draw=Draw(0), timed=False)
        for rank, difference in enumerate(self._references.everyone("differs_on", draw=Draw(0))):
            if difference:
                raise Stop("task_random", f"two runs of the reference disagree on rank {rank}: {difference}")
        # The plain collectives get the same constants in every trial, which any table of answers would pass.
        self._has_fixed_inputs = not any(self._references.everyone("differs_on", draw=Draw(1)))
        if self._has_fixed_inputs and not any(self._references.everyone("differs_on", draw=Draw(1, True))):
            message = "the reference gives the same output in a new trial and on random floats"
            if not any(
                self._references.everyone("has_integer_inputs")
            ):  # no one can redraw a graph's indices
                raise Stop("task_constant", message)
            self._session.note(Fact("weak_task", message))

    def check_solution(self, trials: int) -> None:
        self._solutions.start()
        self._session.checks |= {"ranks", "integrity"}
        for draw in (*map(Draw, range(trials)), self._unforeseeable()):
            self._compare(draw)

    def measure(self) -> Timing:
        """Reference and solution take turns. A call lasts as long as its slowest rank."""
        case, rounds = Question("", str(self._world), (), False, False, 0), []
        for _ in range(MAX_ROUNDS):
            theirs, ours = self._compare(self._unforeseeable(), timed=True)
            rounds.append(Round(case, slowest(ours), slowest(theirs)))
        self._session.checks.add("timing")
        return dataclasses.replace(summarise(rounds, Baseline.EAGER, queued=False), method=_METHOD)

    def _unforeseeable(self) -> Draw:
        return Draw(secrets.randbits(20), self._has_fixed_inputs)

    def _compare(self, draw: Draw, *, timed: bool = False) -> tuple[list[Call], list[Call]]:
        """The reference's calls and the solution's. Ends the job unless every rank's answer is right."""
        started = time.monotonic()
        theirs = self._references.each(Call, "run", draw=draw, timed=timed)
        self._solutions.extra_seconds = _SLOWER * (time.monotonic() - started)
        ours = self._solutions.each(Call, "run", draw=draw, timed=timed)
        faults = self._faults()
        if any(fault.code in ("mismatch", "low_precision") for fault in faults.values()):
            self._seek_second_opinions(draw)
            faults = self._faults()
        if faults:
            rank, fault = next(iter(faults.items()))
            count = f"{len(faults)} of {self._world.size} ranks wrong"
            raise Stop(
                "timed_mismatch" if timed else fault.code, f"rank {rank}: {fault.message}; {count}; {draw}"
            )
        # What the reference changes on one rank, such as a broadcast's target, may change on any.
        may_change = {name for call in theirs for name in call.changed_inputs}
        for rank, call in enumerate(ours):
            for name in sorted(set(call.changed_inputs) - may_change):
                message = f"rank {rank}: it changed {name:.80}, which the reference leaves alone"
                self._session.note(Fact("input_mutated", message))
        return theirs, ours

    def _faults(self) -> dict[int, Fact]:
        faults = {}
        for rank in range(self._world.size):
            parcel = self._solutions.one(rank, str, "hand_over")
            (report,) = self._references.some(
                [rank], "compare", parcel=parcel, tolerance=self._session.job.tolerance
            )
            if fault := fact_in(report):
                faults[rank] = fault
        return faults

    def _seek_second_opinions(self, draw: Draw) -> None:
        """One that the reference cannot give leaves its ranks out of step, so they start again without it."""
        for opinion in self._opinions:
            try:
                self._references.everyone(opinion)
            except Stop as stop:
                if stop.code == "machine_fault":
                    raise
                self._opinions.remove(opinion)
                self._references.start()
                self._references.everyone("run", draw=draw, timed=False)
                self._seek_second_opinions(draw)
                return


def slowest(calls: list[Call]) -> Reading:
    laps = [call.lap for call in calls if call.lap and call.lap.milliseconds > 0]
    if len(laps) < len(calls):
        raise Stop("impossible_time", "a rank reports that its call took no time")
    return Reading(max(laps, key=lambda lap: lap.milliseconds), outside_ms=0.0)
