import ast
import json
import re
from dataclasses import fields

import pytest

import release
from release.building.screening import read_screened, screened
from release.model.entry import Entry, Grounding, Kind, Message
from release.model.errors import InputError
from release.model.recipe import Action, Screening
from release.sources.reader import read_source
from release.sources.recipe.loading import load_recipe
from release.store.schemas import without_none
from release.validation.contract import SourceFile, stored_fields
from tests.release.fakes import TOKEN
from tests.release.making import build, codes, pair, record, rows_by_name, tree, write_recipe
from tests.release.real_data import DATA, real_data


def leaky(name, text):
    row = pair(name)
    return row | {"custom_code": f"{row['custom_code']}\nSETTING = {text!r}\n"}


def everything(out):
    rows = list(release.query(out, "FROM entries"))
    return repr(rows) + repr([data for name, data in tree(out).items() if not name.endswith(".parquet")])


def read(folder):
    recipe = load_recipe(folder)
    return [entry for subset in recipe.subsets for entry in read_screened(recipe, subset)]


def test_a_row_with_a_secret_is_withheld_and_never_run(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[leaky("leaky", TOKEN), pair("clean")])
    assert release.write_jobs(folder, tmp_path / "jobs") == 1
    [row] = release.query(out := build(folder), "FROM entries WHERE withheld")
    assert (row["split"], row["kernel_code"], row["source_row"]) == ("rejected", None, 1)
    assert [tuple(finding.values()) for finding in row["findings"]] == [
        ("secret", "error", "Found what looks like a Hugging Face token in kernel_code.")
    ]
    assert TOKEN[3:] not in everything(out)
    again = build(release.init(tmp_path / "v2", [out]).parent, tmp_path / "again")
    assert list(release.query(again, "FROM entries WHERE withheld")) == [row | {"release_version": "v2"}]


@pytest.mark.parametrize(
    ("key", "text", "action", "found", "is_kept"),
    [
        ("secrets", TOKEN, "redact", ["redacted"], False),
        ("secrets", TOKEN, "mark", ["secret"], True),
        ("secrets", TOKEN, "ignore", [], True),
        ("paths", "/home/ada/x", "redact", ["redacted"], False),
        ("paths", "/home/ada/x", "mark", ["personal_path"], True),
        ("paths", "/home/ada/x", "ignore", [], True),
    ],
    ids=range(6),
)
def test_the_recipe_chooses_what_is_done(tmp_path, key, text, action, found, is_kept):
    [entry] = read(write_recipe(tmp_path / "v1", f'[screening]\n{key} = "{action}"', a=[leaky("k", text)]))
    assert [(each.code, each.severity) for each in entry.findings] == [(code, "warning") for code in found]
    assert (text in entry.kernel_code, text in repr(entry.findings)) == (is_kept, False)
    ast.parse(entry.kernel_code)


@pytest.mark.slow
def test_what_is_judged_is_what_is_published_also_from_a_release(tmp_path):
    folder = write_recipe(
        tmp_path / "v1", '[screening]\nsecrets = "mark"', a=[leaky("k", f"/home/ada {TOKEN}")]
    )
    record(folder, "k")
    release.write_jobs(folder, tmp_path / "jobs")
    first = rows_by_name(out := build(folder))["k"]
    assert json.loads((tmp_path / "jobs").read_text())["kernel_code"] == first["kernel_code"]
    again = rows_by_name(build(release.init(tmp_path / "v2", [out]).parent, tmp_path / "again"))["k"]
    for row in (first, again):
        assert (row["id"], row["status"], sorted(codes(row))) == (
            first["id"],
            "verified",
            ["redacted", "secret"],
        )


def test_every_text_of_an_entry_is_screened():
    path = "/home/ada/x"
    texts = {name: path for name, hint in stored_fields(Entry).items() if without_none(hint) is str}
    nested = {
        "files": (SourceFile(path, path),),
        "task_files": (SourceFile(path, path),),
        "messages": (Message("user", path),),
        "grounding": Grounding("rocBLAS", file=path),
        "operators": (path,),
    }
    entry = screened(Entry(kind=Kind.KERNEL, **texts, **nested), Screening())
    assert "ada" not in repr(entry)
    assert {field.name for field in fields(entry) if "REDACTED" in repr(getattr(entry, field.name))} == {
        *texts,
        *nested,
    }


def test_a_malformed_row_keeps_no_part_of_a_secret(tmp_path):
    rows = [
        pair("fine"),
        pair("bad", score_default=f"{'long ' * 8}{TOKEN}"),
        pair("path", score_default="/home/ada/1"),
    ]
    folder = write_recipe(tmp_path / "v1", '[screening]\nsecrets = "redact"', a=rows)
    with (folder / "a.jsonl").open("a") as file:
        file.write(f'{{"torn": "{TOKEN}", "in": "\\/home\\/ada\n')
    text = everything(out := build(folder))
    assert (TOKEN[:8] in text, re.search(r"\bada\b", text)) == (False, None)
    rejected = list(release.query(out, "FROM entries WHERE split = 'rejected'"))
    assert [codes(row) for row in rejected if json.loads(row["extra"])][1] == ["malformed_row", "redacted"]


def test_named_fields_are_redacted_in_whichever_subset_has_them(tmp_path):
    who = json.dumps({"people": [{"mail": "ada@lab.org", "role": "author"}]})
    rows = [pair("k", who=who, score_default=3.5), pair("hollow", custom_code=None, desk="room 7")]
    toml = '[screening]\nredact = ["who.people.mail", "score_default", "desk"]'
    folder = write_recipe(tmp_path / "v1", toml, a=[pair("other")], b=rows)
    with (folder / "b.jsonl").open("a") as file:
        file.write('{"desk": "room 7\n')
    found = rows_by_name(out := build(folder))
    assert json.loads(json.loads(found["k"]["extra"])["who"]) == {
        "people": [{"mail": "REDACTED", "role": "author"}]
    }
    assert (found["k"]["claimed_speedup"], codes(found["k"]).count("redacted")) == (None, 2)
    assert codes(found["other"]) == ["not_run"]
    assert not re.search("ada@lab|room 7", everything(out))


def test_a_misspelt_field_to_redact_stops_the_build(tmp_path):
    folder = write_recipe(tmp_path / "v1", '[screening]\nredact = ["mial"]', a=[pair("k", mail="a@b.org")])
    with pytest.raises(InputError, match=r"screening\.redact: no published row has the field 'mial'"):
        build(folder)
    assert not (tmp_path / "out").exists()


@real_data
def test_sakanas_home_paths_are_all_found_and_none_is_left(tmp_path):
    source = DATA / "ai-cuda-engineer/subset.jsonl"
    holders = {number for number, line in enumerate(source.read_text().splitlines(), 1) if "/home/" in line}
    out = build(release.init(tmp_path / "v1", [source]).parent)
    rows = list(release.query(out, "FROM entries"))
    assert {row["source_row"] for row in rows if "redacted" in codes(row)} == holders
    assert (len(holders), len([json.loads(row["extra"]) for row in rows])) == (89, 102)
    assert not re.search("/home/|robert", everything(out))


@real_data
def test_nothing_else_in_the_public_datasets_is_taken_for_a_leak():
    files = [path for path in DATA.glob("*/*.*") if path.parent.name != "ai-cuda-engineer"]
    entries = [entry for path in files for entry in read_source(path)]
    assert len(entries) > 1000
    assert [entry.name for entry in entries if screened(entry, Screening(paths=Action.MARK)) != entry] == []


def test_earlier_evidence_does_not_publish_a_name_that_is_now_kept_out(tmp_path):
    folder = write_recipe(tmp_path / "v1", '[screening]\nredact = ["name"]', a=[pair("k")])
    record(folder, "REDACTED")
    [file] = (folder / "evidence").iterdir()
    file.write_text(file.read_text().replace('"kernel"', '"codename-zebra"'))
    assert "zebra" in file.read_text()
    assert json.loads(tree(build(folder))["v1/evidence/verdicts.jsonl"])["name"] == "REDACTED"


def test_text_that_does_not_parse_cannot_pass_a_list_of_licences(tmp_path):
    folder = write_recipe(tmp_path / "v1", 'license = "mit"\n[screening]\nlicenses = ["mit"]', a=[pair("k")])
    source = folder / "a.jsonl"
    source.write_text(source.read_text() + json.dumps(pair("zebra", license="gpl-3.0"))[:-1] + ",}\n")
    rows = list(release.query(build(folder), "FROM entries"))
    assert len(rows) == 2 and "zebra" not in json.dumps(rows)
