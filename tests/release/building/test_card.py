"""The card, the samples and croissant.json, as their readers see them."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys

import datasets
import mlcroissant
import pytest
import yaml
from markdown_it import MarkdownIt

import release
from release.building.pages.documents import PAGES, write_documents
from release.building.writing import parquet
from release.building.writing.subset import SAMPLE_ROWS, Sampler
from release.inspecting.verify.versions import verify
from release.store.versions import open_release
from release.validation.contract import Environment
from tests.release.cli.test_commands import invoke
from tests.release.editing import earlier_release, edit_rows, flip, rehash
from tests.release.hub_server import serving
from tests.release.making import H100, build, pair, record, rows_by_name, tree, write_recipe, write_rows

STATED = """
license = "lab-licence-1"
license_link = "https://example.org/licence"
repository = "lab/kernels"
citation = "@misc{kernels, title = {Kernels}}"

[responsible_ai]
limitations = "Small shapes only."
biases = "Mostly ReLU."
personal_information = "It names nobody."
use_cases = "Teaching."
social_impact = "Cheaper models."
synthetic = false
derived_from = ["https://example.org/tasks"]
generated_by = "Collected by a script."
"""
LOOPBACK_ONLY = """
import datasets, duckdb, functools
datasets.config.USE_PARQUET_EXPORT = False
duckdb.connect = functools.partial(duckdb.connect, config={"autoinstall_known_extensions": False})
"""


@pytest.fixture(autouse=True)
def private_datasets(monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")


@pytest.fixture(scope="module")
def stated(tmp_path_factory):
    return build(write_recipe(tmp_path_factory.mktemp("stated") / "v1", STATED, a=[pair("k")]))


def card(out):
    _, header, body = re.split(r"^---$", (out / "README.md").read_text(), maxsplit=2, flags=re.MULTILINE)
    return yaml.safe_load(header), body


def snippets(out):
    return re.findall(r"```python\n(.*?)```", card(out)[1], re.DOTALL)


def run_snippets(out):
    exec("\n".join(snippets(out)), scope := {})
    return scope


@pytest.mark.slow
@pytest.mark.parametrize("age", ["today's", "earlier"])
def test_the_snippets_run_in_the_folder(mixed, tmp_path, monkeypatch, age):
    out = earlier_release(tmp_path / "out") if age == "earlier" else shutil.copytree(mixed, tmp_path / "out")
    write_documents(open_release(out), out)
    monkeypatch.chdir(out)
    results = run_snippets(out)
    assert (len(results["rows"]), len(results["verified"]), results["fastest"][0][1]) == (8, 5, "compared")
    for line in re.search(r"```sh\n(.*?)\n```", card(out)[1], re.DOTALL)[1].splitlines():
        assert invoke(*line.partition("#")[0].replace("NAME", "fast").split()[1:]).stdout


@pytest.mark.slow
def test_the_snippets_run_on_the_hub_at_the_versions_tag(mixed, tmp_path):
    write_documents(open_release(mixed), tmp_path, repository="lab/kernels")
    program = [LOOPBACK_ONLY, *snippets(tmp_path), "print(len(rows), len(verified), fastest[0][1])"]
    with serving() as hub:
        repository = hub.create("lab/kernels")
        repository.tags["v0.2"] = repository.commit(tree(mixed) | tree(tmp_path))
        repository.commit(dict.fromkeys(tree(mixed)))
        printed = subprocess.check_output([sys.executable, "-c", "\n".join(program)], text=True, timeout=240)
    assert printed == "8 5 compared\n"


def test_the_snippet_does_not_start_with_rejected_rows(tmp_path):
    out = build(write_recipe(tmp_path / "v1", a=[pair("empty", custom_code=None)], b=[pair("k")]))
    assert '"b", split="train"' in card(out)[1]


def test_a_preview_says_so_and_loads_its_samples_as_what_they_are(mixed, tmp_path, monkeypatch):
    out = shutil.copytree(mixed, tmp_path / "out", ignore=shutil.ignore_patterns("data", "evidence"))
    write_documents(open_release(mixed), out, preview=True)
    monkeypatch.chdir(out)
    assert "This is a preview" in card(out)[1] and ".parquet" not in (out / "README.md").read_text()
    assert sorted(run_snippets(out)["verified"]["speedup"]) == [0.25, 4, 8, 16, 32]
    assert {split: len(rows) for split, rows in datasets.load_dataset(str(out), "questions").items()} == {
        "preview": 2
    }
    assert not mlcroissant.Dataset(out / "croissant.json").metadata.distribution


def test_the_card_shows_the_charts_that_exist_and_links_to_nothing_else(mixed, stated):
    for out in (mixed, stated):
        links = set(re.findall(r"\]\((.*?)\)", card(out)[1]))
        charts = {name for name in tree(out) if name.endswith(".svg")}
        assert charts and links == charts | {name for name in PAGES[1:] if name.endswith(".md")}


def test_the_recipes_statements_reach_the_card_and_croissant(stated):
    header, body = card(stated)
    assert [header[key] for key in ("license", "license_name", "license_link")] == [
        *("other", "lab-licence-1", "https://example.org/licence")
    ]
    assert 'load_dataset("lab/kernels", "a", split="train", revision="v1")' in body
    assert "None of it was written by a model" in body and "No row of this version was timed" in body
    text = (stated / "croissant.json").read_text()
    for statement in re.findall(r'= \[?"(.*)"', STATED)[1:]:
        assert statement in body and statement in text
    assert json.loads(text)["rai:hasSyntheticData"] is False
    metadata = mlcroissant.Dataset(stated / "croissant.json").metadata
    assert (metadata.data_biases, metadata.data_social_impact) == (["Mostly ReLU."], "Cheaper models.")


def test_on_the_hub_an_unknown_licence_links_to_an_address_and_so_do_the_shards(tmp_path):
    out = build(write_recipe(tmp_path / "v1", 'license = "researchrail"', a=[pair("k")]))
    write_documents(open_release(out), out, repository="lab/k")
    hub, shard = "https://huggingface.co/datasets/lab/k", "v1/a/data/train-00000-of-00001.parquet"
    assert card(out)[0]["license_link"] == f"{hub}/blob/v1/LICENSES_AND_PROVENANCE.md"
    [file] = json.loads((out / "croissant.json").read_text())["distribution"]
    assert file["contentUrl"] == f"{hub}/resolve/v1/{shard}"


def test_mlcroissant_reads_every_row(mixed, tmp_path):
    out = shutil.copytree(mixed, tmp_path / "out")
    dataset, written = mlcroissant.Dataset(out / "croissant.json"), rows_by_name(out)
    assert not dataset.metadata.issues.errors
    records = {
        record[f"{each.id}/name"].decode(): {key.removeprefix(f"{each.id}/"): record[key] for key in record}
        for each in dataset.metadata.record_sets
        for record in dataset.records(each.id)
    }
    assert records.keys() == written.keys()
    fast = records["fast"]
    assert fast.keys() == written["fast"].keys()
    assert (fast["speedup"], fast["operators"], fast["ported"], fast["question"]) == (
        4,
        [b"relu"],
        False,
        None,
    )
    assert [each["kernels/train/verdicts/speedup"] for each in fast["verdicts"]] == [None, 4]
    assert records["wrong"]["findings"][0]["kernels/rejected/findings/code"] == b"mismatch"
    flip(out / "v0.2/hollow/data/rejected-00000-of-00001.parquet", 100)
    with pytest.raises(mlcroissant.GenerationError):
        list(dataset.records("hollow/rejected"))


@pytest.mark.slow
def test_mlcroissant_reads_a_split_of_several_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 1)
    monkeypatch.setattr(parquet, "SHARD_BYTES", 1)
    out = build(
        write_recipe(tmp_path / "v1", a=[pair(f"k{number}") for number in range(parquet.BATCH_ROWS + 1)])
    )
    dataset = mlcroissant.Dataset(out / "croissant.json")
    assert [len(list(dataset.records(f"a/train-{number}"))) for number in (0, 1)] == [parquet.BATCH_ROWS, 1]
    assert verify(out) == []


@pytest.mark.slow
def test_a_build_replaces_its_own_croissant_and_nobody_elses(mixed_recipe, mixed, tmp_path):
    out = earlier_release(tmp_path / "out")
    (out / "croissant.json").write_text("{}")
    with pytest.raises(release.InputError, match=r"croissant\.json: was not written by a build"):
        build(mixed_recipe, out)
    (out / "croissant.json").unlink()
    for _ in range(2):
        assert tree(build(mixed_recipe, out)) == tree(mixed)


def sampled(*rows):
    sampler = Sampler()
    for number, row in enumerate(rows):
        plain = {"level": "L1", "qa_kind": None, "kind": "kernel", "status": "verified", "withheld": False}
        sampler.add({"id": f"{number:03}"} | plain | row)
    return sampler.rows()


def test_samples_cover_every_level_and_kind_though_there_are_more_groups_than_samples():
    levels, kinds = {"L1", "L2", "L3", "L4"}, {"kernel", "task", "qa"}
    statuses = {"verified", "compiled", "unchecked", "rejected"}
    rows = sampled(*({"level": a, "kind": b, "status": c} for a in levels for b in kinds for c in statuses))
    assert len(rows) == SAMPLE_ROWS
    assert ({row["level"] for row in rows}, {row["kind"] for row in rows}) == (levels, kinds)


def test_samples_leave_out_long_and_withheld_rows_unless_there_are_no_others():
    long, longer = ({"messages": [{"content": "x" * size}]} for size in (50_000, 60_000))
    assert [row["id"] for row in sampled({"withheld": True}, long, {})] == ["002"]
    assert [row["id"] for row in sampled({"withheld": True}, longer, long)] == ["002"]


HOSTILE = "=A1 <img src=x> **b** [l](u) a|b `c` '); DROP VIEW entries; -- {{ 7 }} \x1b]0;t\x07 \u202e"
SEEN = HOSTILE.replace("\x1b", r"\x1b").replace("\x07", r"\x07").replace("\u202e", r"\u202e")


@pytest.mark.slow
def test_a_rows_text_stays_text_everywhere(tmp_path):
    quoted, address = json.dumps(HOSTILE), json.dumps(f"https://example.org/{HOSTILE}")
    toml = f"[responsible_ai]\nbiases = {quoted}\nderived_from = [{address}]"
    folder = write_recipe(
        tmp_path / "v1", toml, a=[pair(HOSTILE, license=HOSTILE), pair("b", custom_code=HOSTILE)]
    )
    record(folder, HOSTILE, Environment(H100.platform, HOSTILE, None, "2", None, None))
    out = build(folder)
    assert verify(out) == []
    for page in (name for name in PAGES if name.endswith(".md")):
        text = card(out)[1] if page == "README.md" else (out / page).read_text()
        parts = [part for token in MarkdownIt().enable("table").parse(text) for part in token.children or ()]
        assert not [part for part in parts if part.type == "html_inline" or part.attrs.get("href") == "u"]
        assert "\x1b" not in text and "\u202e" not in text
        assert "LICENSES" in page or any(SEEN in part.content for part in parts if part.type == "text")
    query = "SELECT name FROM entries WHERE status = 'verified'"
    assert list(csv.reader(io.StringIO(invoke("audit", out, "--csv", "--sql", query).stdout)))[1] == [
        f"'{SEEN}"
    ]
    results = [invoke("audit", out), invoke("show", out, HOSTILE), invoke("show", out, "b")]
    edit_rows(next(out.rglob("*.parquet")), lambda rows: rows[0].update(evidence_key="0" * 32))
    rehash(out, "v1")
    for result in (*results, invoke("verify", out, code=1)):
        assert SEEN in result.output and "\x1b" not in result.output


@pytest.mark.slow
def test_a_curated_release_says_what_was_done_and_verifies(tmp_path):
    toml = '[splits]\ntest = 0.5\n[[benchmarks]]\nname = "Bench"\nsources = ["bench.jsonl"]'
    tasks = [pair(name) | {"ref_code": f"def {name}(x):\n    return x.{name}()\n"} for name in ("exp", "sum")]
    folder = write_recipe(tmp_path / "v1", toml, a=[pair("leak"), *tasks], b=tasks[:1])
    write_rows(folder / "bench.jsonl", [pair("benchmark")])
    record(folder, "leak")
    record(folder, "exp")
    out = build(folder)
    assert verify(out) == []
    lines = ["Tasks were compared with those of: Bench.", "| a | 1 | 1 | 1 | 0 |", "| a | contaminated | 1 |"]
    assert {*lines, "| b | exact | a | 1 | 0 |"} <= {*card(out)[1].splitlines()}
