import os
import tempfile

import pytest

from tests.validation.sandbox.actor import DONE, attempt, can_read, evaluate
from validation.sandbox.machine import LANDLOCK, READ_ONLY_MOUNTS

CHANGES = {
    "write": "path.write_text('changed')",
    "append": "path.open('a').close()",
    "create": "path.with_name('new').touch()",
    "make a folder": "path.with_name('new').mkdir()",
    "delete": "path.unlink()",
    "rename": "path.rename(path.with_name('new'))",
    "through a symbolic link": "os.symlink(path, 'link'); Path('link').write_text('changed')",
    "through a hard link": "os.link(path, 'link'); Path('link').write_text('changed')",
}
# Landlock governs none of these, but for truncating from Linux 6.2 on.
METADATA_CHANGES = {
    "chmod": "path.chmod(0)",
    "utime": "os.utime(path, (0, 0))",
    "truncate": "os.truncate(path, 0)",
}


def snapshot(folder):
    return {
        path: (path.stat().st_mode, path.stat().st_mtime_ns, path.read_text()) for path in folder.iterdir()
    }


@pytest.mark.parametrize("change", CHANGES | METADATA_CHANGES)
def test_a_readable_folder_such_as_the_build_cache_cannot_be_changed(spawn, tmp_path, change):
    (path := tmp_path / "library.so").write_text("built")
    before, code = snapshot(tmp_path), (CHANGES | METADATA_CHANGES)[change]
    needs = [READ_ONLY_MOUNTS, LANDLOCK] if change in CHANGES else [READ_ONLY_MOUNTS]
    child = spawn(needs=needs, readable=[tmp_path])
    assert can_read(child, path)
    assert attempt(child, f"path = Path({str(path)!r}); {code}") != DONE
    assert snapshot(tmp_path) == before
    assert attempt(child, f"path = Path('own'); path.touch(); Path('link').unlink(True); {code}") == DONE


def test_a_folder_that_was_not_granted_cannot_be_listed_read_or_written(spawn, tmp_path):
    (tmp_path / "file").touch()
    child = spawn(needs=[LANDLOCK])
    assert not can_read(child, tmp_path / "file")
    assert attempt(child, f"os.listdir({str(tmp_path)!r})") != DONE
    assert attempt(child, f"Path({str(tmp_path)!r}, 'new').touch()") != DONE


@pytest.mark.parametrize("on_the_path", [False, True])
def test_a_sibling_is_out_of_reach(spawn, tmp_path, monkeypatch, on_the_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if on_the_path:
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    referee, candidate = spawn(), spawn(needs=[LANDLOCK])
    assert attempt(referee, "Path('answers').write_text('42')") == DONE
    answers = referee.scratch / "answers"
    assert not can_read(candidate, answers)
    assert attempt(candidate, f"Path({str(answers)!r}).write_text('0')") != DONE
    assert answers.read_text() == "42"


def test_temporary_files_and_caches_go_to_the_scratch_folder(spawn):
    child = spawn()
    places = "[os.getcwd(), __import__('tempfile').mkdtemp(), os.environ['TRITON_CACHE_DIR']]"
    assert all(place.startswith(str(child.scratch)) for place in evaluate(child, places))


def test_what_a_gpu_driver_needs_is_there(spawn):
    child = spawn()
    assert (
        attempt(child, "Path('/proc/self/maps').read_text(); os.listdir('/sys'); os.listdir('/usr')") == DONE
    )
    assert attempt(child, "Path('/dev/null').write_text('x'); open('/dev/urandom', 'rb').read(1)") == DONE
    assert attempt(child, "Path('/proc/thread-self/comm').write_text('driver')") == DONE


@pytest.mark.parametrize(
    "litter",
    [
        "os.makedirs('a/b/c'); os.chmod('a/b', 0); os.chmod('a', 0o500); os.chmod('.', 0)",
        "for _ in range(3000): os.mkdir('a'); os.chdir('a')",
    ],
    ids=["locked", "deep"],
)
def test_any_scratch_folder_is_removed_and_its_links_are_not_followed(spawn, tmp_path, litter):
    (tmp_path / "kept").write_text("kept")
    (tmp_path / "kept").chmod(0o400)
    before, child = snapshot(tmp_path), spawn()
    assert attempt(child, f"os.symlink({str(tmp_path)!r}, 'link')\n{litter}") == DONE
    child.close()
    assert not child.scratch.exists()
    assert snapshot(tmp_path) == before
