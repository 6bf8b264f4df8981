"""The stock loop: a fresh process for each kernel, builds on every core, one kernel on the GPU at a time."""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.workload.tasks import Case
from validation.compiling.flags import arch_variables
from validation.contract import Job, to_line


@dataclass(frozen=True, slots=True)
class Step:
    succeeded: bool
    output: str
    seconds: float
    cpu_seconds: float


def sample_of(cases: Sequence[Case], size: int) -> list[Case]:
    """Of those that compile: a build that stops early is no measure of one that ends."""
    sound = [case for case in cases if case.compiles]
    return random.Random(0).sample(sound, min(size, len(sound)))


class StockLoop:
    def __init__(self, folder: Path, arch: str | None) -> None:
        self._folder = folder
        self._variables = {
            **os.environ,
            **(arch_variables(arch) if arch else {}),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "TRITON_CACHE_DIR": str(folder / "triton"),
        }

    def build(self, jobs: Sequence[Job], cores: int) -> list[Step]:
        with ThreadPoolExecutor(cores) as pool:
            return list(pool.map(lambda job: self._step("build", job), jobs))

    def evaluate(self, job: Job, *, on_gpu: bool) -> Step:
        return self._step("cuda", job) if on_gpu else self._step("cpu", job, TRITON_INTERPRET="1")

    def _step(self, step: str, job: Job, **variables: str) -> Step:
        folder = self._folder / job.name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "job.json").write_text(to_line(job))
        command = [sys.executable, "-m", "benchmarks.stock_kernel", step, str(folder)]
        started = time.monotonic()
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            process = subprocess.Popen(command, env=self._variables | variables, stdout=log, stderr=log)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            log.seek(0)
            seconds, cpu_seconds = time.monotonic() - started, usage.ru_utime + usage.ru_stime
            return Step(process.returncode == 0, log.read().strip(), seconds, cpu_seconds)
