"""The files of a release, as their consumers see them."""

import hashlib
import json
import re
import shutil

import datasets
import duckdb
import pyarrow.parquet as pq
import pytest
import yaml
from markdown_it import MarkdownIt

import release
from release.building.writing import parquet
from release.store.columns import ARROW_SCHEMA
from release.validation.contract import RULES, protocol
from tests.release.making import H100, ROOT, build, pair, record, rows_by_name, tree, write_recipe

SPLITS = {"kernels": {"train": 8, "rejected": 1}, "questions": {"train": 2}, "hollow": {"rejected": 1}}
PAGES = {
    "README.md",
    "CORPUS_AUDIT.md",
    "VALIDATION_PROTOCOL.md",
    "LICENSES_AND_PROVENANCE.md",
    "croissant.json",
}


def load(out, subset, cache, **options):
    return datasets.load_dataset(str(out), subset, cache_dir=str(cache), **options)


def test_the_files_are_these_and_the_manifest_has_their_hashes(mixed):
    files = tree(mixed)
    expected = {"evidence/verdicts.jsonl"}
    expected |= {f"charts/{name}.svg" for name in ("levels", "speedups", "operators")}
    for subset, splits in SPLITS.items():
        expected |= {f"{subset}/{subset}_statistics.json", f"{subset}/sample_entries.json"}
        expected |= {f"{subset}/data/{split}-00000-of-00001.parquet" for split in splits}
    assert files.keys() == PAGES | {"v0.2/manifest.json"} | {f"v0.2/{path}" for path in expected}
    listed = {file["path"]: file["sha256"] for file in json.loads(files["v0.2/manifest.json"])["files"]}
    assert listed == {path: hashlib.sha256(files[f"v0.2/{path}"]).hexdigest() for path in expected}
    assert not [path for path, content in files.items() if str(mixed.parent).encode() in content]


@pytest.mark.slow
@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("subset", SPLITS)
def test_datasets_loads_every_subset(mixed, tmp_path, subset, streaming):
    loaded = load(mixed, subset, tmp_path, streaming=streaming)
    rows = {split: list(loaded[split]) for split in loaded}
    assert {split: len(each) for split, each in rows.items()} == SPLITS[subset]
    written = rows_by_name(mixed)
    assert all(row == written[row["name"]] for each in rows.values() for row in each)
    assert all(split.features.arrow_schema.equals(ARROW_SCHEMA) for split in loaded.values())


def test_datasets_does_not_serve_an_earlier_build_from_its_cache(tmp_path):
    for claim in (2.0, 4.0):
        out = build(write_recipe(tmp_path / "v1", a=[pair("k", score_default=claim)]))
        assert load(out, "a", tmp_path / "cache", split="train")[0]["claimed_speedup"] == claim


def test_shards_and_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 1)
    monkeypatch.setattr(parquet, "SHARD_BYTES", 100_000)
    names = [f"k{number:03}" for number in range(4 * parquet.BATCH_ROWS)]
    out = build(write_recipe(tmp_path / "v1", a=[pair(name) for name in names]))
    shards = sorted((out / "v1/a/data").iterdir())
    assert [shard.name for shard in shards] == [f"train-0000{number}-of-00002.parquet" for number in (0, 1)]
    assert [pq.read_metadata(shard).num_row_groups for shard in shards] == [2, 2]
    assert pq.read_metadata(shards[0]).row_group(0).column(0).has_offset_index
    assert list(load(out, "a", tmp_path / "cache", split="train")["name"]) == names


def test_statistics(mixed):
    statistics = json.loads((mixed / "v0.2/kernels/kernels_statistics.json").read_text())
    counts = "SELECT count(*), count(DISTINCT task_id), count(DISTINCT kernel_id) FROM read_parquet(?)"
    [counted] = duckdb.execute(counts, [str(mixed / "v0.2/kernels/data/*.parquet")]).fetchall()
    assert (
        (statistics["rows"], statistics["unique_tasks"], statistics["unique_kernels"]) == counted == (9, 3, 9)
    )
    assert statistics["statuses"] == {
        "verified": 5,
        "emulated": 1,
        "compiled": 1,
        "unchecked": 1,
        "rejected": 1,
    }
    assert statistics["levels"] == {"L1": 5, "L2": 4}
    assert statistics["findings"] == {"mismatch": 1, "not_run": 1}
    assert (statistics["operators"], statistics["ported_rows"]) == ({"relu": 9}, 1)
    columns = ("device", "baseline", "ported", "rows", "faster", "median", "geometric_mean")
    assert [tuple(group[column] for column in columns) for group in statistics["speedups"]] == [
        (H100.device, "eager", False, 2, 1, 2.125, 1.0),
        (H100.device, "eager", True, 1, 1, 16.0, 16.0),
        (H100.device, "torch.compile", False, 1, 1, 32.0, 32.0),
        ("NVIDIA H200", "eager", False, 1, 1, 8.0, 8.0),
    ]


def test_samples_are_few_varied_and_independent_of_order(tmp_path):
    rows = [pair(f"k{number}", level=1) for number in range(40)]
    rows += [pair("rare", level=3), pair("long", level=2, note="x" * 100_000)]
    samples = []
    for ordered in (rows, rows[::-1]):
        out = build(write_recipe(tmp_path / "v1", a=ordered))
        samples.append([row["name"] for row in json.loads((out / "v1/a/sample_entries.json").read_text())])
    assert samples[0] == samples[1]
    assert len(samples[0]) == 10 and "rare" in samples[0] and "long" not in samples[0]


def test_the_published_evidence_alone_gives_the_same_bytes_elsewhere(mixed_recipe, mixed, tmp_path):
    moved = shutil.copytree(mixed_recipe, tmp_path / "v0.2", ignore=shutil.ignore_patterns("evidence"))
    shutil.copytree(mixed / "v0.2/evidence", moved / "evidence")
    record(moved, "fast", speedup=9.0, finished="2020-01-01T00:00:00Z")  # superseded, so not published
    assert tree(build(moved, tmp_path / "a=b [1]")) == tree(mixed)
    assert len(rows_by_name(tmp_path / "a=b [1]")) == 12
    jobs = [
        json.loads(line)["job"] for line in (mixed / "v0.2/evidence/verdicts.jsonl").read_text().splitlines()
    ]
    assert jobs == sorted(jobs) and len(jobs) == 9


def test_the_card_counts(mixed):
    card = (mixed / "README.md").read_text()
    assert "12 rows: 6 unique tasks and 9 unique kernels" in card
    assert "on a GPU: 5, of which 1 are HIP" in card


def test_the_protocol_page_says_what_ran(mixed):
    page = (mixed / "VALIDATION_PROTOCOL.md").read_text()
    assert f"| `task` | {protocol.CHECKS['task']} | 3 |" in page
    assert re.search(r"\| `streams` \|.*\| 0 \|", page)
    assert re.search(r"\| `mismatch` \| kernel \| error \|.*\| 1 \|", page)
    for fact in ("| Sandbox | landlock |", "| Sandbox | none |", "nvcc 13.0", "| Timing | events (2) |"):
        assert fact in page
    assert all(f"`{code}`" in page for code in RULES)


@pytest.mark.parametrize(
    "text",
    ["<img src=x> **b** _i_ [l](u) a|b `c` &amp; \\ {{ 7 }}", "1. no\n---\nlicense: x\n\n# h\n```", "1e3"],
)
def test_text_stays_text_in_markdown_and_yaml(tmp_path, text):
    quoted = json.dumps(text)
    toml = f"title = {quoted}\ndescription = {quoted}\ncitation = {quoted}\n"
    toml += f'[[overrules]]\nentry = "k"\nstatus = "rejected"\nreason = {quoted}'
    row = {"name": "k", "question_instruction": "?", "answer_text": "!", "meta": {"operation": [text]}}
    out = build(write_recipe(tmp_path / "v1", toml, a=[row]))
    _, header, body = re.split(r"^---$", (out / "README.md").read_text(), maxsplit=2, flags=re.MULTILINE)
    assert yaml.safe_load(header)["pretty_name"] == text
    [operator, *_] = rows_by_name(out)["k"]["operators"]
    shown = {body: text, (out / "VALIDATION_PROTOCOL.md").read_text(): text}
    for page, expected in (shown | {(out / "CORPUS_AUDIT.md").read_text(): operator}).items():
        tokens = MarkdownIt("commonmark").enable("table").parse(page)
        texts = [child.content for token in tokens for child in token.children or () if child.type == "text"]
        assert any(" ".join(expected.split()) in each for each in texts)
    assert MarkdownIt().parse(body)[-1].content == text + "\n"


def test_a_licence_that_the_hub_does_not_know_is_other(tmp_path):
    out = build(write_recipe(tmp_path / "v1", 'license = "researchrail"', a=[pair("k")]))
    header = next(yaml.safe_load_all((out / "README.md").read_text().split("<!--")[0]))
    assert (header["license"], header["license_name"]) == ("other", "researchrail")


@pytest.mark.slow
def test_the_real_files_are_accounted_for(tmp_path):
    data = ROOT.parent / "shared/data"
    if not data.is_dir():
        pytest.skip("../shared/data is absent")
    release.init(tmp_path / "v1", [data / "cuda-l1/h100.json", data / "ai-cuda-engineer/subset.jsonl"])
    counts = "SELECT count(*), count(DISTINCT id), count(*) FILTER (split = 'rejected'), count(speedup)"
    rows = release.query(build(tmp_path / "v1"), f"{counts} FROM entries GROUP BY subset ORDER BY 1")
    assert [tuple(row.values()) for row in rows] == [(102, 102, 0, 0), (250, 250, 40, 0)]
