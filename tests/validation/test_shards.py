import contextlib
import dataclasses
import importlib.util
import socket

import pytest

import release
from tests.release.making import pair, question, run, write_recipe
from tests.validation import processes as real
from validation.contract import Convention, Job, Language, SetupError, Shard


def test_keys_and_shards_never_change():
    job = Job("name", Convention.MODEL, Language.TRITON, "référence", "kernel", baseline_code="other")
    assert job.key == "89e0500aa21a5163d2046919b295a241"
    assert [index for index in range(7) if Shard(index, 7).holds(job.reference_code)] == [2]
    assert dataclasses.replace(job, kernel_code="edited").key != job.key


def test_shards_are_disjoint_complete_and_even_and_keep_tasks_whole(tmp_path):
    rows = [pair(f"{size}-{variant}", size) for size in range(1, 301) for variant in "ab"]
    folder = write_recipe(tmp_path / "v1", a=[*rows, {"name": "broken"}], b=[question("q")])
    settings = [release.Settings(release.Device.NONE, shard=release.Shard(index, 3)) for index in range(3)]
    parts = [list(release.check(folder / "a.jsonl", settings=each)) for each in settings]
    assert sum(map(len, parts)) == len({entry.id for part in parts for entry in part}) == 601
    assert sum(len({entry.task_id for entry in part}) for part in parts) == 301
    assert all(160 < len(part) < 240 for part in parts)
    assert sum(release.validate(folder, settings=each).total.rows for each in settings) == 602


@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs torch and triton")
@pytest.mark.slow
def test_shards_write_into_one_folder_at_once_and_take_their_targets_along(tmp_path):
    job = real.variant("unparsable", "def")
    jobs = [
        dataclasses.replace(job, name=str(n), reference_code=f"{job.reference_code}#{n}") for n in range(6)
    ]
    assert {Shard(0, 2).holds(each.reference_code) for each in jobs} == {True, False}
    command = real.command(tmp_path, jobs, "--device", "cpu", "--target", "sm_90")
    with contextlib.ExitStack() as stack:
        for shard in [
            stack.enter_context(real.started([*command, "--shard", part])) for part in ("0/2", "1/2")
        ]:
            assert "; 0 reused" in real.finish(shard)
    assert real.stored(tmp_path, jobs) == {each.name: [["compile_error"]] * 2 for each in jobs}


@pytest.mark.parametrize("text", ["2/2", "0/0", "-1/2", "1", "", "a/b", "1/2/3"])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(SetupError, match="--shard"):
        Shard.parse(text)


def test_options_that_cannot_work_say_why(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[pair("k")])
    for arguments, cause in (
        (("build", folder, "--out", tmp_path / "out", "--shard", "0/2"), "a release is built whole"),
        (("validate", folder, "--write-jobs", tmp_path / "jobs", "--shard", "0/2"), "runs nothing"),
        (("check", folder / "a.jsonl", "--ray", "auto"), "pip install ray"),
    ):
        refused = run(*arguments, before="sys.modules['ray'] = None")
        assert refused.returncode == 2 and cause in refused.stderr


def test_a_wrong_ray_address_is_refused_at_once():
    connection = pytest.importorskip("validation.executors.cluster")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address, cause in ((f"127.0.0.1:{deaf.getsockname()[1]}", "no cluster"), ("6379", "HOST:PORT")):
            with pytest.raises(SetupError, match=cause), connection.connected(address):
                pass
