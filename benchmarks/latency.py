"""Seconds from submission to verdict on a warm judge, one row at a time. Needs a GPU.

python -m benchmarks.latency jobs.jsonl --count 20 --kernelbench KernelBench
"""

import dataclasses
import statistics
import time
from pathlib import Path

from benchmarks import harness, kernelbench
from benchmarks.stack_profile import profiled
from validation.contract import Device, Settings
from validation.service import Service


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument(
        "--kernelbench", type=Path, help="a checkout, whose evaluator gets as long as we took"
    )
    options = parser.parse_args()
    jobs, started, waits = harness.chosen_jobs(options), time.monotonic(), []
    with Service(Settings(Device.GPU, warm_references=8)) as service, profiled(len(jobs)):
        service.submit(dataclasses.replace(jobs[0], reference_code="", kernel_code="")).result()
        print(f"start-up: {time.monotonic() - started:.1f} s")
        for job in jobs:
            started = time.monotonic()
            verdict = service.submit(job).result()
            waits.append(time.monotonic() - started)
            case = f" on {verdict.timing.case}" if verdict.timing else ""
            print(f"  {job.name}: {waits[-1]:.1f} s, {harness.outcome(verdict)}{case}")
    print(f"median {statistics.median(waits):.1f} s, longest {max(waits):.1f} s")
    for job, seconds in zip(jobs, waits, strict=True) if options.kernelbench else ():
        theirs = kernelbench.evaluate(job, options.kernelbench, seconds, forked=True)
        answer = "an answer" if theirs.inner_seconds else "no answer"
        print(f"  {job.name}: KernelBench has {answer} after {theirs.seconds:.1f} s")


if __name__ == "__main__":
    main()
