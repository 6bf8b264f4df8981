"""Each named audit, and `release verify`, on a release the size of AMD's GPU-kernel dataset.

python -m benchmarks.audits --scale 1
python -m benchmarks.audits OUT
"""

import argparse
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq

import release
from benchmarks.full_size import _cost
from benchmarks.full_size_corpus import write_corpus
from benchmarks.full_size_tables import VERSION
from benchmarks.harness import scratch
from release.audit.database import named_audits
from release.layout.built import open_release

LIMIT_SECONDS = 2.0


def _measure(out: Path, folder: Path) -> bool:
    """A command's time includes starting Python; the query's, opening the release."""
    shards = open_release(out).parquet_files()
    rows, size = (
        sum(pq.read_metadata(shard).num_rows for shard in shards),
        sum(shard.stat().st_size for shard in shards),
    )
    print(f"{rows:,} rows in {size / 1e6:.0f} MB of Parquet")
    started = time.monotonic()
    for shard in shards:
        for _ in pq.ParquetFile(shard, pre_buffer=False).iter_batches(256):
            pass
    reading = time.monotonic() - started
    print(f"  {'reading every column':<20} {reading:6.2f} s")
    slowest = 0.0
    for name in named_audits():
        command = _cost(["-m", "release", "audit", out, name], folder / name)
        started = time.monotonic()
        lines = len(release.run_audit(out, name))
        query = time.monotonic() - started
        print(f"  {name:<20} {query:6.2f} s, {lines:3} lines; the command {command}", flush=True)
        slowest = max(slowest, command.seconds)
    verifying = _cost(["-m", "release", "verify", out], folder / "verify")
    print(f"  release verify {verifying}; {verifying.seconds / reading:.1f} times the reading")
    print(f"The slowest audit's command took {slowest:.2f} s; the limit is {LIMIT_SECONDS:g} s.")
    return slowest < LIMIT_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("out", type=Path, nargs="?", help="a built release; by default one is generated")
    parser.add_argument("--scale", type=float, default=1, help="the generated one's share of the full size")
    options = parser.parse_args()
    with scratch() as folder:
        out = options.out or folder / "build" / "out"
        if not options.out:
            write_corpus(folder / VERSION, options.scale, seed=0)
            _cost(["-m", "release", "build", folder / VERSION, "--out", out, "--device", "none"], out.parent)
        sys.exit(0 if _measure(out, folder) else 1)


if __name__ == "__main__":
    main()
