import json
import re
import shutil
from html import escape
from urllib.parse import quote

import pytest
import yaml

from release.building.anonymity import named_places
from release.model import markdown
from release.model.errors import CheckFailed
from release.validation.contract import Fact
from tests.release.making import (
    CPU,
    GFX942,
    build,
    codes,
    pair,
    question,
    record,
    rows_by_name,
    run,
    tree,
    write_recipe,
    write_rows,
)

HOSTILE = "x'); DROP VIEW entries; --\x1b[2J\n<b>"


def gated(tmp_path, toml):
    rows = [
        pair(name, size=8 + index % 2)
        for index, name in enumerate(["fast", "cpu", "built", "wrong", HOSTILE])
    ]
    folder = write_recipe(tmp_path / "v1", toml, a=rows, b=[question("gemv")])
    if not (folder / "evidence").exists():
        record(folder, "fast")
        record(folder, "cpu", CPU)
        record(folder, "built", GFX942)
        record(folder, "wrong", codes=["mismatch"])
    return folder


def failure(folder):
    with pytest.raises(CheckFailed) as caught:
        build(folder)
    return str(caught.value)


@pytest.mark.parametrize(("least", "rows"), [("compiled", "5"), ("emulated", "35"), ("verified", "235")])
def test_least_status_names_the_weaker_kernels(tmp_path, least, rows):
    assert re.findall(r"row (\d)", failure(gated(tmp_path, f'[gates]\nleast_status = "{least}"'))) == [*rows]


@pytest.mark.slow
def test_all_failures_come_together_and_the_output_stays_whole(tmp_path):
    counts = (
        '[{ rows = 6, unique_tasks = 3 }, { subset = "a", split = "rejected", rows = 1, unique_kernels = 1 }]'
    )
    out = build(gated(tmp_path, f'license = "mit"\n[gates]\nlicenses = ["MIT"]\ncounts = {counts}'))
    before = tree(out)
    counts = '[{ split = "train", rows = 6, unique_kernels = 9 }]'
    gates = f'least_status = "compiled"\nlicenses = ["mit"]\ncounts = {counts}'
    folder = gated(tmp_path, f'title = "By Ada"\n[screening]\nanonymous = ["ada"]\n[gates]\n{gates}')
    result = run("build", folder, "--out", out, "--device", "none")
    assert (result.returncode, tree(out)) == (1, before)
    assert "\x1b" not in result.stderr
    for line in (
        f"gates.least_status: kernels below compiled: 1\n  a: {HOSTILE!r} (id ",
        "gates.licenses: rows under another licence: 6\n",
        "; 'b.jsonl', row 1): unknown\n",
        "gates.counts[1].rows: split train of the release has 5, not 6\n",
        "gates.counts[1].unique_kernels: split train of the release has 4, not 9\n",
        "'README.md', line 2: 'ada'",
    ):
        assert line in result.stderr


def test_a_long_list_is_cut_and_withheld_rows_pass_the_licence_gate(tmp_path):
    rows = [pair(f"k{number}") for number in range(23)]
    gate = 'license = "gpl-3.0"\n[gates]\nlicenses = ["mit"]\n'
    assert failure(write_recipe(tmp_path / "v1", gate, a=rows)).endswith("row 20): gpl-3.0\n  and 3 more")
    assert build(write_recipe(tmp_path / "v1", gate + '[screening]\nlicenses = ["mit"]', a=rows)).exists()


@pytest.mark.slow
def test_only_a_published_match_with_a_benchmark_fails(tmp_path):
    def recipe(action, more=""):
        benchmark = f'[[benchmarks]]\nname = "KB"\nsources = ["../kb.jsonl"]\naction = "{action}"\n'
        toml = f"{benchmark}[gates]\nno_contamination = true\n{more}"
        return write_recipe(tmp_path / "v1", toml, a=[pair("seen")], b=[question("gemv")])

    write_rows(tmp_path / "kb.jsonl", [pair("task")])
    assert re.search(r"match a benchmark: 1\n  a: 'seen' .*row 1\): .*KB", failure(recipe("mark")))
    assert build(recipe("reject")).exists()
    cleared = '[[overrules]]\nentry = "seen"\ndismiss = ["contaminated"]\nreason = "It is a plain ReLU."'
    assert "contaminated" in codes(rows_by_name(build(recipe("mark", cleared)))["seen"])


@pytest.mark.slow
def test_a_name_is_found_in_every_part_of_the_output(tmp_path):
    out = build(write_recipe(tmp_path / "v0", a=[pair("k"), pair("l", note="by ADA_LOVELACE")]))
    (out / "ada-lovelace.txt").write_text("")
    chat = [
        {"role": "user", "content": pair("k")["ref_code"]},
        {"role": "assistant", "content": "Ada\nLovelace"},
    ]
    rows = [pair(f"k{number}") for number in range(300)] + [pair("Ada Lovelace")]
    toml = '[screening]\nanonymous = ["Ada Lovelace", "Babbage"]'
    folder = write_recipe(tmp_path / "v1", toml, a=rows, b=[{"messages": chat}])
    record(folder, "k0", findings=(Fact("weak_task", "on babbage-gpu-1"),))
    before, text = tree(out), failure(folder)
    for place in (
        "'ada-lovelace.txt', its path: 'Ada Lovelace'",
        "'v0/a/data/train-00000-of-00001.parquet', row 2, column extra: 'Ada Lovelace'",
        "'v1/a/data/train-00000-of-00001.parquet', row 301, column name: 'Ada Lovelace'",
        "'v1/a/data/train-00000-of-00001.parquet', row 1, column verdicts: 'Babbage'",
        "row 1, column messages: 'Ada Lovelace'",
        "'v1/evidence/verdicts.jsonl', line 1: 'Babbage'",
    ):
        assert place in text
    assert tree(out) == before


@pytest.mark.slow
def test_a_build_without_the_names_passes_and_does_not_list_them(tmp_path):
    out = build(write_recipe(tmp_path / "v1", 'title = "By Babbage"', a=[pair("Babbage")]))
    (out / ".git").mkdir()
    (out / ".git/config").write_text("Babbage")
    build(write_recipe(tmp_path / "v1", '[screening]\nanonymous = ["Babbage"]', a=[pair("k")]))
    shutil.rmtree(out / ".git")
    assert [name for name, data in tree(out).items() if b"babbage" in data.lower()] == []


ESCAPES = [
    *(str.upper, markdown.inline, json.dumps, escape, quote, yaml.safe_dump, ascii),
    lambda name: json.dumps(json.dumps(name.upper())),
    lambda name: escape(escape(name)).encode("ascii", "xmlcharrefreplace").decode(),
    lambda name: yaml.safe_dump(name, default_style="'", allow_unicode=True),
    lambda name: json.dumps(name.replace(" ", "\n")),
]


@pytest.mark.parametrize(
    "name", ["R&D <Lab>", "O'Brien", "Zoë Weiß", "_x*[1]", '𠮷田 "Y"', "a.b\\c(", "Éric"]
)
def test_escaping_does_not_hide_a_name(tmp_path, name):
    (file := tmp_path / "page").write_text("".join(f"{form(name).strip()}\n" for form in ESCAPES) + name[1:])
    assert list(named_places([name], [(file, "page")])) == [
        f"'page', line 1: {name!r} (and {len(ESCAPES) - 1} more)"
    ]
