import json
import shutil

import pytest

from release.building.pages.documents import PAGES
from release.model.errors import CheckFailed, InputError
from release.publishing import publish as publishing
from release.publishing import remote
from release.publishing.publish import publish
from release.publishing.upload import check_card
from tests.release.hub_server.hub import Account
from tests.release.making import build, pair, run, tree, write_recipe
from tests.release.publishing.releases import REPO, holds, under, writes

SHARD = "v0.2/kernels/data/train-00000-of-00001.parquet"


def existing(hub, files, private=True):
    repository = hub.create(REPO, private=private)
    repository.commit(files)
    return repository


def test_a_version_is_one_private_commit_with_a_tag_and_a_second_run_writes_nothing(hub, out):
    done, repository = publish(out), hub.repositories[REPO]
    assert (done.outcome, repository.is_private, len(repository.history())) == ("published", True, 2)
    assert repository.tags == {"v0.2": done.commit} and repository.resolve("main") == done.commit
    assert holds(repository.files(), out / "v0.2")
    assert {path.split("/")[0] for path in repository.files()} == {".gitattributes", "v0.2", *PAGES}
    hub.requests.clear()
    again = publish(out)
    assert (again.outcome, again.commit, writes(hub)) == ("unchanged", done.commit, [])


@pytest.mark.slow
def test_the_command_prints_the_plan_and_a_dry_run_stops_there(hub, out):
    before = tree(out)
    dry = run("publish", out, "--repo", "lab/other", "--public", "--dry-run")
    assert (dry.returncode, writes(hub), tree(out)) == (0, [], before)
    assert all(text in dry.stdout for text in ("lab/other (public)", "create the repo", SHARD, "as v0.2"))
    real = run("publish", out, "--repo", "lab/other", "--public", "--json")
    repository, report = hub.repositories["lab/other"], json.loads(real.stdout)
    assert (report["outcome"], report["commit"]) == ("published", repository.tags["v0.2"])
    assert dry.stdout.rpartition("This was")[0] in real.stderr
    assert not repository.is_private
    assert b"lab/other" in repository.files()["README.md"]
    assert REPO.encode() not in repository.files()["README.md"]


def test_other_content_under_a_tag_is_refused(hub, out, other):
    publish(out)
    hub.requests.clear()
    with pytest.raises(CheckFailed, match=r"already has the tag v0.2, with other content.*new `version`"):
        publish(other)
    assert writes(hub) == []


def test_stale_files_go_and_unchanged_ones_are_not_sent(hub, out, other):
    publish(out)
    repository = hub.repositories[REPO]
    repository.tags.clear()
    theirs = {"v0.2/NOTES.md": b"mine", "paper.pdf": b"%PDF", "v9/manifest.json": b"[1]"}
    repository.commit({**theirs, "v0.2/kernels/sample_entries.json": b"[]"})
    before, done = repository.files(), publish(other)
    after = repository.files("v0.2")
    assert under("v0.2", after) == tree(other / "v0.2") | {"NOTES.md": b"mine"}
    assert theirs.items() <= after.items()
    assert {change.path for change in done.plan.changes} == {
        path for path in before | after if before.get(path) != after.get(path)
    }


def test_an_older_version_gets_a_branch_and_leaves_main_to_the_newest(hub, out):
    newest, older = publish(out), publish(out / "v0.1", REPO)
    repository = hub.repositories[REPO]
    assert repository.resolve("main") == newest.commit
    assert repository.resolve("release-v0.1") == repository.tags["v0.1"] == older.commit
    assert holds(repository.files("v0.1"), out / "v0.1") and not under("v0.2", repository.files("v0.1"))
    repository.tags.pop("v0.1")
    assert publish(out / "v0.1", REPO).commit == repository.resolve("release-v0.1") == older.commit


def test_a_preview_has_no_rows_and_no_tag_and_the_full_version_replaces_it(hub, out, other):
    assert [publish(out, preview=True).outcome for _ in range(2)] == ["previewed", "unchanged"]
    repository = hub.repositories[REPO]
    shown = under("v0.2", repository.files())
    assert {"kernels/sample_entries.json", "questions/questions_statistics.json"} <= shown.keys()
    assert not [path for path in shown if path.endswith((".parquet", ".jsonl", "manifest.json"))]
    assert (repository.tags, list(out.glob(".published*"))) == ({}, [])
    publish(other)
    assert holds(repository.files("v0.2"), other / "v0.2")


@pytest.mark.slow
def test_a_preview_has_no_rows_of_a_subset_in_the_folder_of_the_charts(hub, tmp_path):
    publish(build(write_recipe(tmp_path / "v1", charts=[pair("relu")])), REPO, preview=True)
    assert under("v1/charts", hub.repositories[REPO].files()).keys() == {
        *("levels.svg", "operators.svg", "charts_statistics.json", "sample_entries.json")
    }


def test_what_a_preview_uploaded_is_not_sent_again(out):
    publish(out, preview=True)
    assert not [change for change in publish(out).plan.changes if change.path.endswith("entries.json")]


@pytest.mark.parametrize("version", ["v0.1", "v0.2"])
def test_a_preview_does_not_replace_a_full_version(hub, out, version):
    publish(out / version, REPO)
    hub.requests.clear()
    with pytest.raises(InputError, match=f"holds {version} in full.*another --repo"):
        publish(out, preview=True)
    assert writes(hub) == []


@pytest.mark.parametrize(
    "path", ["README.md", "CORPUS_AUDIT.md", "v0.2/manifest.json", SHARD, "v0.2/kernels/data/more.parquet"]
)
def test_someone_elses_file_is_replaced_only_when_asked(hub, out, path):
    repository = existing(hub, {path: b"# Ours"})
    with pytest.raises(InputError, match=f"{path}, which kernel-release did not write; add --overwrite"):
        publish(out)
    assert writes(hub) == []
    publish(out, overwrite=True)
    assert holds(repository.files("v0.2"), out / "v0.2")


def test_a_blank_card_and_a_gitignore_are_not_in_the_way(hub, out):
    repository = existing(hub, {"README.md": b"---\r\nlicense: mit\r\n---\r\n", ".gitignore": b"*.parquet\n"})
    publish(out)
    assert holds(repository.files("v0.2"), out / "v0.2")


@pytest.mark.parametrize(("private", "advice"), [(False, "add --public"), (True, "leave out --public")])
def test_the_visibility_is_never_a_surprise(hub, out, private, advice):
    repository = existing(hub, {"notes.txt": b""}, private)
    with pytest.raises(InputError, match=advice):
        publish(out, public=private)
    assert writes(hub) == []
    assert publish(out, public=not private).outcome == "published" and repository.is_private == private


def test_a_pull_request_is_opened_once_kept_up_to_date_and_tagged_once_merged(hub, out, other):
    repository = existing(hub, {"README.md": b"# Ours"})
    head = repository.resolve("main")
    first, second = publish(other, create_pr=True), publish(other, create_pr=True)
    assert (first.outcome, first.url) == ("proposed", f"{hub.url}/datasets/{REPO}/discussions/1")
    assert (second.url, second.commit, second.plan.is_idle) == (first.url, first.commit, True)
    assert publish(out, create_pr=True).url == first.url
    assert holds(repository.files("refs/pr/1"), out / "v0.2")
    assert (repository.resolve("main"), repository.tags, list(out.glob(".published*"))) == (head, {}, [])
    merged = repository.merge(1)
    later = repository.commit({"README.md": b"# Ours again"})
    assert publish(out, create_pr=True).outcome == "published"
    assert (repository.tags, repository.resolve("main")) == ({"v0.2": merged}, later)
    assert len(repository.pull_requests) == 1


def test_a_guest_can_propose_and_leaves_the_pull_requests_of_others_alone(hub, out):
    repository = existing(hub, {"notes.txt": b""}, private=False)
    for _ in range(4):
        repository.open_pull_request("Publish v0.2", "stranger", "main", repository.resolve("main"))
    hub.accounts["hf_guest"] = Account("guest")
    hub.token_file.write_text("hf_guest")
    with pytest.raises(InputError, match=r"403.*--create-pr"):
        publish(out, public=True)
    assert {publish(out, public=True, create_pr=True).url[-2:] for _ in range(2)} == {"/5"}


def test_a_damaged_release_is_not_sent(hub, out):
    (out / SHARD).write_bytes((out / SHARD).read_bytes()[:-1])
    with pytest.raises(CheckFailed, match=SHARD):
        publish(out)
    assert hub.requests == []


@pytest.mark.parametrize("path", [SHARD, "v0.2/kernels/sample_entries.json", "v0.2/manifest.json"])
def test_a_file_that_changes_after_the_plan_is_not_committed(hub, out, path):
    hub.fail("create", action=lambda: (out / path).write_bytes(b"other"))
    with pytest.raises(CheckFailed, match=f"{path} changed after it was verified"):
        publish(out)
    assert len(hub.repositories[REPO].history()) == 1


def test_a_large_file_that_changes_during_the_upload_is_not_committed(hub, out, monkeypatch):
    monkeypatch.setattr(remote, "SMALL_BYTES", 0)
    hub.fail("preupload", action=lambda: (out / SHARD).write_bytes((out / SHARD).read_bytes()[::-1]))
    with pytest.raises(CheckFailed, match=f"{SHARD} changed after it was verified"):
        publish(out)
    assert len(hub.repositories[REPO].history()) == 1


@pytest.mark.parametrize("path", ["v0.2/kernels/sample_entries.json", "v0.2/manifest.json"])
def test_a_file_that_changes_right_after_verify_is_not_sent(hub, out, other, monkeypatch, path):
    verify = publishing.verify
    monkeypatch.setattr(
        publishing, "verify", lambda _: (verify(out), shutil.copy(other / path, out / path))[0]
    )
    with pytest.raises(CheckFailed, match=f"{path} changed after it was verified"):
        publish(out)
    assert hub.requests == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [(None, "--repo OWNER/NAME"), ("kernels", "OWNER/NAME"), ("a/b/c", "OWNER/NAME"), ("lab/a b", "--repo")],
)
def test_a_wrong_name_is_refused(hub, out, name, cause):
    with pytest.raises(InputError, match=cause):
        publish(out / "v0.1", name)
    assert hub.requests == []


def test_a_branch_with_the_name_of_the_version_is_refused(hub, out):
    existing(hub, {"a": b""}).commit({}, "v0.2")
    with pytest.raises(InputError, match=r"has a branch v0\.2"):
        publish(out)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("license: mit", "license: MIT", "not a lower-case id"),
        ("license: mit", "license: other\nlicense_name: x\nlicense_link: http://x", "neither an https"),
        ("license: mit", "license: [", "not YAML"),
        ("config_name: kernels", "config_name: 0.10", "name of a config"),
        ("split: train", "split: all", "name of a split"),
        ("configs:", "others:", "no configs"),
        (SHARD, "absent.parquet", "absent.parquet is named and not uploaded"),
    ],
)
def test_the_card_is_checked_without_the_hub(built, old, new, fault):
    files = tree(built / "out")
    check_card(card := files["README.md"].decode(), files)
    with pytest.raises(CheckFailed, match=fault):
        check_card(card.replace(old, new), files)
