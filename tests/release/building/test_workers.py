"""Work in several processes gives what one gives, and leaves nothing behind."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import release
from benchmarks.full_size_corpus import write_corpus
from release.building import workers
from release.model.progress import Progress
from tests.release.making import NO_DEVICE, ROOT, build, pair, record, tree, write_recipe, write_rows
from tests.release.sources.packing import as_tar

ALWAYS = "import release.building.workers as p; p.SMALL_BYTES = 0; p.core_count = lambda: 2"


def use_workers(monkeypatch):
    monkeypatch.setattr(workers, "SMALL_BYTES", 0)
    monkeypatch.setattr(workers, "core_count", lambda: 2)


class Counter(Progress):
    def __init__(self):
        self.read = {}

    def reading(self, subset, entries, finished):
        self.read[subset] = entries


@pytest.mark.slow
def test_workers_write_the_same_bytes(tmp_path, monkeypatch):
    write_corpus(folder := tmp_path / "v0.2", 0.002)
    for name in ("a", "b"):
        write_rows(folder / f"{name}.jsonl", [pair("both"), pair(name, size=8)])
    with (folder / "release.toml").open("a") as recipe:
        recipe.writelines(f'[[subsets]]\nname = "{name}"\nsources = ["{name}.jsonl"]\n' for name in "ab")
        recipe.write('[duplicates]\nrenamed = "mark"\nnear = "reject"\n[splits]\ntest = 0.2\n')
        recipe.write('[[overrules]]\nentry = "b"\nstatus = "rejected"\nreason = "No."\n')
    record(folder, "both")
    alone = release.build(folder, tmp_path / "alone", settings=NO_DEVICE)
    (folder / "splits.lock").unlink()
    use_workers(monkeypatch)
    monkeypatch.setattr(
        "release.building.corpus.read_screened", None
    )  # so this process cannot be the one that reads
    assert (
        release.build(folder, tmp_path / "spread", settings=NO_DEVICE, progress=(seen := Counter())) == alone
    )
    assert tree(tmp_path / "spread") == tree(tmp_path / "alone")
    assert seen.read == {name: counts.rows for name, counts in alone.subsets.items()}
    assert release.validate(folder, settings=NO_DEVICE) == alone


def test_the_error_is_that_of_the_first_subset(tmp_path, monkeypatch):
    bad = pair("bad", ref_code=7)
    folder = write_recipe(
        tmp_path / "v1", a=[pair("k"), bad], b=[pair("k")] * 9 + [bad], c=[pair("k")] * 5 + [bad]
    )
    use_workers(monkeypatch)
    with pytest.raises(release.InputError, match=r"a\.jsonl, row 2, field ref_code") as caught:
        release.build(folder, tmp_path / "out", settings=NO_DEVICE, strict=True)
    assert (caught.value.row, caught.value.field) == (2, "ref_code")


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.slow
@pytest.mark.skipif(
    not Path(f"/proc/self/task/{os.getpid()}/children").exists(), reason="needs Linux's /proc"
)
@pytest.mark.parametrize(
    ("victim", "number", "code", "said"),
    [
        ("parent", signal.SIGKILL, -signal.SIGKILL, ""),
        ("group", signal.SIGINT, 130, "Interrupted"),
        ("worker", signal.SIGKILL, 2, "a worker process was killed by signal 9"),
    ],
)
def test_a_stopped_build_leaves_no_process_lock_or_file(tmp_path, victim, number, code, said):
    """The script has no `__main__` guard, and one worker has an archive unpacked when the signal comes."""
    out = build(write_recipe(tmp_path / "v1", a=[pair("old")]))
    before = tree(out)
    folder = write_recipe(tmp_path / "v1", a=[pair("k")] * 9000, b=[pair("k")] * 8000)
    (folder / "b.jsonl").write_bytes(as_tar({"b.jsonl": (folder / "b.jsonl").read_bytes()}))
    (script := tmp_path / "script.py").write_text(f"{ALWAYS}\nfrom release.cli import main\nmain()")
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [sys.executable, script, "build", folder, "--out", out, "--device", "none"],
        env=os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": str(ROOT)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as parent:
        wait_until(lambda: any(temporary.glob("kernel-release-*/b.jsonl")))
        pids = children(parent.pid)
        # The last worker takes the largest subset, which is not the archive.
        os.kill({"parent": parent.pid, "group": -parent.pid, "worker": pids[-1]}[victim], number)
        assert parent.wait(120) == code
        fcntl.flock(lock := os.open(out, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(lock)
        errors = parent.stderr.read()
    assert said in errors and "Traceback" not in errors
    wait_until(lambda: not any(map(is_running, pids)))
    assert (len(pids), list(temporary.iterdir()), tree(out)) == (2, [], before)
