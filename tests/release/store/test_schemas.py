import json
import re

import pytest

import release
from release.model import glossary
from release.model.entry import Entry
from release.store import schemas
from release.store.columns import ARROW_SCHEMA
from release.validation.contract import from_json, stored_fields, to_json
from tests.release.making import ROOT, build, pair, record, rows_by_name, verdict, write_recipe


@pytest.mark.parametrize("name", schemas.DERIVED)
def test_the_published_schemas_follow_from_the_records(name):
    published = json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
    assert published == schemas.load_schema(name), "run: python -m release.store.schemas"


def test_every_column_is_stored_explained_and_documented():
    assert ARROW_SCHEMA.names == list(stored_fields(Entry)) == list(glossary.COLUMNS)
    manual = dict(
        re.findall(r"^\| `(\w+)` \| (.*) \|$", (ROOT / "docs/reference/release.md").read_text(), re.MULTILINE)
    )
    assert (glossary.COLUMNS | glossary.STATUSES).items() <= manual.items()


def test_records_convert_to_their_stored_fields_and_back(mixed):
    for value in (release.show(mixed, "fast").entry, release.show(mixed, "wrong").entry, verdict()):
        assert list(to_json(value)) == list(stored_fields(type(value)))
        assert from_json(type(value), to_json(value)) == value


@pytest.mark.parametrize(
    ("name", "change", "field"),
    [
        ("fast", {"speedup": None}, "speedup"),
        ("emulated", {"speedup": 2.0}, "speedup"),
        ("wrong", {"split": "train"}, "split"),
        ("fast", {"split": "../up"}, "split"),
        ("waiting", {"findings": []}, "findings"),
        ("fast", {"operators": "relu"}, "operators"),
        ("fast", {"files": [{"path": 1, "content": ""}]}, r"files\[0\].path"),
    ],
)
def test_the_entry_schema_refuses(mixed, name, change, field):
    row = rows_by_name(mixed)[name]
    schemas.check("entry", row, file="rows.jsonl")
    with pytest.raises(release.InputError, match=f"rows.jsonl, row 7, field {field}"):
        schemas.check("entry", row | change, file="rows.jsonl", row=7)


@pytest.mark.parametrize("name", schemas.DERIVED)
def test_a_build_applies_each_schema(mixed_recipe, tmp_path, monkeypatch, request, name):
    load = schemas.load_schema
    stricter = {"required": ["absent"]}
    monkeypatch.setattr(schemas, "load_schema", lambda each: stricter if each == name else load(each))
    schemas._validator.cache_clear()
    request.addfinalizer(schemas._validator.cache_clear)
    with pytest.raises(release.InputError, match="absent"):
        build(mixed_recipe, tmp_path / "out")


def test_evidence_with_an_impossible_timing_stops_the_build(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[pair("a")])
    record(folder, "a", speedup=0.0)
    with pytest.raises(release.InputError, match=r"evidence about .* field timing\."):
        build(folder)
