"""A build replaces its own files, all at once or not at all."""

import itertools
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import release
from release.store import atomic
from release.store.versions import version_order
from tests.release.making import NO_DEVICE, build, pair, rows_by_name, run, tree, write_recipe


def test_version_order():
    ordered = ["draft", "v0.2", "v0.9", "v0.10-rc2", "v0.10-rc10", "v0.10", "v0.10-fix", "v0.10.1", "v1"]
    assert sorted(ordered[1::2] + ordered[::2], key=version_order) == ordered


@pytest.mark.slow
def test_root_files_describe_the_newest_version_in_any_order_of_builds(tmp_path):
    folders = [write_recipe(tmp_path / name, a=[pair(name)]) for name in ("v0.9", "v0.10")]
    for out, ordered in (("up", folders), ("down", folders[::-1])):
        for folder in ordered:
            build(folder, tmp_path / out)
    assert tree(tmp_path / "up") == tree(tmp_path / "down")
    assert "Version v0.10 has" in (tmp_path / "down/README.md").read_text()
    assert [list(rows_by_name(tmp_path / path)) for path in ("down", "down/v0.9")] == [["v0.10"], ["v0.9"]]


@pytest.mark.slow
def test_stale_files_go_and_foreign_files_stay(tmp_path):
    out = build(write_recipe(tmp_path / "v1", a=[pair("k")], b=[pair("k")]))
    foreign = {"notes.txt": b"mine", ".git/HEAD": b"ref", "v1/a/notes.txt": b"mine too"}
    for path, content in foreign.items():
        (out / path).parent.mkdir(exist_ok=True)
        (out / path).write_bytes(content)
    before = out.stat()
    build(write_recipe(tmp_path / "v1", a=[pair("k")]))
    assert foreign.items() <= tree(out).items()
    assert not (out / "v1/b").exists()
    assert os.path.samestat(before, out.stat())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "v1"]


@pytest.mark.parametrize("foreign", ["thesis.tex", "README.md", "v1/manifest.json"])
def test_a_folder_that_is_not_a_release_is_refused(tmp_path, foreign):
    folder = write_recipe(tmp_path / "v1", a=[pair("k")])
    (tmp_path / "out" / foreign).parent.mkdir(parents=True)
    (tmp_path / "out" / foreign).write_text("{}")
    before = tree(tmp_path)
    with pytest.raises(release.InputError, match="not a release"):
        build(folder)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("foreign", ["README.md", "v2/mine.txt"])
def test_a_foreign_namesake_in_a_release_is_refused(tmp_path, foreign):
    out = build(write_recipe(tmp_path / "v1", a=[pair("k")]))
    (out / foreign).parent.mkdir(exist_ok=True)
    (out / foreign).write_text("mine")
    before = tree(out)
    with pytest.raises(release.InputError, match="not written by a build"):
        build(write_recipe(tmp_path / "v2", a=[pair("k")]))
    assert tree(out) == before


def test_a_recipe_is_never_replaced_by_its_release(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[pair("k")])
    before = tree(tmp_path)
    with pytest.raises(release.InputError, match="its own recipe"):
        build(folder, tmp_path)
    assert tree(tmp_path) == before


def test_a_release_in_a_newer_format_is_left_alone(tmp_path):
    out = build(folder := write_recipe(tmp_path / "v1", a=[pair("k")]))
    manifest = out / "v1/manifest.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2', 1))
    with pytest.raises(release.InputError, match="format 2 is newer"):
        build(folder)


def test_a_bad_source_leaves_the_previous_output_whole(tmp_path):
    out = build(folder := write_recipe(tmp_path / "v1", a=[pair("k")], b=[pair("k")]))
    before = tree(out)
    write_recipe(folder, a=[pair("new")], b=[pair("k"), pair("bad", ref_code=7)])
    with pytest.raises(release.InputError, match=r"b\.jsonl, row 2, field ref_code"):
        release.build(folder, out, settings=NO_DEVICE, strict=True)
    assert tree(out) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "v1"]


@pytest.mark.slow
def test_a_killed_build_holds_no_lock_and_leaves_the_previous_output_whole(tmp_path):
    out = build(folder := write_recipe(tmp_path / "v1", a=[pair("old")]))
    before = tree(out)
    write_recipe(folder, a=[pair("new")])
    die = "import os, release.store.atomic as s; s._move_in = lambda *_: os.kill(os.getpid(), 9)"
    assert run("build", folder, "--out", out, "--device", "none", before=die).returncode == -signal.SIGKILL
    assert tree(out) == before
    assert list(rows_by_name(build(folder))) == ["new"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "v1"]


OLD = {"README.md": b"old", "AUDIT.md": b"old", "v1/data": b"old", "notes": b"mine"}
NEW = {"README.md": b"new", "AUDIT.md": b"new", "v1/more": b"new"}


def write_tree(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def cannot_exchange(*_):
    raise OSError("not supported")


def commit_and_die(out, step, exchange):
    """Commits in a child that vanishes before its step-th change of a name. True if it got that far."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    steps = itertools.count()

    def mortal(change):
        return lambda *arguments: os._exit(9) if next(steps) == step else change(*arguments)

    try:
        os.rename, os.replace, atomic.exchange = mortal(os.rename), mortal(os.replace), mortal(exchange)
        with atomic.staged(out, print) as stage:
            write_tree(stage.folder, NEW)
            stage.commit()
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("exchange", [atomic.exchange, cannot_exchange])
def test_death_at_every_step_of_a_commit(tmp_path, exchange):
    committed = NEW | {"notes": b"mine"}
    for step in itertools.count():
        write_tree(out := tmp_path / str(step), OLD)
        if not commit_and_die(out, step, exchange):
            break
        if exchange is not cannot_exchange:
            assert tree(out) == OLD
        with atomic.staged(out, print):
            assert tree(out) in (OLD, committed)
    assert step > 5 and tree(out) == committed


def test_a_second_build_waits_for_the_first(tmp_path):
    folder, waiting = write_recipe(tmp_path / "v1", a=[pair("k")]), threading.Event()

    class Watcher(release.Progress):
        def note(self, text):
            waiting.set()

    with ThreadPoolExecutor(1) as pool, atomic.staged(tmp_path / "out", print):
        second = pool.submit(release.build, folder, tmp_path / "out", settings=NO_DEVICE, progress=Watcher())
        assert waiting.wait(60) and not tree(tmp_path / "out")
    assert second.result().total.rows == 1
