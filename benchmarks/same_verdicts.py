"""Judges C++ rows twice, from the quick builds and from torch's own, and compares. Needs a GPU.

python -m benchmarks.same_verdicts jobs.jsonl --count 100
"""

import os
import sys
from pathlib import Path
from unittest import mock

from benchmarks import harness, stock_builds
from validation.contract import BuildKind, Device, Settings


def main() -> int:
    parser = harness.parser(__doc__)
    parser.add_argument("--quick", type=Path, help="evidence to reuse, as from `throughput --evidence`")
    parser.add_argument("--stock", type=Path, help="the same, from a run with KERNEL_RELEASE_BUILD_ALONE=1")
    parser.add_argument("--built", type=Path, help="take only the rows in this folder from `stock_builds`")
    options = parser.parse_args()
    jobs, settings = stock_builds.jobs_in(options.built, harness.chosen_jobs(options)), Settings(Device.GPU)

    print("Quick builds")
    with mock.patch.dict(os.environ, KERNEL_RELEASE_BUILD_ALONE=""):
        quick = harness.judge_all(jobs, settings, options.quick)
    print("Torch's own builds")
    with stock_builds.given_to_the_judge(options.built):
        stock = harness.judge_all(jobs, settings, options.stock)
    pairs = [
        (first, second)
        for first, second in zip(quick, stock, strict=True)
        if first.build in (BuildKind.SPLIT, BuildKind.BATCH) and second.build is BuildKind.STOCK
    ]
    differing = [pair for pair in pairs if len(set(map(harness.outcome, pair))) > 1]
    for first, second in differing:
        print(f"DIFFERENT {first.name}: {harness.outcome(first)}; from torch's, {harness.outcome(second)}")
    print(f"{len(pairs) - len(differing)} of {len(pairs)} have the same status and finding codes")
    if ratios := [a.timing.kernel_ms / b.timing.kernel_ms for a, b in pairs if a.timing and b.timing]:
        print(f"time from the quick build over time from torch's: {min(ratios):.3f} to {max(ratios):.3f}")
    return int(bool(differing) or not pairs)


if __name__ == "__main__":
    sys.exit(main())
