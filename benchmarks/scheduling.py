"""What it costs to find that a corpus needs no run: `python -m benchmarks.scheduling [--entries N]`.

The corpus and its verdicts are generated. Each figure is of a process of its own, with its workers.
"""

import argparse
import json
import os
import platform
import sys
import tempfile
from pathlib import Path

import release
from benchmarks.cost import cost_of
from validation.__main__ import read_jobs
from validation.backends.base import Host
from validation.backends.gpu import GpuBackend
from validation.contract import (
    CHECKS,
    Baseline,
    Coverage,
    Device,
    Environment,
    EvidenceStore,
    Platform,
    Settings,
    Stage,
    Timing,
    Verdict,
    core_count,
)

KERNELS = Path(__file__).parents[1] / "tests" / "kernels"
KERNEL_BYTES = 7000
VARIANTS = 10  # of each task
H100 = Environment(Platform.GPU, "NVIDIA H100 80GB HBM3", "sm_90", "2.11.0", "3.6.0", "nvcc 13.0")
# The usual way to resume: load everything, hash each row, and look it up. It checks nothing.
BASELINE = """
import hashlib, json, pathlib, sys
rows = [json.loads(line) for line in open(sys.argv[1])]
files = pathlib.Path(sys.argv[2]).glob("*.jsonl")
done = {verdict["name"]: verdict for path in files for verdict in map(json.loads, open(path))}
keys = {hashlib.sha256((row["ref_code"] + row["custom_code"]).encode()).hexdigest(): row for row in rows}
print(sum(row["name"] in done for row in keys.values()), "reused")
"""


def generate(folder: Path, entries: int) -> None:
    tasks = [path.read_text() for path in sorted((KERNELS / "tasks").glob("*.py"))]
    kernel = (KERNELS / "good" / "swish_plain.py").read_text()
    kernel *= KERNEL_BYTES // len(kernel)
    with (folder / "rows.jsonl").open("w") as rows:
        for number in range(entries):
            task = number // VARIANTS
            reference = f"{tasks[task % len(tasks)]}\nTASK = {task}\n"
            row = {"name": f"k{number}", "ref_code": reference, "custom_code": f"{kernel}\nN = {number}\n"}
            rows.write(json.dumps(row) + "\n")
    release.init(folder / "v1", [folder / "rows.jsonl"])
    release.write_jobs(folder / "v1", folder / "jobs.jsonl")
    with Host(Settings(Device.AUTO), print) as host:
        gpu = GpuBackend.find(host)
    environment = gpu.environment if gpu else H100
    timing = Timing(Baseline.EAGER, "events", "[4096, 4096]", 8, 1.0, 2.0, 0.1, 0.1, 2.0, 1.9, 2.1, False)
    coverage = tuple(Coverage("shape", str(case), True) for case in range(4))
    facts = {"checks": tuple(CHECKS), "timing": timing, "coverage": coverage, "own_share": 1.0}
    with EvidenceStore(folder / "v1" / "evidence") as store:
        for job in read_jobs(folder / "jobs.jsonl"):
            store.append(
                Verdict(job.key, job.name, environment, "2026-01-01T00:00:00Z", Stage.TIMED, **facts)
            )


def measure(name: str, arguments: list[str | Path], expected: str) -> None:
    with tempfile.TemporaryFile("w+") as output:
        cost = cost_of(arguments, stdout=output, stderr=output)
        output.seek(0)
        if expected not in (text := output.read()):
            sys.exit(f"{name} did not find all the evidence:\n{text[-2000:]}")
    print(f"| {name} | {cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.peak_mb:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    entries = parser.parse_args().entries
    with tempfile.TemporaryDirectory() as name:
        generate(folder := Path(name), entries)
        rows, evidence = folder / "rows.jsonl", folder / "v1" / "evidence"
        print(f"{entries} entries, {rows.stat().st_size / 1e6:.0f} MB; Python {platform.python_version()}")
        print(f"{core_count()} cores, load {os.getloadavg()[0]:.1f}\n")
        print("| | Wall s | CPU s | Peak MB |\n|---|---|---|---|")
        measure("Baseline", ["-c", BASELINE, rows, evidence], f"{entries} reused")
        runner = ["-m", "validation", folder / "jobs.jsonl", "--evidence", evidence]
        measure("`python -m validation`", runner, f"{entries} reused")
        validate = ["-m", "release", "validate", folder / "v1", "--json"]
        measure("`release validate`", validate, f'"verified": {entries}')


if __name__ == "__main__":
    main()
