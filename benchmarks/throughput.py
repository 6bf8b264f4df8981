"""Rows an hour with a cold cache, start-up included, beside KernelBench's evaluator. Needs a GPU.

python -m benchmarks.throughput jobs.jsonl --language triton --kernelbench KernelBench --beside 30
"""

import logging
import statistics
from pathlib import Path

from benchmarks import harness, kernelbench
from benchmarks.stack_profile import profiled
from validation.contract import Device, Job, Settings, core_count

_EVALUATOR_SECONDS = 300.0


def compare(jobs: list[Job], checkout: Path, our_seconds: float) -> None:
    """The evaluator's rate comes from its median turn, which leaves out its stalls. Ours has them in."""
    turns = []
    for job in jobs:
        turns.append(kernelbench.evaluate(job, checkout, _EVALUATOR_SECONDS))
        print(f"  {job.name}: {turns[-1].seconds:.1f} s")
    whole = statistics.median(turn.seconds for turn in turns)
    inner = statistics.median(turn.inner_seconds or turn.seconds for turn in turns)
    print(
        f"KernelBench: {3600 / whole:.0f} an hour, or {3600 / inner:.0f} without starting a process for each"
    )
    print(f"{whole / our_seconds:.1f} times its rate, or {inner / our_seconds:.1f}")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--kernelbench", type=Path, help="a checkout, whose requirements are installed")
    parser.add_argument("--beside", type=harness.positive, default=30, help="timed rows for its evaluator")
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
        timed = [job for job, verdict in zip(jobs, verdicts, strict=True) if verdict.timing]
        compare(timed[: options.beside], options.kernelbench, seconds)


if __name__ == "__main__":
    main()
