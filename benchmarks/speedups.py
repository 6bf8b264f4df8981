"""Our speedups beside those of KernelBench's evaluator. Needs a GPU.

python -m benchmarks.speedups jobs.jsonl KernelBench --long 40 --short 15

On a short call that evaluator times the host, as far as it lags behind the 80 µs that its flush of L2 takes.
So rows are reported in two classes, by our own timing.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import harness, kernelbench, stock_builds
from validation.contract import Device, Job, Settings, Timing

_CLOSE = 0.15
_LONG_MS = 0.1
_LONGEST_MS = 30.0  # that evaluator makes over a hundred calls
_EVALUATOR_SECONDS = 300.0


def is_long(timing: Timing) -> bool:
    return min(timing.kernel_ms, timing.baseline_ms) >= _LONG_MS and not timing.launch_bound


def compare(
    title: str,
    rows: Iterable[tuple[Job, Timing]],
    evaluate: Callable[[Job], kernelbench.Evaluation],
    count: int,
) -> None:
    """Leaves out the rows that the evaluator does not time."""
    evaluated = ((*row, evaluate(row[0])) for row in rows)
    timed = ((*each, speedup) for each in evaluated if (speedup := each[2].speedup))
    ratios = []
    for job, ours, theirs, speedup in itertools.islice(timed, count):
        ratios.append(ours.speedup / speedup)
        print(
            f"  {job.name}: {ratios[-1]:.2f}; theirs {theirs.baseline_ms}/{theirs.kernel_ms} = {speedup:.3g},"
            f" ours {ours.baseline_ms}/{ours.kernel_ms} = {ours.speedup:.3g}, wall {ours.wall_speedup}"
        )
    close = sum(abs(ratio - 1) <= _CLOSE for ratio in ratios)
    print(f"{title}: {close} of {len(ratios)} speedups are within {_CLOSE:.0%} of the evaluator's")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("kernelbench", type=Path, help="a checkout, whose requirements are installed")
    parser.add_argument("--long", type=int, default=40, help="how many rows with long calls")
    parser.add_argument("--short", type=int, default=15, help="how many of the others")
    parser.add_argument("--evidence", type=Path, help="to reuse, as from `throughput --evidence`")
    parser.add_argument("--built", type=Path, help="take only the rows in this folder from `stock_builds`")
    options = parser.parse_args()
    jobs = stock_builds.jobs_in(options.built, harness.chosen_jobs(options))
    with stock_builds.given_to_the_judge(options.built) if options.built else contextlib.nullcontext():
        verdicts = harness.judge_all(jobs, Settings(Device.GPU), options.evidence)
    rows = [(job, verdict.timing) for job, verdict in zip(jobs, verdicts, strict=True) if verdict.timing]
    rows = [row for row in rows if row[1].kernel_ms <= _LONGEST_MS]
    long = [row for row in rows if is_long(row[1])]
    print(f"{len(long)} of {len(rows)} timed rows take {_LONG_MS} ms on both sides, and are not launch-bound")
    evaluate = functools.partial(
        kernelbench.evaluate,
        checkout=options.kernelbench,
        limit=_EVALUATOR_SECONDS,
        forked=True,
        built=options.built,
    )
    compare("Long calls", long, evaluate, options.long)
    compare("Short calls", (row for row in rows if row not in long), evaluate, options.short)


if __name__ == "__main__":
    main()
