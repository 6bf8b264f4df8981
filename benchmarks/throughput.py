"""Rows an hour with a cold cache, start-up included, beside KernelBench's evaluator. Needs a GPU.

python -m benchmarks.throughput jobs.jsonl --language triton --kernelbench KernelBench
"""

import logging
import statistics
from pathlib import Path

from benchmarks import harness, kernelbench
from benchmarks.stack_profile import profiled
from validation.contract import Device, Job, Settings, core_count

_EVALUATOR_SECONDS = 180.0  # as in its scripts


def compare(jobs: list[Job], checkout: Path, our_seconds: float) -> None:
    """Its rate on the same rows, and at its median turn, which leaves out the slow rows that ours has in."""
    turns = []
    for job in jobs:
        turns.append(turn := kernelbench.evaluate(job, checkout, _EVALUATOR_SECONDS))
        inner = f"{turn.inner_seconds:.1f} s in the evaluator" if turn.inner_seconds else "no answer"
        print(f"  {job.name}: {turn.seconds:.1f} s, {inner}{', timed' if turn.speedup else ''}")
    for processes, times in (
        ("with", [turn.seconds for turn in turns]),
        ("without", [turn.inner_seconds or turn.seconds for turn in turns]),
    ):
        mean, median = statistics.mean(times), statistics.median(times)
        print(
            f"KernelBench, {processes} starting a process for each: {3600 / mean:.0f} an hour. "
            f"Ours is {mean / our_seconds:.1f} times that, or {median / our_seconds:.1f} by its median"
        )


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--kernelbench", type=Path, help="a checkout, whose requirements are installed")
    parser.add_argument("--beside", type=harness.positive, help="give its evaluator only so many rows")
    parser.add_argument("--workers", type=harness.positive, help="rows in flight")
    parser.add_argument("--evidence", type=Path, help="a new folder to keep the verdicts in")
    options = parser.parse_args()
    if options.evidence and any(options.evidence.glob("*")):
        parser.error(f"{options.evidence} is not empty, and verdicts that are reused take no time")
    jobs = harness.chosen_jobs(options)
    logging.basicConfig(format="  %(message)s")
    logging.getLogger("validation.executors.scheduler").setLevel(logging.DEBUG)  # which rows run twice

    print(f"{len(jobs)} rows of {len({job.task_key for job in jobs})} tasks, {core_count()} cores")
    with profiled(len(jobs)) as profile:
        verdicts = harness.judge_all(jobs, Settings(Device.GPU, workers=options.workers), options.evidence)
    seconds, device = profile.seconds / len(jobs), verdicts[0].environment.device
    print(f"kernel-release: {3600 / seconds:.0f} an hour on {device} ({profile.seconds:.1f} s in all)")
    if options.kernelbench:
        compare(jobs[: options.beside], options.kernelbench, seconds)


if __name__ == "__main__":
    main()
