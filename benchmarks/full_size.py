"""A whole build at the size of AMD's GPU-kernel dataset, beside a bare conversion of its files to Parquet.

python -m benchmarks.full_size --scale 0.1 1
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.full_size_corpus import write_corpus
from benchmarks.full_size_tables import VERSION, Tables, differences
from benchmarks.harness import scratch

_BARE = """
import pathlib, sys, datasets
datasets.disable_progress_bars()
for file in sorted(pathlib.Path(sys.argv[1]).glob("*.json")):
    rows = datasets.load_dataset("json", data_files=str(file), split="train")
    rows.to_parquet(f"{sys.argv[2]}/{file.stem}.parquet")
"""


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s {self.cpu_seconds:6.1f} CPU s {self.peak_mb:6.0f} MB at most"


def _cost(arguments: list[object], folder: Path) -> Cost:
    """Of a process of its own, with cold caches of its own."""
    folder.mkdir()
    caches = {"HF_HOME": str(folder / "hf"), "XDG_CACHE_HOME": str(folder / "cache"), "HF_HUB_OFFLINE": "1"}
    started = time.monotonic()
    command = [sys.executable, *map(str, arguments)]
    child = subprocess.Popen(command, env=os.environ | caches, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def _compare(scale: float, seed: int) -> bool:
    with scratch() as folder:
        corpus, out = folder / VERSION, folder / "build" / "out"
        write_corpus(corpus, scale, seed)
        json_mb, tar_mb = (
            sum(file.stat().st_size for file in corpus.glob(kind)) / 1e6 for kind in ("*.json", "*.tar")
        )
        print(f"scale {scale:g}: {json_mb:.0f} MB of JSON, and {tar_mb:.0f} MB of tar for the build alone")
        bare = _cost(["-c", _BARE, corpus, folder / "bare"], folder / "bare")
        print(f"  load_dataset, to_parquet {bare}", flush=True)
        build = _cost(["-m", "release", "build", corpus, "--out", out, "--device", "none"], out.parent)
        print(f"  release build            {build}")
        print(
            f"  ratio {build.seconds / bare.seconds:.2f}; of CPU {build.cpu_seconds / bare.cpu_seconds:.2f}"
        )
        wrong = differences(out, Tables.at(scale))
        print("\n".join(f"  {line}" for line in wrong or ["the release reproduces the tables"]), flush=True)
        return not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scale", type=float, nargs="+", default=[0.1, 1], help="shares of the full size")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--write", type=Path, metavar="DIR", help="only write the corpus, at the first scale")
    options = parser.parse_args()
    if min(options.scale) < 0.002:
        parser.error("--scale must be 0.002 or more, for every table to have rows")
    if options.write:
        write_corpus(options.write, options.scale[0], options.seed)
    elif not all(_compare(scale, options.seed) for scale in options.scale):
        sys.exit(1)


if __name__ == "__main__":
    main()
