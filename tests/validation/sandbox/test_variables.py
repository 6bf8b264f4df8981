"""What a site's settings become inside the sandbox."""

from pathlib import Path

import pytest

from tests.validation.sandbox.actor import DONE, attempt, can_read, evaluate
from validation.contract import SetupError
from validation.sandbox import Forkserver, miopen
from validation.sandbox.machine import LANDLOCK
from validation.sandbox.variables import PASSED


def write(path, text="text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_rocms_settings_and_those_that_the_user_lists_arrive(spawn, monkeypatch):
    passed = {"MIOPEN_FIND_MODE", "HSA_XNACK", "NCCL_P2P_DISABLE", "TRITON_HIP_LLD_PATH", "SITE", "UCX_TLS"}
    dropped = {"SITE_B", "UCX_API_KEY", "HSA_TOKEN", "NCCL_IB_HCA", "NCCL_NET", "TRITON_INTERPRET"}
    for name in passed | dropped:
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv(PASSED, "SITE, UCX_*,TRITON_*,ABSENT,")
    assert set(evaluate(spawn(), "list(os.environ)")) & (passed | dropped) == passed


def test_a_path_is_readable_if_its_variable_is_named_in_full(spawn, monkeypatch, tmp_path):
    names = ("HIP_DEVICE_LIB_PATH", "SITE_PLUGINS", "UCX_LOGS", "SITE_HOME")
    files = [write(tmp_path / name / "file") for name in names]
    for name in names:
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("HOME", str(tmp_path / "SITE_HOME"))
    monkeypatch.setenv(PASSED, "SITE_PLUGINS,SITE_HOME,UCX_*")
    child = spawn(needs=[LANDLOCK])
    assert [can_read(child, file) for file in files] == [True, True, False, False]


@pytest.mark.parametrize(
    ("listed", "complaint"),
    [
        ("*", "expected names"),
        ("A=1", "found 'A=1'"),
        ("SITE,HF_TOKEN", "HF_TOKEN looks like a secret"),
        ("TRITON_F32_DEFAULT", "the judge decides"),
        ("NCCL_IB_HCA", "the judge decides"),
    ],
)
def test_a_wrong_list_is_refused(monkeypatch, listed, complaint):
    monkeypatch.setenv(PASSED, listed)
    with pytest.raises(SetupError, match=f"{PASSED}: .*{complaint}"):
        Forkserver(with_torch=False)


def files_in(child):
    return sorted(str(path.relative_to(child.scratch)) for path in child.scratch.rglob("*") if path.is_file())


def test_miopen_starts_from_a_copy_of_the_users_databases(spawn, monkeypatch, tmp_path):
    kernels = write(tmp_path / "home/.cache/miopen/3.4.0/gfx942.ukdb", "compiled")
    write(tmp_path / "tmp/gfx942.HIP.3_4_0.ufdb.txt")
    (tmp_path / "tmp/link.udb").symlink_to(write(tmp_path / "tmp/notes.txt"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MIOPEN_USER_DB_PATH", str(tmp_path / "tmp"))
    child, other = spawn(environment={miopen.WANTED: "1"}), spawn()

    copy = ".cache/miopen/3.4.0/gfx942.ukdb"
    assert (files_in(child), files_in(other)) == ([copy, ".config/miopen/gfx942.HIP.3_4_0.ufdb.txt"], [])
    assert evaluate(child, f"(Path.home() / {copy!r}).read_text()") == "compiled"
    assert attempt(child, f"(Path.home() / {copy!r}).write_text('planted')") == DONE
    assert kernels.read_text() == "compiled"
    for each in (child, other):
        assert Path(evaluate(each, "os.environ['MIOPEN_USER_DB_PATH']")) == each.scratch / ".config/miopen"
