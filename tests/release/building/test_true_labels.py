"""Nothing is published under a false label."""

import json

import pytest
import yaml

import release
from release.building.pages.card import split_card
from release.model.leaks import scan
from release.publishing.upload import prepare_upload
from release.sources.folders import split_of
from release.store.versions import open_release
from tests.release.fakes import TOKEN
from tests.release.making import (
    REFERENCE,
    build,
    codes,
    pair,
    record,
    rows_by_name,
    tree,
    write_recipe,
    write_rows,
)


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("validation.jsonl", "validation"),
        ("data/kernels_test.jsonl.gz", "test"),
        ("kernels.test.jsonl", "test"),
        ("Test-Set 2.csv", "test"),
        ("test/part-0.parquet", "test"),
        ("test/train.json", "train"),
        ("hf://datasets/dev/test@abc/rows.jsonl", None),
        ("eval_results.json", None),
        ("eval/run.jsonl", None),
        ("dev-00000-of-00001-4fab.parquet", "dev"),
        ("latest.jsonl", None),
        ("unit_test_results.csv", None),
    ],
)
def test_a_name_gives_a_split(name, split):
    assert split_of(name) == split


def test_format_1_takes_only_whole_names_for_splits(tmp_path):
    built = rows_by_name(build(write_recipe(tmp_path / "v1", test=[pair("a")], passed_test=[pair("b")])))
    assert (built["a"]["split"], built["b"]["split"]) == ("test", "train")


def test_a_held_out_file_stays_out_of_train_unless_the_recipe_says(tmp_path):
    folder = write_recipe(tmp_path / "v1", validation=[pair("a")])
    assert rows_by_name(build(folder))["a"]["split"] == "validation"
    with (folder / "release.toml").open("a") as recipe:
        recipe.write('split = "train"\n')
    assert rows_by_name(build(folder))["a"]["split"] == "train"


def unlike(name, **fields):
    """A pair whose task resembles no other."""
    body = " + ".join(f"torch.{name}{step}(x)" for step in range(6))
    return pair(name, ref_code=REFERENCE.format(size=8).replace("torch.relu(x)", body), **fields)


def test_a_row_derived_from_a_benchmarks_task_is_contaminated(tmp_path):
    origins = {
        "path": "level1/19_ReLU.py",
        "number": "KernelBench level 1, problem 19",
        "other": "mine/l1_p19.py",
        "higher": "KernelBench/level2/19_ReLU.py",
    }
    rows = [unlike(name, origin=origin) for name, origin in origins.items()]
    toml = '[[benchmarks]]\nname = "KernelBench"\nsources = ["bench.jsonl"]\naction = "mark"'
    folder = write_recipe(tmp_path / "v1", toml, rows=[*rows, unlike("collection", source="KernelBench")])
    task = {"name": "19_ReLU", "level": 1, "problem_id": 19, "code": REFERENCE.format(size=8)}
    write_rows(folder / "bench.jsonl", [task])
    built = rows_by_name(build(folder))
    assert {name for name, row in built.items() if "contaminated" in codes(row)} == {"path", "number"}


def test_rows_of_one_origin_share_a_split_and_those_of_one_collection_need_not(tmp_path):
    family = [unlike(f"kin{number}", metadata={"parent_task": "attention"}) for number in range(12)]
    strangers = [unlike(f"any{number}", origin="KernelBook") for number in range(12)]
    built = rows_by_name(
        build(write_recipe(tmp_path / "v1", "[splits]\ntest = 0.5", rows=family + strangers))
    )
    assert [len({built[row["name"]]["split"] for row in rows}) for rows in (family, strangers)] == [1, 2]


@pytest.mark.parametrize(
    "before", ["\x1b[32m", "\x1b[m\x1b[K", r"\u001b[1;32m", "%20", "%3D", "%2520", r"\x20"]
)
def test_a_token_after_an_escape(before):
    text = f"key{before}{TOKEN}"
    assert [text[hit.start : hit.end] for hit in scan(text)] == [TOKEN]


@pytest.mark.parametrize(
    "author", ['{"email": "ada@lab.org", "na', "{'email': 'ada@lab.org'}", ["email: ada@lab.org"]]
)
def test_redact_blanks_text_that_it_cannot_open(tmp_path, author):
    rows = [pair("broken", author=author), pair("plain", author="anonymous emailer")]
    built = rows_by_name(
        build(write_recipe(tmp_path / "v1", '[screening]\nredact = ["author.email"]', rows=rows))
    )
    assert "ada@" not in str(built)
    assert "redacted" in codes(built["broken"])
    assert "anonymous" in built["plain"]["extra"]


def test_a_withheld_rows_name_is_nowhere(tmp_path):
    rows = [pair("kept") | {"name": "acme_secret", "license": "gpl-3.0"}, pair("kept")]
    folder = write_recipe(tmp_path / "v1", 'license = "mit"\n[screening]\nlicenses = ["mit"]', rows=rows)
    (folder / "rows").mkdir()
    for row in rows:
        write_rows(folder / f"rows/{row['name']}.jsonl", [row])
    recipe = folder / "release.toml"
    recipe.write_text(recipe.read_text().replace("rows.jsonl", "rows"))
    out = build(folder)
    assert sorted(row["withheld"] for row in rows_by_name(out).values()) == [False, True]
    assert "acme" not in f"{rows_by_name(out)}{tree(out)}"


@pytest.mark.parametrize(
    ("fields", "license"),
    [
        ({"license": {"key": "agpl-3.0", "spdx_id": "AGPL-3.0"}}, "agpl-3.0"),
        ({"licenses": [{"name": "MIT License"}, {"spdx_id": "GPL-3.0"}]}, "gpl-3.0 and mit"),
        ({"metadata": {"license": '{"spdx_id": "AGPL-3.0"}'}}, "agpl-3.0"),
        ({"license": {"url": "https://example.org/terms"}}, "unknown"),
        ({"license": {"spdx_id": None}}, "mit"),
    ],
)
def test_a_licence_as_an_object(tmp_path, fields, license):
    generic = {"name": "generic", "kernel_code": "x", **fields}
    folder = write_recipe(tmp_path / "v1", 'license = "mit"', pairs=[pair("pair", **fields)], own=[generic])
    assert [row["license"] for row in rows_by_name(build(folder)).values()] == [license, license]


def header(out):
    return yaml.safe_load(split_card((out / "README.md").read_text())[0])


@pytest.mark.parametrize(
    ("given", "shown"), [("OSL-3.0", "osl-3.0"), ("llama2", "llama2"), ("SSPL-1.0", "other")]
)
def test_the_card_has_an_id_that_the_hub_knows(tmp_path, given, shown):
    assert (
        header(build(write_recipe(tmp_path / "v1", f'license = "{given}"', rows=[pair("a")])))["license"]
        == shown
    )


def test_a_licence_file_goes_with_the_release(tmp_path):
    folder = write_recipe(
        tmp_path / "v1", 'license = "lab-terms"\nlicense_link = "LICENSE"', rows=[pair("a")]
    )
    (folder / "LICENSE").write_text("Our terms.")
    out = build(folder)
    assert (out / header(out)["license_link"]).read_text() == "Our terms."
    assert release.verify(out) == []
    (scratch := tmp_path / "pages").mkdir()
    upload = prepare_upload(open_release(out), scratch, "lab/x", preview=False)
    assert upload.files["LICENSE"].sha256 == upload.files["v1/LICENSE"].sha256


@pytest.mark.parametrize("edit", [{"speedup": 77}, {"speedup": 77, "baseline_ms": 77}])
def test_evidence_that_contradicts_itself_is_refused(tmp_path, edit):
    folder = write_recipe(tmp_path / "v1", rows=[pair("a")])
    record(folder, "a")
    out = build(folder)
    for file in (*(folder / "evidence").iterdir(), out / "v1/evidence/verdicts.jsonl"):
        verdict = json.loads(file.read_text())
        file.write_text(json.dumps(verdict | {"timing": verdict["timing"] | edit}) + "\n")
    with pytest.raises(release.SetupError, match="jsonl, line 1: its speedup 77"):
        build(folder)
    assert any("line 1: its speedup 77" in each.message for each in release.verify(out))


@pytest.mark.parametrize(("format", "distinct"), [(1, 3), (2, 1)])
def test_key_order_and_line_ends_change_ids_only_in_format_1(tmp_path, format, distinct):
    row, ids = pair("a", first=1, second={"x": 1, "y": 2}), set()
    crlf = row | {name: row[name].replace("\n", "\r\n") for name in ("ref_code", "custom_code")}
    for each in (row, dict(reversed(row.items())), crlf):
        recipe = write_recipe(tmp_path / "v1", rows=[each]) / "release.toml"
        recipe.write_text(recipe.read_text().replace("format = 1", f"format = {format}"))
        ids.add(rows_by_name(build(recipe.parent))["a"]["id"])
    assert len(ids) == distinct


def test_the_card_says_what_was_not_run(tmp_path):
    folder = write_recipe(tmp_path / "v1", rows=[pair("a"), pair("b")])
    warnings = []
    for name in (None, "a", "b"):
        if name:
            record(folder, name)
        card = (build(folder) / "README.md").read_text()
        warnings.append(("**No row was run" in card, "**Some kernels are `unchecked`" in card))
    assert warnings == [(True, False), (False, True), (False, False)]
