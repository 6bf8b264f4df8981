"""Chooses where a job's ranks run, and writes the verdict."""

import contextlib
import dataclasses
import threading
from collections.abc import Sequence

from ..contract import (
    CHECKS,
    RULES,
    Cause,
    Environment,
    Fact,
    Job,
    Platform,
    Problem,
    Stage,
    Stop,
    Verdict,
    timestamp,
)
from ..judge.bench import Bench
from ..judge.procedure import stopped
from ..sandbox import ChildFailure
from ..workshop import Workshop
from . import timing
from .contest import Contest
from .group import Venue
from .problem import Backend, World

# Code that is written for the declared world and shape alone can give these in a smaller one.
_MAY_DEPEND_ON_SIZE = {
    "task_error", "task_constant", "runtime_error", "crash", "wrong_structure", "mismatch", "low_precision",
}  # fmt: skip
_starting = threading.Lock()


def judge_ranks(workshop: Workshop, job: Job) -> Verdict:
    benches = workshop.benches
    try:
        problem = Problem.of(job)
    except Stop as stop:
        return stopped(benches[0], job, stop.fact.code, stop.fact.message)
    if benches[0].on_gpu and len(benches) >= problem.world_size:
        return _on_nccl(benches[: problem.world_size], job, problem)
    return _on_gloo(workshop, job, problem)


def environment_for(job: Job, usual: Environment, gpus: int) -> Environment:
    """The one that its verdict will carry, on a machine with this many GPUs to give it."""
    try:
        return usual if gpus >= Problem.of(job).world_size else _on_cpu(usual)
    except Stop:
        return usual


def _on_cpu(usual: Environment) -> Environment:
    return Environment(Platform.CPU, "cpu", None, usual.torch, usual.triton, None)


def _on_nccl(benches: Sequence[Bench], job: Job, problem: Problem) -> Verdict:
    first = benches[0]
    variables = {name: ",".join(bench.variables[name] for bench in benches) for name in first.variables}
    with contextlib.ExitStack() as leases:
        for bench in benches:  # always in this order, so that two such jobs cannot wait for each other
            leases.enter_context(bench.lease.exclusive())
        venue = Venue(first.server, World.declared(problem, Backend.NCCL), first.settings, variables)
        return _attempt(venue, first.environment, job, problem.trials)


def _on_gloo(workshop: Workshop, job: Job, problem: Problem) -> Verdict:
    bench = workshop.benches[0]
    cpu = _on_cpu(bench.environment)
    with _starting:
        server = workshop.server(interpret=True)

    def attempt(world: World) -> Verdict:
        return _attempt(Venue(server, world, bench.settings, {}), cpu, job, problem.trials)

    declared = World.declared(problem, Backend.GLOO)
    small = attempt(declared.reduced())
    doubt = next((fact for fact in small.findings if fact.code in _MAY_DEPEND_ON_SIZE), None)
    return _settle(doubt, attempt(declared)) if doubt and declared != declared.reduced() else small


def _settle(doubt: Fact, full: Verdict) -> Verdict:
    """A failure in the reduced world counts only if the declared one bears it out."""
    last = full.findings[-1]
    if full.stage is Stage.CHECKED and RULES[doubt.code].cause is Cause.KERNEL:
        return dataclasses.replace(full, findings=(*full.findings, Fact("narrow_coverage", doubt.message)))
    if full.stage is Stage.CHECKED or last.code in (*_MAY_DEPEND_ON_SIZE, "machine_fault"):
        return full
    message = f"it gave {doubt.code} in a reduced world: {doubt.message}. In the declared one: {last.message}"
    return dataclasses.replace(full, findings=(Fact("needs_gpu", message),))


def _attempt(venue: Venue, environment: Environment, job: Job, trials: int) -> Verdict:
    world, stage, measured = venue.world, Stage.NONE, None
    with Contest(venue, job) as contest:
        try:
            contest.check_task()
            if job.kernel_code:
                contest.check_solution(trials)
                measured = timing.measure(contest) if world.backend is Backend.NCCL else None
            stage = Stage.TIMED if measured else Stage.CHECKED
            ending = [Fact("emulated_ranks", f"it ran with {world}")] if world.backend is Backend.GLOO else []
        except Stop as stop:
            ending = [Fact(stop.fact.code, f"{stop.fact.message} (with {world})")]
        except (ChildFailure, OSError) as failure:
            ending = [Fact("machine_fault", str(failure))]
    return Verdict(
        job=job.key,
        name=job.name,
        environment=environment,
        finished=timestamp(),
        stage=stage,
        findings=(*contest.findings.values(), *ending),
        checks=tuple(check for check in CHECKS if check in contest.checks),
        timing=measured,
        sandbox=contest.references.means,
    )
