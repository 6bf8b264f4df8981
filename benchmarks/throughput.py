"""Kernels an hour with a cold cache, start-up included, beside the stock loop. Needs a GPU.

python -m benchmarks.throughput triton --count 256 --sample 4
python -m benchmarks.throughput cpp --count 256 --sample 4
"""

import statistics
import sys
from pathlib import Path

from benchmarks import harness
from benchmarks.stack_profile import profiled
from benchmarks.stock import StockLoop, sample_of
from benchmarks.workload.cpp_kernels import cpp_cases
from benchmarks.workload.tasks import Case
from benchmarks.workload.triton_kernels import triton_cases
from validation.contract import Convention, Device, Environment, Platform, Settings, core_count

_WORKLOADS = {"triton": triton_cases, "cpp": cpp_cases}
_ROWS = {Device.GPU: 1024, Device.CPU: 8}  # the interpreter runs one block at a time


def stock_seconds(sample: list[Case], environment: Environment) -> float:
    """For each kernel, granting the loop builds on every core that overlap perfectly with the GPU's work."""
    with harness.scratch() as folder:
        loop, building = StockLoop(folder, environment.arch), 0.0
        if jobs := [case.job for case in sample if case.job.convention is Convention.EXTENSION]:
            building = statistics.median(step.seconds for step in loop.build(jobs, core_count()))
            print(f"  a build takes {building:.1f} s, and {core_count()} can run at once")
        turns = []
        for case in sample:
            step = loop.evaluate(case.job, on_gpu=environment.platform is Platform.GPU)
            if not step.succeeded:
                sys.exit(f"the stock loop failed on {case.job.name}: {step.output[-1500:]}")
            print(f"  {case.job.name}: {step.seconds:.1f} s, {step.output.splitlines()[-1]}")
            turns.append(step.seconds)
    return max(building / core_count(), statistics.median(turns))


def main() -> int:
    parser = harness.parser(__doc__, count=256)
    parser.add_argument("workload", choices=_WORKLOADS)
    parser.add_argument("--sample", type=int, default=4, help="kernels for the stock loop; 0 skips it")
    parser.add_argument("--workers", type=harness.positive, help="rows in flight")
    parser.add_argument("--device", type=Device, choices=_ROWS, default=Device.GPU, help="cpu is a rehearsal")
    parser.add_argument("--evidence", type=Path, help="a new folder to keep the verdicts in")
    options = parser.parse_args()
    if options.evidence and any(options.evidence.glob("*")):
        parser.error(f"{options.evidence} is not empty, and verdicts that are reused take no time")
    cases = _WORKLOADS[options.workload](options.count, options.variants, _ROWS[options.device])

    print(f"{len(cases)} {options.workload} kernels, {options.variants} for each task, {core_count()} cores")
    with profiled() as profile:
        verdicts = harness.judge_all(
            cases, Settings(options.device, workers=options.workers), options.evidence
        )
    ours, environment = profile.seconds / len(cases), verdicts[0].environment
    print(
        f"kernel-release: {3600 / ours:.0f} an hour on {environment.device} ({profile.seconds:.1f} s in all)"
    )
    profile.show(len(cases))
    if options.sample:
        stock = stock_seconds(sample_of(cases, options.sample), environment)
        print(f"stock: {3600 / stock:.0f} an hour\n{stock / ours:.1f} times the kernels an hour")
    return int(not all(case.is_expected(v.status()) for case, v in zip(cases, verdicts, strict=True)))


if __name__ == "__main__":
    sys.exit(main())
