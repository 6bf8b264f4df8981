"""Each named audit, and `release verify`, on a release the size of AMD's GPU-kernel dataset.

python -m benchmarks.audits --scale 1
python -m benchmarks.audits OUT
"""

import argparse
import sys
from pathlib import Path
from subprocess import DEVNULL

from benchmarks.cost import cost_of
from benchmarks.full_size_corpus import write_corpus
from benchmarks.full_size_tables import VERSION
from benchmarks.harness import scratch
from release.store.database import named_audits
from release.store.versions import open_release

LIMIT_SECONDS = 2.0
_READ = """
import sys, pyarrow.parquet as pq
for shard in sys.argv[1:]:
    sum(map(len, pq.ParquetFile(shard, pre_buffer=False).iter_batches(256)))
"""


def _measure(out: Path) -> bool:
    """Each is a whole process, so its time includes starting Python."""
    built = open_release(out)
    shards = built.parquet_files()
    rows = sum(split.rows for subset in built.manifest.subsets for split in subset.splits)
    print(f"{rows:,} rows in {sum(shard.stat().st_size for shard in shards) / 1e6:.0f} MB of Parquet")
    reading = cost_of(["-c", _READ, *shards])

    def seconds(label: str, *arguments: object) -> float:
        cost = cost_of(["-m", "release", *arguments], stdout=DEVNULL)
        print(f"  {label:<20} {cost}; {cost.seconds / reading.seconds:.2f} times the reading", flush=True)
        return cost.seconds

    print(f"  {'reading all columns':<20} {reading}")
    seconds("SELECT 1", "audit", out, "--sql", "SELECT 1")
    slowest = max(seconds(name, "audit", out, name) for name in named_audits())
    seconds("verify", "verify", out)
    print(f"The slowest audit took {slowest:.2f} s; the limit is {LIMIT_SECONDS:g} s.")
    return slowest < LIMIT_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("out", type=Path, nargs="?", help="a built release; by default one is generated")
    parser.add_argument("--scale", type=float, default=1, help="the generated one's share of the full size")
    options = parser.parse_args()
    with scratch() as folder:
        out = options.out or folder / "out"
        if not options.out:
            write_corpus(folder / VERSION, options.scale, seed=0)
            cost_of(
                ["-m", "release", "build", folder / VERSION, "--out", out, "--device", "none"], stdout=DEVNULL
            )
        sys.exit(0 if _measure(out) else 1)


if __name__ == "__main__":
    main()
