import json

import pyarrow.parquet as pq
import pytest

import release
from release.exporting.export import export
from release.model.errors import InputError
from tests.release.making import run

FAST = {"fast", "fast-bare", "other-gpu", "other-baseline", "ported"}
TIMED = FAST | {"slow", "middling", "alike", "tie-a", "tie-b"}


def rows_of(out, folder, format, **options):
    exported = export(out, format, folder / "rows.parquet", **options)
    rows = pq.read_table(folder / "rows.parquet").to_pylist()
    [total] = release.query(out, "SELECT count(*) AS entries FROM entries")
    assert sum(exported.used.values()) + sum(exported.left_out.values()) == total["entries"]
    assert exported.rows == len(rows)
    return rows, exported


def pair_names(rows):
    return [(row["chosen_metadata"]["name"], row["rejected_metadata"]["name"]) for row in rows]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, TIMED | {"emulated", "waiting"}),
        ({"statuses": "verified,emulated"}, TIMED | {"emulated"}),
        ({"statuses": ["rejected"]}, {"wrong"}),  # and not the wrong answer to the held-out task
        ({"splits": ["rejected"]}, {"wrong"}),
        ({"splits": ["test"]}, {"exam"}),
        ({"splits": ["train", "test"], "statuses": ["unchecked"]}, {"exam", "leak", "waiting"}),
        ({"levels": ["L2"]}, {"emulated"}),
        ({"subsets": ["more"]}, {"waiting"}),
        ({"min_speedup": 8}, FAST),
        ({"best": True}, {"fast", "emulated", "tie-b", "waiting"}),
    ],
)
def test_filters(variants, tmp_path, options, names):
    rows, _ = rows_of(variants, tmp_path, "verl", **options)
    assert sorted(row["name"] for row in rows) == sorted(names)


def test_withheld_rows_stay_out_even_when_rejected_ones_are_asked_for(variants, tmp_path):
    _, exported = rows_of(variants, tmp_path, "chat", splits=["train", "rejected"])
    assert (exported.used["rejected"], exported.left_out["withheld from the release"]) == (1, 1)


def test_pairs_have_separate_intervals_on_one_device_and_baseline(variants, tmp_path):
    rows, exported = rows_of(variants, tmp_path, "preference", pairs_per_task=100)
    assert pair_names(rows) == [
        *(("fast", "slow"), ("fast", "middling"), ("fast", "alike")),
        *(("alike", "slow"), ("middling", "slow")),
    ]
    assert "'fast'" in rows[0]["chosen"][0]["content"] and "'slow'" in rows[0]["rejected"][0]["content"]
    assert exported.used == {"verified": 4}
    assert exported.left_out["its interval overlaps those of all other variants"] == 2
    assert exported.left_out["its task has no other variant on the same device and baseline"] == 3


def test_a_task_gives_its_widest_pairs_and_reasoning_on_both_sides_or_neither(variants, tmp_path):
    rows, exported = rows_of(variants, tmp_path, "preference", pairs_per_task=2, reasoning=True)
    assert pair_names(rows) == [("fast", "slow"), ("fast", "middling")]
    assert exported.left_out["its task has enough pairs"] == 1
    thinks = [
        [row[side][0]["content"].startswith("<think>") for side in ("chosen", "rejected")] for row in rows
    ]
    assert thinks == [[False, False], [True, True]]


@pytest.mark.parametrize(("reasoning", "opening"), [(False, ""), (True, "<think>\nFuse it.\n</think>\n\n")])
def test_reasoning_is_there_only_when_asked_for(variants, tmp_path, reasoning, opening):
    rows, _ = rows_of(variants, tmp_path, "chat", reasoning=reasoning)
    [row] = (row for row in rows if row["metadata"]["name"] == "fast")
    assert row["messages"][-1]["content"].startswith(f"{opening}```python\n")
    assert ("Fuse it." in json.dumps(row)) is reasoning


@pytest.mark.parametrize(
    ("format", "name", "options", "message"),
    [
        ("sft", "a.jsonl", {}, "no format 'sft'; choose from verl, chat"),
        ("verl", "a.jsonl", {}, "ends in .parquet"),
        ("amd", "a.json", {"reasoning": True}, "--reasoning does not apply"),
        ("preference", "a.jsonl", {"pairs_per_task": 0}, "1 or more"),
        ("chat", "a.jsonl", {"statuses": ["good"]}, "no status 'good'"),
        ("chat", "a.jsonl", {"levels": ["L9"]}, "no level 'L9'; choose from L1, L2"),
        ("chat", "a.jsonl", {"subsets": ["x"]}, "no subset 'x'"),
        ("chat", "a.jsonl", {"splits": ["x"]}, "no split 'x'"),
        ("chat", "a.jsonl", {"min_speedup": float("nan")}, "above 0"),
        ("chat", "a.jsonl", {"where": "speed > 1"}, '--where: .*"speed"'),
        ("chat", "a.jsonl", {"where": "true; SELECT 1"}, "--where: "),
        ("chat", "a.jsonl", {"where": ""}, "--where: "),
        ("amd", "a.json", {"template": "t.jinja"}, "--template does not apply"),
        ("chat", "a.jsonl", {"template": "absent.jinja"}, "absent.jinja: No such file"),
        ("chat", "a.jsonl", {"min_speedup": 100}, "10: its speedup is below 100"),
    ],
)
def test_bad_requests_write_nothing(variants, tmp_path, format, name, options, message):
    with pytest.raises(InputError, match=message):
        export(variants, format, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_command_says_what_it_left_out_and_why(variants, tmp_path):
    arguments = "export", variants, "--format", "chat", "--out", tmp_path / "a.jsonl", "--status", "verified"
    assert "10 rows. Entries used: 10 verified." in run(*arguments).stdout
    assert json.loads(run(*arguments, "--json").stdout)["left_out"] == {
        "in the split rejected, which was not asked for": 3,
        "in the split test, which was not asked for": 1,
        "its task is, or resembles, one in a held-out split": 1,
        "its status is emulated": 1,
        "its status is unchecked": 1,
    }


def test_where_chooses_by_any_column(variants, tmp_path):
    rows, exported = rows_of(variants, tmp_path, "verl", where="speedup > 2.5 AND NOT ported -- native")
    assert {row["name"] for row in rows} == (FAST | {"tie-a", "tie-b"}) - {"ported"}
    assert exported.left_out["it does not meet --where"] == 6


def test_where_never_brings_back_a_held_out_task(variants, tmp_path):
    with pytest.raises(InputError, match="every entry was left out"):
        export(variants, "verl", tmp_path / "a.parquet", where="name IN ('exam', 'leak')")
