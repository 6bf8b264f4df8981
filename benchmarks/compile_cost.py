"""CPU seconds per compiled C++ kernel with a cold cache, against torch's own build. Needs nvcc, but no GPU.

python -m benchmarks.compile_cost --count 64 --sample 4
"""

import os
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks import harness
from benchmarks.stock import StockLoop, sample_of
from benchmarks.workload.cpp_kernels import cpp_cases
from benchmarks.workload.tasks import Case
from validation.compiling.builder import Builder
from validation.compiling.compiler import Compiler
from validation.compiling.request import Build
from validation.contract import core_count
from validation.conventions.extension import extension_request
from validation.sandbox import Forkserver, usage
from validation.sandbox.machine import probe


def family_cpu_seconds() -> float:
    """Of this process and every descendant, living or not, and of nobody else on the machine."""
    stats = (Path(f"/proc/{pid}/stat").read_text() for pid in (os.getpid(), *usage.descendants()))
    ticks = sum(int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def build_all(cases: list[Case], arch: str, slots: int) -> tuple[list[Build], float]:
    """With the CPU seconds that it took, start-up included."""
    requests = [extension_request(case.job) for case in cases]
    before = family_cpu_seconds()
    with harness.cold_cache(), Forkserver(["benchmarks.unreaped"]) as server:
        machine = probe(server)
        print(f"torch {machine.torch}, {machine.compiler}, {arch}, {slots} at a time")
        with Builder(Compiler(server, machine, arch), slots) as builder:
            builds = [future.result() for future in builder.submit(requests)]
        time.sleep(1)  # for the last sandbox to collect its processes
        return builds, family_cpu_seconds() - before


def main() -> int:
    parser = harness.parser(__doc__, count=64)
    parser.add_argument("--sample", type=int, default=4, help="kernels for the stock build")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--slots", type=int, default=core_count(), help="builds at a time")
    options = parser.parse_args()
    cases = cpp_cases(options.count, options.variants)

    builds, seconds = build_all(cases, options.arch, options.slots)
    compiled = {case: build.error is None for case, build in zip(cases, builds, strict=True)}
    batches = Counter(build.batch for build in builds)
    alone = batches.pop(None, 0)
    print(f"{len(cases)} kernels: batches of {sorted(batches.values())}, and {alone} alone")
    for case, build in zip(cases, builds, strict=True):
        if compiled[case] != case.compiles:
            print(f"UNEXPECTED {case.job.name}: {build.error or 'it compiled'}")
    ours = seconds / max(1, sum(compiled.values()))
    print(
        f"kernel-release: {seconds:.0f} CPU s, {ours:.2f} for each of {sum(compiled.values())} that compiled"
    )
    as_written = all(compiled[case] == case.compiles for case in cases)
    if not options.sample:
        return int(not as_written)

    sample = sample_of(cases, options.sample)
    compared = sample + [case for case in cases if not compiled[case] and case not in sample]
    with harness.scratch() as folder:
        steps = StockLoop(folder, options.arch).build([case.job for case in compared], options.slots)
    costs = [step.cpu_seconds for step in steps[: len(sample)]]
    stock = statistics.mean(costs)
    print(f"stock: {stock:.1f} CPU s each ({min(costs):.1f} to {max(costs):.1f}), on {len(sample)} of them")
    print(f"{stock / ours:.1f} times fewer CPU seconds per compiled kernel")
    differing = [(c, step) for c, step in zip(compared, steps, strict=True) if step.succeeded != compiled[c]]
    for case, step in differing:
        print(f"DIFFERENT {case.job.name}: {step.output[-1000:] or 'the stock build compiled it'}")
    print(
        f"outcomes agree on {len(compared) - len(differing)} of {len(compared)}: the sample and each failure"
    )
    return int(bool(differing) or not as_written)


if __name__ == "__main__":
    sys.exit(main())
