"""A version that was published cannot be changed by a build."""

import fcntl
import json
import os
import shutil

import pytest

from release.inspecting.verify.versions import verify
from release.model.errors import CheckFailed, InputError
from release.publishing.publish import publish
from tests.release.making import build, tree, write_recipe
from tests.release.publishing.releases import OLD_KERNELS, REPO


@pytest.mark.slow
def test_only_the_same_content_can_be_built_again(hub, built, out, tmp_path):
    publish(out / "v0.1", REPO)
    before = tree(out)
    assert tree(build(built / "v0.1", out)) == before and verify(out) == []
    assert not [path for path in hub.repositories[REPO].files() if ".published" in path]
    for toml, kernels, file in [
        ("", OLD_KERNELS[:1], "train-00000"),
        ('title = "New"', OLD_KERNELS, "manifest"),
    ]:
        changed = write_recipe(tmp_path / "v0.1", f'license = "mit"\n{toml}', kernels=kernels)
        with pytest.raises(CheckFailed, match=f"published to {REPO}.*{file}.*new `version`.*delete"):
            build(changed, out)
        assert tree(out) == before
    build(write_recipe(tmp_path / "v0.3", kernels=OLD_KERNELS), out)
    (out / ".published-v0.1.json").unlink()
    assert tree(build(changed, out))["v0.1/manifest.json"] != before["v0.1/manifest.json"]


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "damaged"), ("[]", "damaged"), ('{"format": 2}', "upgrade")]
)
def test_a_record_that_cannot_be_read_stops_the_build(built, out, text, cause):
    (file := out / ".published-v0.1.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        build(built / "v0.1", out)
    commit = publish(out / "v0.1", REPO).commit
    assert json.loads(file.read_text())["commit"] == commit


def test_another_build_in_the_place_of_a_published_version_is_noticed(out, other):
    publish(out)
    shutil.copy(out / ".published-v0.2.json", other)
    [difference] = verify(other)
    assert difference.file == "v0.2/manifest.json" and f"published to {REPO}" in difference.message
    assert verify(out) == []


def test_no_build_can_start_while_a_version_is_on_its_way(hub, out):
    def try_the_lock():
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            refusals.append(True)

    folder, refusals = os.open(out, os.O_RDONLY), []
    hub.fail("tag", action=try_the_lock)
    publish(out / "v0.2")
    try_the_lock()
    os.close(folder)
    assert refusals == [True]
