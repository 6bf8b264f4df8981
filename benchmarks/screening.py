"""What screening, the search for names and `release diff` cost, each beside a build of the same corpus.

python -m benchmarks.screening --scale 1
"""

import argparse
import resource
import shutil
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import release
from benchmarks.full_size_corpus import write_corpus
from benchmarks.full_size_tables import VERSION
from benchmarks.harness import scratch
from release.building.anonymity import named_places
from release.building.screening import screened
from release.inspecting.diff import diff
from release.sources.reader import read_subset
from release.sources.recipe.loading import load_recipe


def _build(corpus: Path, out: Path) -> str:
    return f"{release.build(corpus, out, settings=release.Settings(release.Device.NONE)).total.rows:,} rows"


def _scan(corpus: Path) -> float:
    """Screens each entry, with the clock around only that."""
    recipe, seconds = load_recipe(corpus), 0.0
    for subset in recipe.subsets:
        for entry in read_subset(recipe, subset):
            started = time.thread_time()
            screened(entry, recipe.screening)
            seconds += time.thread_time() - started
    return seconds


def _search(out: Path) -> str:
    files = [(path, path.name) for path in out.rglob("*")]
    return f"{len(list(named_places(['Ada Lovelace', 'Zoë Weiß', 'R&D Lab'], files)))} places"


def _compare(old: Path, new: Path) -> str:
    return ", ".join(
        f"{count:,} {kind}" for kind, count in Counter(each.kind for each in diff(old, new)).items()
    )


def _timed(work: Callable[..., str], *paths: Path) -> tuple[str, float, float, float]:
    started = time.monotonic()
    result = work(*paths)
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    cpu_seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return result, time.monotonic() - started, cpu_seconds, usages[0].ru_maxrss * 1024 / 1e6


def _report(label: str, work: Callable[..., str], *paths: Path) -> float:
    """In a process of its own, so that the peak of memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result, seconds, cpu_seconds, peak_mb = pool.submit(_timed, work, *paths).result()
    print(f"{label:<16}{seconds:6.1f} s {cpu_seconds:6.1f} CPU s {peak_mb:6.0f} MB  {result}", flush=True)
    return cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scale", type=float, default=1, help="share of the full size")
    scale = parser.parse_args().scale
    with scratch() as folder:
        corpus, old, new = folder / VERSION, folder / "old", folder / "new"
        write_corpus(corpus, scale, 0)
        gigabytes = sum(file.stat().st_size for file in corpus.glob("*.json")) / 1e9
        build = _report("build", _build, corpus, old)
        scan = _scan(corpus)
        print(f"scan: {scan:.2f} CPU s, {scan / build:.1%} of the build, {scan / gigabytes:.1f} s per GB")
        _report("three names", _search, old)
        shutil.rmtree(corpus)
        write_corpus(corpus, scale, 1)  # the worst case for pairing: every id changes
        _build(corpus, new)
        _report("diff", _compare, old, new)


if __name__ == "__main__":
    main()
