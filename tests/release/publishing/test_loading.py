"""What users get from a published repository, with `datasets` and DuckDB."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pyarrow.parquet as pq
import pytest

from release.publishing.publish import publish
from release.store.versions import open_release
from tests.release.publishing.releases import REPO

LOADING = """
from datasets import load_dataset
splits = load_dataset({repository!r}, {subset!r}, revision={revision!r}, streaming={streaming})
result = {{name: list(rows) for name, rows in splits.items()}}
"""
QUERYING = """
import duckdb, huggingface_hub
connection = duckdb.connect()
connection.register_filesystem(huggingface_hub.HfFileSystem())
files = "hf://datasets/{repository}@{version}/{version}/{subset}/data/*.parquet"
result = connection.read_parquet(files).order("id").arrow().read_all().to_pylist()
"""


def results(snippets):
    command = [sys.executable, Path(__file__).with_name("consumer.py")]
    done = subprocess.run(command, input=json.dumps(snippets), capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def subsets_of(folder):
    def rows(split):
        return [row for file in split.files for row in pq.read_table(folder / file).to_pylist()]

    subsets = open_release(folder).manifest.subsets
    return {subset.name: {split.name: rows(split) for split in subset.splits} for subset in subsets}


def snippets_of(files):
    return re.findall(r"^```python\n(.*?)^```", files["README.md"].decode(), re.MULTILINE | re.DOTALL)


@pytest.mark.slow
def test_each_tag_loads_its_own_rows_whatever_the_order_of_publication(hub, out):
    expected = {}
    for repository, versions in {REPO: ["v0.1", "v0.2"], "lab/backwards": ["v0.2", "v0.1"]}.items():
        for version in versions:
            publish(out / version, repository)
            for subset, splits in subsets_of(out / version).items():
                names = {"repository": repository, "subset": subset, "version": version}
                for streaming in (False, True):
                    expected[LOADING.format(**names, revision=version, streaming=streaming)] = splits
                rows = (row for rows in splits.values() for row in rows)
                expected[QUERYING.format(**names)] = sorted(rows, key=lambda row: row["id"])
        newest = LOADING.format(repository=repository, subset="kernels", revision=None, streaming=False)
        expected[newest] = subsets_of(out / "v0.2")["kernels"]
    assert dict(zip(expected, results([*expected]), strict=True)) == expected


@pytest.mark.slow
def test_the_snippets_of_each_card_work(hub, out):
    publish(out / "v0.1", REPO)
    publish(out)
    snippets = []
    for version in ("v0.1", "v0.2"):
        loading, querying = snippets_of(hub.repositories[REPO].files(version))
        snippets.append(f"{loading}result = sorted(rows['name']), list(verified['name'])")
        snippets.append(f"{querying}result = len(entries), [row[1] for row in fastest]")
    assert results(snippets) == [[["gone", "relu"], []], [2, []], [["new", "relu"], ["relu"]], [4, ["relu"]]]


@pytest.mark.slow
def test_the_snippet_of_a_preview_works(hub, out):
    publish(out, preview=True)
    (loading,) = snippets_of(hub.repositories[REPO].files())
    assert results([f"{loading}result = sorted(rows['name'])"]) == [["new", "relu", "wrong"]]


@pytest.mark.parametrize("preview", [False, True])
def test_what_the_root_files_link_to_is_there(hub, out, preview):
    publish(out, preview=preview)
    repository = hub.repositories[REPO]
    text = "".join(content.decode() for path, content in repository.files().items() if "/" not in path)
    absolute = re.findall(rf"datasets/{REPO}/(?:blob|resolve)/([^/]+)/([^\s\")]+)", text)
    relative = [("main", path) for path in re.findall(r"\]\((?!https?:|#)([^)#]+)", text)]
    assert any(path.endswith(".svg") for _, path in absolute + relative)
    for revision, path in absolute + relative:
        assert unquote(path) in repository.files(revision)
