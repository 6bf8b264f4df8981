import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from release.model.errors import InputError
from release.sources.reader import read_subset
from release.sources.recipe.loading import load_recipe
from release.validation.contract import to_json
from tests.release.sources.samples import (
    EXTENSION,
    MODULE,
    TRITON,
    codes,
    item,
    lines,
    pair,
    read,
    record,
    write,
)


def subset(folder, settings, *rows):
    write(folder, lines(*rows), "in/rows.json")
    head = (
        'format = 1\nversion = "v1"\nlicense = "mit"\n[[subsets]]\nname = "s"\nsources = ["in/rows.json"]\n'
    )
    recipe = load_recipe(write(folder, head + settings, "release.toml").parent)
    return list(read_subset(recipe, recipe.subsets[0]))


def test_a_subset_gives_provenance_and_leaves_identity_alone(tmp_path):
    first, second = subset(tmp_path, "", record(), record(extra={"license": "Apache-2.0"}))
    assert (first.subset, first.split, first.source, first.license) == ("s", "train", "in/rows.json", "mit")
    assert (second.source_row, second.license) == (2, "apache-2.0")
    assert (first.id, first.task_id, first.kernel_id, first.release_version) == ("", "", None, "")


@pytest.mark.parametrize("kernel", [None, "", " \n", "None", float("nan")])
def test_a_row_without_a_kernel_is_rejected_and_keeps_its_claim(tmp_path, kernel):
    [entry] = read(tmp_path, pair(custom_code=kernel, score_default=7.2), strict=True)
    assert (entry.status, entry.split, codes(entry)) == ("rejected", "rejected", ["no_kernel"])
    assert (entry.kernel_code, entry.speedup, entry.claimed_speedup) == (None, None, 7.2)
    assert (entry.reference_code, entry.findings[0].severity) == (MODULE, "error")


BAD_ROWS = [
    ({"custom_code": TRITON}, "ref_code", "is missing"),
    (pair(ref_code=None), "ref_code", "is empty"),
    (pair(custom_code=[TRITON]), "custom_code", "expected text, found a list"),
    (pair(custom_code="x = '\ud800'"), "custom_code", "its line 1 has the lone surrogate"),
    (pair(score_default="fast"), "score_default", "expected a number, found 'fast'"),
    (pair(score_default=True), "score_default", "expected a number, found true"),
    (pair(score_default="1,234"), "score_default", "the comma in '1,234' could mark"),
]


@pytest.mark.parametrize(("row", "field", "cause"), BAD_ROWS)
def test_a_bad_row_is_set_aside_whole_unless_strict(tmp_path, row, field, cause):
    rows = [pair(), row, pair()]
    entries = read(tmp_path, *rows)
    assert [codes(entry) for entry in entries] == [[], ["malformed_row"], []]
    assert entries[1].findings[0].message.startswith(f"rows.json, row 2, field {field}: {cause}")
    assert json.loads(entries[1].extra.encode()) == row
    with pytest.raises(InputError, match=f"rows.json, row 2, field {field}: {cause}"):
        read(tmp_path, *rows, strict=True)


@pytest.mark.parametrize(("row", "field", "cause"), BAD_ROWS)
def test_a_file_with_no_usable_row_stops_the_read(tmp_path, row, field, cause):
    with pytest.raises(InputError, match=f"rows.json, row 1, field {field}: {cause}"):
        read(tmp_path, row, row)


@pytest.mark.parametrize("level", [2, 2.0, "2", "L2", "l2", "level_2", "Level 2", "level-2", " 02 "])
def test_levels_have_one_spelling(tmp_path, level):
    [entry] = read(tmp_path, pair(level=level))
    assert (entry.level, entry.extra) == ("L2", None)


@pytest.mark.parametrize("level", [-1, "hard", 1.5, True])
def test_what_is_no_level_stays_in_extra(tmp_path, level):
    [entry] = read(tmp_path, pair(level=level))
    assert (entry.level, json.loads(entry.extra)) == (None, {"level": level})


def test_numbers_may_be_text(tmp_path):
    claims = [2, "1.5", " 1,5 ", "1.5x", "2e1", "n/a", float("nan"), float("inf"), 0, -1]
    entries = read(tmp_path, *(pair(score_default=claim) for claim in claims), strict=True)
    assert [entry.claimed_speedup for entry in entries] == [2.0, 1.5, 1.5, 1.5, 20.0, *[None] * 5]


def test_extra_is_strict_json_that_parquet_can_hold(tmp_path):
    [entry] = read(tmp_path, pair(a=[float("nan")], b="é\ud800", c="2024-01-02", d=10**30))
    assert entry.extra == f'{{"a": ["NaN"], "b": "é\\ud800", "c": "2024-01-02", "d": {10**30}}}'


def test_the_case_and_spacing_of_keys_do_not_matter(tmp_path):
    [entry] = read(tmp_path, {"Ref Code": MODULE, "customCode": TRITON})
    assert (entry.reference_code, entry.kernel_code, entry.extra) == (MODULE, TRITON, None)


def test_fields_map_an_unknown_layout(tmp_path):
    mapping = 'fields = { ref_code = "task.code", custom_code = "answer" }'
    good, bad = subset(tmp_path, mapping, {"task": {"code": MODULE, "by": "x"}, "answer": TRITON}, {})
    assert (good.reference_code, good.kernel_code, good.extra) == (MODULE, TRITON, '{"task": {"by": "x"}}')
    assert "field task.code: is missing" in bad.findings[0].message


def test_a_dropped_field_appears_nowhere(tmp_path):
    row = record(extra={"email": "secret"}, answer_code=[item(EXTENSION, by="secret")], user="secret")
    rows = [row, row | {"name": []}, json.dumps(row)[:-1]]
    entries = subset(tmp_path, 'drop = ["user", "meta.extra.email", "answer_code.by"]', *rows)
    assert [codes(entry) for entry in entries] == [[], ["malformed_row"], ["malformed_row"]]
    assert "secret" not in repr(entries)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('drop = ["emial"]', r"field subsets\[1\].drop: no row has .* did you mean 'email'"),
        ('fields = { name = "mail" }', r"field subsets\[1\].fields.name: no row has .* did you mean 'email'"),
        ('format = "ai-cuda-engineer"', "rows.json, row 1, field PyTorch_Code_Module: is missing"),
    ],
)
def test_a_recipe_that_does_not_fit_its_source_is_refused(tmp_path, setting, message):
    with pytest.raises(InputError, match=message):
        subset(tmp_path, setting, pair(email="a"))


def test_a_missing_source_is_the_recipes_fault(tmp_path):
    text = 'format = 1\nversion = "v1"\n[[subsets]]\nname = "s"\nsources = ["gone.json"]'
    recipe = load_recipe(write(tmp_path, text, "release.toml").parent)
    with pytest.raises(InputError, match=r"release.toml, field subsets\[1\].sources: .*gone.json"):
        list(read_subset(recipe, recipe.subsets[0]))


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


SEEDS = [
    pair(name="a", level=1, task_id=1, score_default=1.0),
    {"PyTorch_Code_Module": MODULE, "CUDA_Code": EXTENSION, "Correct": True, "Op_Name": "a", "Task_ID": 1},
    record(
        extra={"split": "test", "speedup": 2, "verified_status": "pass"},
        answer_code=[item(EXTENSION, path="a.hip"), item("int a;", path="a.h")],
        messages=[{"role": "user", "content": "a"}],
    ),
    record("kernel_impl", {"library": "a", "first_line": 1, "last_line": 2}, question_instruction="Why?"),
]
ODD_VALUES = [None, True, -1, 10**400, 1.5, float("inf"), "", "x", "\ud800", "\0", [], [None], [[]], {}, [{}]]


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.sampled_from(SEEDS), st.sampled_from(ODD_VALUES), st.data())
def test_no_value_in_any_field_loses_a_row(tmp_path_factory, seed, value, data):
    row = json.loads(json.dumps(seed))
    owner, key = data.draw(st.sampled_from(list(places(row))))
    owner[key] = value
    entries = read(tmp_path_factory.getbasetemp(), seed, row)
    assert {entry.source_row for entry in entries} == {1, 2}
    assert json.dumps(to_json(entries), ensure_ascii=False, allow_nan=False).encode()
