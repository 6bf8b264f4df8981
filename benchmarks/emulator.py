"""What the CPU makes of other people's C++ kernels, and the seconds that each takes on one core, built.

release validate RECIPE --write-jobs jobs.jsonl
python -m benchmarks.emulator jobs.jsonl --shard 0/2
"""

import argparse
import dataclasses
import os
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks import harness
from validation.__main__ import read_jobs
from validation.contract import Device, Job, Settings, Shard, Status, Verdict, cache_folder
from validation.service import Service


def measured(service: Service, job: Job) -> tuple[Verdict, float]:
    started = time.monotonic()
    return service.submit(job).result(), time.monotonic() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("jobs", type=Path, nargs="+")
    parser.add_argument("--shard", type=Shard.parse, default=Shard(0, 1), metavar="I/N")
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cores[options.shard.index % len(cores)]})  # so CPU time is at most wall time
    headers = cache_folder() / "emulator"
    headers.mkdir(parents=True, exist_ok=True)
    with harness.cold_cache(), Service(Settings(Device.CPU, workers=1)) as service:
        cache_folder().mkdir()
        (cache_folder() / "emulator").symlink_to(headers)  # no library is cached, but the headers are
        for path in options.jobs:
            jobs = list(read_jobs(path))[options.shard.index :: options.shard.count]
            service.submit(dataclasses.replace(jobs[0], kernel_code="// warms up")).result()
            statuses, costs = Counter[Status](), []
            for job in jobs:
                verdict, seconds = measured(service, job)
                statuses[verdict.status()] += 1
                costs.append(seconds)
                print(
                    f"{seconds:6.1f} s  {verdict.status():9}  {job.name}  {verdict.smaller or ''}", flush=True
                )
                for fact in verdict.findings if verdict.status() is not Status.EMULATED else ():
                    print(f"          {fact.code}: {fact.message:.400}", flush=True)
            counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
            print(f"{path}: {counts}; seconds: median {statistics.median(costs):.1f}, most {max(costs):.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
