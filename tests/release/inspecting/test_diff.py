import json
import shutil

import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from release.inspecting.diff import diff
from release.model.errors import InputError
from release.validation.contract import Baseline
from tests.release.fakes import TOKEN
from tests.release.making import H200, build, pair, question, record, run, write_recipe

HOSTILE = [
    "<script>alert(1)</script>",
    "[a](http://b.org) | *c* `d`",
    "'); DROP TABLE old; --",
    "=1+$x$",
    "\x1b[2J\nz",
]
NAMES = [
    "same",
    "edited",
    "moved",
    "broken",
    "faster",
    "slower",
    "noisy",
    "elsewhere",
    "rebased",
    "gone",
    "leaky",
]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    home = tmp_path_factory.mktemp("diff's [x]")
    rows = {name: pair(name, size=size) for size, name in enumerate(NAMES)}
    old = write_recipe(home / "v1", a=list(rows.values()), b=[question("gemv")], dropped=[question("axpy")])
    for name in NAMES[3:9]:
        record(old, name, speedup=2.0)
    build(old)
    rows["edited"] = pair("edited", size=1, floor=1.0, note="new")
    rows["leaky"] |= {"name": TOKEN, "ref_code": rows["leaky"]["ref_code"] + f"# {TOKEN}"}
    rows["gone"] = pair("fresh", size=99)
    moved, renamed = rows.pop("moved"), question("gemv") | {"name": "renamed"}
    new = write_recipe(
        home / "v2", a=[*[*rows.values()][-2::-1], pair("late", size=98), rows["leaky"]], b=[renamed]
    )
    (new / "test-00000-of-00001.jsonl").write_text(json.dumps(moved))
    text = (new / "release.toml").read_text()
    (new / "release.toml").write_text(text.replace('"a.jsonl"', '"a.jsonl", "test-00000-of-00001.jsonl"'))
    record(new, "broken", codes=["mismatch"])
    for name, speedup in {"faster": 2.5, "slower": 1.6, "noisy": 2.4}.items():
        record(new, name, speedup=speedup)
    record(new, "elsewhere", H200, speedup=9.0)
    record(new, "rebased", speedup=9.0, baseline=Baseline.COMPILE)
    return build(new)


def summary(old, new):
    return [(change.kind, change.name, *change.columns) for change in diff(old, new)]


def test_each_kind_of_difference(out):
    withheld = next(change.name for change in diff(out / "v1", out) if change.columns == ("withheld",))
    assert sorted(summary(out / "v1", out)) == sorted([
        ("added", "fresh"), ("added", "late"), ("removed", "gone"), ("removed", "axpy"),
        ("changed", "edited", "kernel_code", "extra"), ("changed", "renamed", "name"),
        ("changed", withheld, "withheld"), ("verdict", withheld),
        ("verdict", "broken"), ("verdict", "elsewhere"), ("verdict", "rebased"),
        ("split", "moved"), ("speedup", "faster"), ("speedup", "slower"),
    ])  # fmt: skip
    assert summary(out, out / "v2") == []


@pytest.mark.slow
def test_the_table_json_and_notes_agree(out):
    table, lines, notes = (
        run("diff", out / "v1", out, *flags).stdout for flags in ([], ["--json"], ["--notes"])
    )
    changes = list(map(json.loads, lines.splitlines()))
    assert [(change["kind"], change["name"]) for change in changes] == [
        row[:2] for row in summary(out / "v1", out)
    ]
    assert (changes[0]["old"], changes[-1]["old"]["speedup"], changes[-1]["new"]["speedup"]) == (
        None,
        2.0,
        1.6,
    )
    for text in (
        "Added: 2",
        "Verdicts that changed: 4",
        "2x (1.8-2.2) to 2.5x (2.25-2.75) on NVIDIA H100 80GB HBM3 against eager",
        "against eager to rejected (mismatch)",
        "train to test",
    ):
        assert (text in table, text in notes) == (True, True)
    assert "| dropped | 1 to 0 | 1 to 0 | 0 |\n| (all) | 13 | 13 | 11 to 12 |" in notes.replace(
        "13 to 13", ""
    )


@pytest.mark.slow
def test_variants_and_copies_are_paired_by_content_and_not_by_a_shared_name(tmp_path):
    def version(name, floors, **fields):
        return (
            build(write_recipe(tmp_path / name, a=[pair("k", floor=each, **fields) for each in floors]))
            / name
        )

    old, new = version("v1", [1, 1, 2, 3, 4]), version("v2", [5, 6, 2, 1, 1], note="x")
    assert (
        summary(old, new) == [("added", "k")] * 2 + [("removed", "k")] * 2 + [("changed", "k", "extra")] * 3
    )


@pytest.mark.slow
def test_a_release_without_the_later_columns_compares(out, tmp_path):
    old = shutil.copytree(out / "v1", tmp_path / "v1")
    later = ["duplicate_of", "duplicate_kind", "cluster_id", "withheld", "source_revision"]
    for file in old.rglob("*.parquet"):
        pq.write_table(pq.ParquetFile(file).read().drop_columns(later), file)
    assert (summary(old, out), summary(out, old)) == (summary(out / "v1", out), summary(out, out / "v1"))
    file.unlink()
    with pytest.raises(InputError, match="missing"):
        summary(old, out)


@pytest.mark.slow
def test_hostile_names_stay_text(tmp_path):
    build(write_recipe(tmp_path / "v1", '[screening]\npaths = "ignore"', a=[pair("/home/ada/k")]))
    out = build(write_recipe(tmp_path / "v2", a=[pair(name, size=1) for name in HOSTILE]))
    table, lines, notes = (
        run("diff", out / "v1", out, *flags).stdout for flags in ([], ["--json"], ["--notes"])
    )
    assert "\x1b" not in table + lines + notes
    assert [name in table for name in [*HOSTILE[:-1], "\\x1b[2J\\nz"]] == [True] * 5
    assert {json.loads(line)["name"] for line in lines.splitlines()} == {*HOSTILE, "/home/ada/k"}
    tokens = MarkdownIt().enable("table").parse(notes)
    children = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in children} == {"text"}
    assert {*HOSTILE[:-1], "\\x1b[2J z", "/REDACTED/k"} <= {child.content for child in children}
    assert "3 are not listed" in run("diff", out / "v1", out, "--notes", "--limit", 2).stdout
