import json
from pathlib import Path

import pytest

from release.model.errors import InputError
from release.sources.reader import read_subset
from release.sources.recipe.init import write_recipe
from release.sources.recipe.loading import load_recipe
from release.sources.recipe.origins import subset_names
from tests.release.sources.packing import as_csv
from tests.release.sources.samples import EXTENSION, MODULE, TRITON, codes, lines, pair, write


def entries(file):
    recipe = load_recipe(file.parent)
    return list(read_subset(recipe, recipe.subsets[0]))


def mapped(folder, content, settings):
    write(folder, content)
    head = 'format = 1\nversion = "v1"\n[[subsets]]\nname = "s"\nsources = ["rows.json"]\n'
    return entries(write(folder, head + settings, "release.toml"))


def test_paths_reach_into_objects_lists_and_json_text(tmp_path):
    row = {
        "task": json.dumps({"src": MODULE, "email": "a@b", "k": 1}),
        "tries": [{"c": "old"}, {"c": EXTENSION}],
    }
    fields = 'fields = { reference_code = "task.src", kernel_code = "tries.-1.c" }\ndrop = ["task.email"]'
    entry, hollow = mapped(tmp_path, lines(row, row | {"tries": []}), fields)
    assert (entry.kind, entry.reference_code, entry.kernel_code) == ("kernel", MODULE, EXTENSION)
    assert (entry.language, entry.convention, codes(hollow)) == ("cuda", "extension", ["no_kernel"])
    assert json.loads(entry.extra) == {"task": {"k": 1}, "tries": {"0": {"c": "old"}}}


def test_a_mapping_outweighs_a_format_that_would_ignore_it(tmp_path):
    rows = [
        {"instruction": "Why?", "input": "", "output": answer, "lib": "rocBLAS"} for answer in ("So.", "")
    ]
    fields = 'fields = { question = "instruction", answer = "output", "grounding.library" = "lib" }'
    good, bad = mapped(tmp_path, lines(*rows), fields)
    assert (good.kind, good.question, good.answer, good.grounding.library) == ("qa", "Why?", "So.", "rocBLAS")
    assert "row 2, field output: is empty" in bad.findings[0].message


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (
            {"x": {"y": TRITON}, "z": MODULE, "Speed-Up": "1.5x", "Difficulty": 2, "Title": "relu"},
            {
                "kind": "kernel",
                "kernel_code": TRITON,
                "reference_code": MODULE,
                "claimed_speedup": 1.5,
                "level": "L2",
            },
        ),
        (
            {"program": MODULE, "kernel": "relu", "uid": 7},
            {"kind": "task", "reference_code": MODULE, "name": "7"},
        ),
        ({"Query": "Why?", "Response": "So."}, {"kind": "qa", "question": "Why?", "answer": "So."}),
    ],
)
def test_init_guesses_an_unknown_layout(tmp_path, caplog, row, expected):
    file = write_recipe(tmp_path / "v1", [write(tmp_path, lines(row | {"gpu": "H100"}))], None)
    [entry] = entries(file)
    assert {name: getattr(entry, name) for name in expected} == expected
    assert "check the guesses" in caplog.text and "'gpu'" in caplog.text and "'gpu'" in file.read_text()


def test_init_shows_what_a_known_layout_leaves_over_and_keeps_it_text(tmp_path, caplog):
    row = pair(level=1, run={"gpu": "H100"}, **{'a\nname = "\x1b[2J': 1})
    assert len(entries(write_recipe(tmp_path / "v1", [write(tmp_path, lines(row), "k.json")], None))) == 1
    assert caplog.messages == ["k: Not placed, and so kept in `extra`: 'run.gpu', 'a\\nname = \"\\x1b[2J'."]


def test_init_says_what_to_map_where_it_has_no_guess(tmp_path, caplog):
    file = write_recipe(tmp_path / "v1", [write(tmp_path, as_csv([{"left": 1, "right": 2}]))], None)
    assert "Before building, map" in caplog.text and "'left', 'right'" in caplog.text
    with pytest.raises(InputError, match="field reference_code: is missing"):
        entries(file)


def test_subsets_are_named_after_what_says_most():
    names = {
        "/d/ai-cuda/subset.jsonl": "ai-cuda",
        "/d/robust/results.csv.gz": "robust",
        "/d/Ops-6K/data/train-00000-of-00002.parquet": "ops-6k",
        "/d/book/data/*.parquet": "book",
        "/d/hip_opt.tar.zst": "hip_opt",
        "/d/chat/train.json": "chat-train",
        "/d/chat/test.json": "chat-test",
        "/d/a/h100.json": "a-h100",
        "/d/b/h100.json": "b-h100",
        "hf://datasets/lab/Kernels@main/data": "kernels",
    }
    assert subset_names([Path(path) for path in names]) == list(names.values())


def test_init_passes_over_a_licence_but_not_over_data_with_an_odd_name(tmp_path, caplog):
    sources = [write(tmp_path, "Free, as is.\n", "LICENSE"), write(tmp_path, lines(pair()), "run.log")]
    recipe = load_recipe(write_recipe(tmp_path / "v1", sources, None).parent)
    assert [subset.name for subset in recipe.subsets] == ["run"]
    assert "LICENSE: Passed over" in caplog.text
