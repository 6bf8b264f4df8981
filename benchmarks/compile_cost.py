"""CPU seconds for one extension alone: the split build against torch's own. Needs nvcc, but no GPU.

python -m benchmarks.compile_cost jobs.jsonl --count 20 --beside 2
CXX=g++ python -m benchmarks.compile_cost jobs.jsonl --count 20 --beside 2
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from benchmarks import harness
from validation.backends.base import Host
from validation.compiling.emulator.tools import find_compiler
from validation.compiling.request import BuildRequest
from validation.compiling.split.compiler import SplitCompiler
from validation.compiling.targets.tools import Lack
from validation.contract import Job, Settings, cache_folder
from validation.sandbox import Forkserver, usage
from validation.sandbox.machine import probe

T = TypeVar("T")


def requests_of(jobs: list[Job], arch: str) -> list[tuple[str, BuildRequest]]:
    with Host(Settings(), print) as host:
        return [(job.name, request) for job in jobs for request in harness.extensions(job, arch, host)[:1]]


def with_cpu_seconds(build: Callable[[BuildRequest, list[str]], T], request: BuildRequest) -> tuple[T, float]:
    before = _family_cpu_seconds()
    outcome = build(request, [request.module])
    time.sleep(0.2)  # for the sandbox to collect its processes
    return outcome, _family_cpu_seconds() - before


def on_prepared_headers(
    compiler: SplitCompiler, name: str, request: BuildRequest
) -> tuple[bytes | None, float]:
    """Headers are prepared once for each set of flags. A build that had to do so is made again."""
    folder = cache_folder() / "headers"
    prepared = set(folder.iterdir())
    library, seconds = with_cpu_seconds(compiler.build_split, request)
    if set(folder.iterdir()) == prepared:
        return library, seconds
    print(f"  {name}: {seconds:.1f} s with preparing its headers")
    return with_cpu_seconds(compiler.build_split, request)


def _family_cpu_seconds() -> float:
    """Of this process and every descendant, living or not, and of nobody else on the machine."""
    stats = (Path(f"/proc/{pid}/stat").read_text() for pid in (os.getpid(), *usage.descendants()))
    ticks = sum(int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--beside", type=int, default=2, help="how many torch builds too")
    parser.add_argument("--arch", default="sm_90")
    options = parser.parse_args()
    if isinstance(tools := find_compiler(), Lack):
        sys.exit(tools.reason)
    requests = requests_of(harness.chosen_jobs(options), options.arch)
    with harness.cold_cache(), Forkserver(["benchmarks.unreaped", "torch.utils.cpp_extension"]) as server:
        compiler = SplitCompiler(server, machine := probe(server), options.arch, tools)
        print(f"torch {machine.torch}, {machine.compiler}, {tools.version}, {options.arch}")
        built = [(*each, *on_prepared_headers(compiler, *each)) for each in requests]
        split = [(name, request, seconds) for name, request, library, seconds in built if library]
        costs = [seconds for *_, seconds in split]
        print(f"{len(split)} of {len(requests)} are split")
        print(f"median {statistics.median(costs):.1f} s, most {max(costs):.1f} s")
        for name, request, ours in split[: options.beside]:
            outcome, theirs = with_cpu_seconds(compiler.build, request)
            failure = "" if isinstance(outcome, bytes) else f"; DIFFERENT: {outcome.message}"
            print(f"  {name}: {ours:.1f} s against torch's {theirs:.1f} s, 1/{theirs / ours:.1f}{failure}")


if __name__ == "__main__":
    main()
