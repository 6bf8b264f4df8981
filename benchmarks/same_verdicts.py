"""Judges every C++ kernel twice, from batches and from builds of its own, and compares. Needs a GPU.

python -m benchmarks.same_verdicts --count 64
"""

import os
import sys
from pathlib import Path
from unittest import mock

from benchmarks import harness
from benchmarks.workload.cpp_kernels import cpp_cases
from validation.contract import Device, Settings, Verdict


def outcome(verdict: Verdict) -> str:
    return " ".join([verdict.status(), *sorted(fact.code for fact in verdict.findings)])


def main() -> int:
    parser = harness.parser(__doc__, count=64)
    parser.add_argument("--batched", type=Path, help="reuse the verdicts of `throughput cpp --evidence`")
    options = parser.parse_args()
    cases, settings = cpp_cases(options.count, options.variants), Settings(Device.GPU)

    print("Through batches")
    with mock.patch.dict(os.environ, KERNEL_RELEASE_BUILD_ALONE=""):
        batched = harness.judge_all(cases, settings, options.batched)
    print("Each built alone")
    with mock.patch.dict(os.environ, KERNEL_RELEASE_BUILD_ALONE="1"):
        alone = harness.judge_all(cases, settings)
    if any(verdict.batch for verdict in alone) or not any(verdict.batch for verdict in batched):
        sys.exit("nothing was compared: both runs, or neither, used batches")

    pairs = list(zip(batched, alone, strict=True))
    differing = [(first, second) for first, second in pairs if outcome(first) != outcome(second)]
    for first, second in differing:
        print(f"DIFFERENT {first.name}: {outcome(first)} in a batch; {outcome(second)} alone")
    print(f"{len(pairs) - len(differing)} of {len(pairs)} have the same status and finding codes")
    if ratios := [a.timing.kernel_ms / b.timing.kernel_ms for a, b in pairs if a.timing and b.timing]:
        print(f"time in a batch over time alone: {min(ratios):.3f} to {max(ratios):.3f}")
    return int(bool(differing))


if __name__ == "__main__":
    sys.exit(main())
