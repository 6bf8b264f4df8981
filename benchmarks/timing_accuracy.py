"""How well the timer measures what is known in advance. Needs a GPU.

Every kernel in a job file is timed against itself (1.0 is right), and some are made to do their
work twice (0.5 is right).

    release validate v0.2 --write-jobs jobs.jsonl
    python benchmarks/timing_accuracy.py jobs.jsonl
"""

import argparse
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from validation.__main__ import read_jobs
from validation.contract import Baseline, Device, EvidenceStore, Job, Settings, Timing
from validation.runner import run

SHORTEST_MS = 0.020
BAND = 0.02

TWICE = """

class ModelNew(ModelNew):
    def forward(self, *inputs):
        super().forward(*inputs)
        return super().forward(*inputs)
"""
# The second pass of a short kernel finds its inputs in L2, so it is no second helping of the same work.
SHORTEST_DOUBLED_MS = 0.050


def timings(jobs: list[Job]) -> dict[str, Timing]:
    with tempfile.TemporaryDirectory() as folder, EvidenceStore(folder) as store:
        run(jobs, store, Settings(Device.GPU))
        verdicts = [verdict for job in jobs for verdict in store.verdicts(job.key)]
    return {
        verdict.name: verdict.timing
        for verdict in verdicts
        if verdict.timing and verdict.timing.baseline is Baseline.KERNEL
    }


def show(title: str, results: dict[str, Timing]) -> None:
    print(f"\n{title}")
    for name, timing in sorted(results.items(), key=lambda item: item[1].baseline_ms):
        interval = "[{:.3f}, {:.3f}]".format(*timing.interval)
        print(f"  {name:36.36} {timing.baseline_ms * 1e3:9.1f} µs  {timing.speedup:.3f} {interval}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("jobs", type=Path)
    jobs = [replace(job, baseline_code=job.kernel_code) for job in read_jobs(parser.parse_args().jobs)]

    same = {name: timing for name, timing in timings(jobs).items() if timing.baseline_ms >= SHORTEST_MS}
    show("Against itself", same)
    close = sum(abs(timing.speedup - 1) <= BAND for timing in same.values())
    covered = sum(timing.interval[0] <= 1 <= timing.interval[1] for timing in same.values())
    print(f"{close} of {len(same)} are within {BAND:.0%} of 1.0; {covered} intervals hold 1.0")

    long_enough = {name for name, timing in same.items() if timing.baseline_ms >= SHORTEST_DOUBLED_MS}
    python = [job for job in jobs if job.name in long_enough and "class ModelNew" in job.kernel_code]
    doubled = timings([replace(job, kernel_code=job.kernel_code + TWICE) for job in python])
    show("Doing its work twice", doubled)
    print(f"median {statistics.median(timing.speedup for timing in doubled.values()):.3f}")


if __name__ == "__main__":
    main()
