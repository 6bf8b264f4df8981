"""What a release's HTML page costs to write, and how quick it is in Chromium.

python -m benchmarks.report OUT --code-mb 100 inf
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness import scratch
from release.store.versions import open_release

_BARE = """
import sys, pyarrow.parquet as pq
for file in sys.argv[1:]:
    for batch in pq.ParquetFile(file, pre_buffer=False).iter_batches(64, use_threads=False):
        batch.to_pylist()
"""
# Each step is timed in the page, until its entry is shown and the next frame is drawn.
_STEPS = """async () => {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const send = (node, value, type) => {
        node.value = value;
        node.dispatchEvent(new Event(type, { bubbles: true }));
    };
    const [list, search, detail] = ["list", "search", "detail"].map((id) => document.getElementById(id));
    const [level, order] = ["level", "order"].map((name) => document.querySelector(`[name=${name}]`));
    const steps = {
        "open the last entry": () => list.dispatchEvent(new KeyboardEvent("keydown", { key: "End" })),
        "search": () => send(search, "softmax", "input"),
        "clear": () => send(search, "", "input"),
        "filter": () => send(level, level.options[1].value, "change"),
        "sort by name": () => send(order, "By name", "change"),
        "scroll": () => (list.scrollTop = list.scrollHeight / 2),
    };
    const times = {};
    for (const [name, step] of Object.entries(steps)) {
        const start = performance.now();
        step();
        do await frame();
        while (detail.dataset.id && `#${detail.dataset.id}` !== location.hash);
        times[name] = performance.now() - start;
    }
    return times;
}"""


def _cost(*arguments: object) -> tuple[float, float]:
    """The CPU seconds and peak MB of a Python process."""
    child = subprocess.Popen([sys.executable, *map(str, arguments)])
    _, status, usage = os.wait4(child.pid, 0)
    if code := os.waitstatus_to_exitcode(status):
        sys.exit(code)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def _visit(browser: Browser, file: Path) -> None:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(300_000)
    started = time.monotonic()
    page.goto(file.as_uri(), wait_until="commit")
    page.wait_for_selector("#rows .row", state="attached")
    listed = time.monotonic() - started
    page.wait_for_load_state()
    print(f"  the list after {listed:.1f} s, the whole page after {time.monotonic() - started:.1f} s")
    page.wait_for_selector("#detail .sides")
    print("  " + ", ".join(f"{name} {ms:.0f} ms" for name, ms in page.evaluate(_STEPS).items()), flush=True)
    page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("out", type=Path, metavar="OUT", help="a built release")
    parser.add_argument("--code-mb", type=float, nargs="+", default=[100], help="limits on embedded code")
    options = parser.parse_args()
    if not (chromium := shutil.which("chromium")):
        parser.error("needs chromium on PATH; .ci/install-browser installs it")
    bare, _ = _cost("-c", _BARE, *open_release(options.out).parquet_files())
    print(f"Reading the rows alone: {bare:.1f} CPU s", flush=True)
    with scratch() as folder, sync_playwright() as driver:
        browser, file = driver.chromium.launch(executable_path=chromium), folder / "report.html"
        for limit in options.code_mb:
            seconds, peak = _cost("-m", "release", "report", options.out, "--out", file, "--code-mb", limit)
            print(f"  {seconds:.1f} CPU s, {seconds / bare:.1f} times the reading; {peak:.0f} MB at most")
            _visit(browser, file)


if __name__ == "__main__":
    main()
