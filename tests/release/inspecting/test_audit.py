import csv
import io
import random
import re
import shutil

import duckdb
import pytest

import release
from release.building.pages.documents import write_documents
from release.cli.terminal import as_text
from release.store.database import named_audits
from release.store.versions import open_release
from release.validation.contract import Coverage
from tests.release.cli.test_commands import invoke
from tests.release.editing import earlier_release, edit_rows
from tests.release.hub_server import serving
from tests.release.making import ROOT, build, pair, record, rows_by_name, tree, write_recipe


def audit(out, name):
    return [tuple(row.values()) for row in release.run_audit(out, name)]


@pytest.fixture(scope="module")
def curated(tmp_path_factory):
    """Its curation columns are set here, so that these tests are about the queries alone."""
    claims = {"high": 3.0, "right": 2.1, "low": 0.5}
    a = [pair(name, size, score_default=claims[name]) for size, name in enumerate(claims, 1)]
    b = [pair("high", 1) | {"name": "copy"}, pair("held", 2, split="test"), pair("leak", 9)]
    folder = write_recipe(tmp_path_factory.mktemp("curated") / "v1", a=a, b=b)
    shapes = Coverage("shape", "float32[3]", True), Coverage("shape", "float32[5]", False)
    dtypes = Coverage("dtype", "int64[4], bfloat16[4]", True), Coverage("dtype", "float16[4]", False)
    record(folder, "high", coverage=shapes + dtypes)
    record(folder, "right", coverage=shapes[:1])
    record(folder, "low")
    out = build(folder)
    contaminated = {"code": "contaminated", "severity": "error", "message": ""}
    changes = {
        "copy": {"duplicate_of": rows_by_name(out)["high"]["id"], "duplicate_kind": "exact"},
        "held": {"split": "test", "cluster_id": "c"},
        "leak": {"split": "rejected", "status": "rejected", "withheld": True, "findings": [contaminated]},
    }
    unmarked = {"duplicate_of": None, "duplicate_kind": None}
    for shard in out.rglob("*.parquet"):
        edit_rows(shard, lambda rows: [row.update(unmarked | changes.get(row["name"], {})) for row in rows])
    return out


@pytest.mark.slow
def test_what_the_audits_count(curated):
    assert audit(curated, "duplicates") == [("b", "exact", "a", 1, 0)]
    assert audit(curated, "overlap") == [("a", "b", 2, 1)]
    assert audit(curated, "contamination") == [("b", 1, 1, 1, 0)]
    assert audit(curated, "withheld") == [("b", "contaminated", 1)]
    assert audit(curated, "splits") == [
        ("a", "train", 3, 3, 3, 0, 1),
        ("b", "train", 1, 1, 1, 0, 0),
        ("b", "test", 1, 1, 1, 1, 1),
        ("b", "rejected", 1, 1, 1, 0, 0),
    ]
    assert audit(curated, "coverage")[:3] == [
        ("a", "bfloat16", 1, 1, 1.0),
        ("a", "float16", 1, 0, 0.0),
        ("a", "odd sizes", 2, 1, 0.5),
    ]
    assert [row[4:] for row in audit(curated, "claimed_speedups")] == [(3, 2, 2, 1, 1, 1, 2.1, 2.0)]


def test_the_share_that_is_faster_is_never_pooled(mixed):
    assert [row["share_faster"] for row in release.run_audit(mixed, "speedups")] == [0.5, 1, 1, 1]


@pytest.mark.parametrize("age", ["today's", "earlier"])
def test_the_files_give_the_same_rows_in_plain_duckdb_after_the_pages_view(
    curated, tmp_path, monkeypatch, age
):
    out = earlier_release(tmp_path) if age == "earlier" else shutil.copytree(curated, tmp_path / "out")
    version = open_release(out)
    problems = version.folder / "ranks/problems/data/problems.parquet"
    problems.parent.mkdir(parents=True)
    duckdb.sql("SELECT 1 AS problem_id").write_parquet(str(problems))
    write_documents(version, out)
    view, *shown = re.findall(r"```sql\n(.*?)\n```", (out / "CORPUS_AUDIT.md").read_text(), re.DOTALL)
    monkeypatch.chdir(out)
    connection = duckdb.connect().execute(view)
    files = sorted((ROOT / "release/store/audits").glob("*.sql"))
    for name, file, query in zip(named_audits(), files, shown, strict=True):
        assert query in file.read_text()
        assert connection.execute(file.read_text()).fetchall() == audit(out, name)


def test_the_manual_lists_every_audit():
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/tasks/inspect.md").read_text(), re.MULTILINE)
    assert listed == list(named_audits())


@pytest.mark.parametrize(
    "text",
    [
        *(
            "=1+1",
            "+A1",
            "-x",
            "@SUM(A1)",
            "  =A1",
            "\tx",
            "\uff1dA1",
            "'quoted",
            "TRUE",
            "#N/A",
            "12e345",
            "007",
        ),
        *("1" * 32, "1.10", "1,5", "50%", "$5", "(3)", "1/2", "2026-01-02T10:00Z", "3 pm", "MARCH1", "2-Sep"),
    ],
)
def test_text_that_a_spreadsheet_would_change_is_marked(text):
    assert as_text(text) == f"'{text}"


@pytest.mark.parametrize(
    "text", ["", "relu", "L1", "v0.2", "12f345", "may", "x=1", "1_Square_matmul", "(all)"]
)
def test_other_text_is_not(text):
    assert as_text(text) == text


def test_csv(mixed):
    sql = (
        """SELECT '=A1' AS "=x", 'a;"b",' || chr(10) || chr(27) AS t, -2.5 AS n, NULL AS z, ['x', '1'] AS l"""
    )
    assert list(csv.reader(io.StringIO(invoke("audit", mixed, "--csv", "--sql", sql).stdout))) == [
        ["'=x", "t", "n", "z", "l"],
        ["'=A1", 'a;"b",\n\\x1b', "-2.5", "", '["x", "1"]'],
    ]
    assert invoke("audit", mixed, "totals", "--csv").stdout.splitlines()[-1] == '"(all)",12,6,9'
    assert invoke("audit", mixed, "withheld", "--csv").stdout == '"subset","reason","rows"\n'
    assert "one table" in invoke("audit", mixed, "--csv", code=2).stderr
    assert "not both" in invoke("audit", mixed, "totals", "--csv", "--json", code=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("block", [64, 700, 1 << 16])
def test_show_finds_every_verdict_whatever_the_blocks(mixed, monkeypatch, block):
    monkeypatch.setattr("release.inspecting.audit._BLOCK", block)
    for name in (
        "fast",
        "slow",
        "other-gpu",
        "ported",
        "compared",
        "emulated",
        "compiled",
        "wrong",
        "waiting",
    ):
        shown = release.show(mixed, name)
        assert [each.job for each in shown.evidence] == [shown.entry.evidence_key] * len(shown.entry.verdicts)


@pytest.fixture
def hub():
    with serving() as hub:
        yield hub


@pytest.mark.slow
def test_on_the_hub_by_tag_folder_or_newest(hub, mixed, tmp_path):
    repository = hub.create("lab/kernels")
    repository.tags["v0.2"] = repository.commit(tree(mixed))
    repository.commit(tree(build(write_recipe(tmp_path / "v0.10", a=[pair("k")]))) | {"v9/notes": b""})
    assert invoke("audit", "hf://datasets/lab/kernels@v0.2").stdout == invoke("audit", mixed).stdout
    assert release.show("hf://datasets/lab/kernels/v0.2", "fast") == release.show(mixed, "fast")
    assert audit("hf://datasets/lab/kernels", "totals")[-1] == ("(all)", 1, 1, 1)


@pytest.mark.slow
def test_on_the_hub_only_what_is_asked_for_is_fetched(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("release.building.writing.parquet.ROW_GROUP_BYTES", 1)
    noise = random.Random(0)
    rows = [pair(f"k{number}", note=noise.randbytes(8000).hex()) for number in range(512)]
    files = tree(build(write_recipe(tmp_path / "v1", a=rows)))
    hub.create("lab/large").commit(files)
    size, sent, answer = len(files["v1/a/data/train-00000-of-00001.parquet"]), [], hub.answer

    def counted(method, request):
        reply = answer(method, request)
        sent.append(len(reply.body) if method == "GET" else 0)
        return reply

    hub.answer = counted
    assert audit("hf://datasets/lab/large", "totals")[-1] == ("(all)", 512, 1, 512)
    assert sum(sent) < size / 10
    sent.clear()
    assert release.show("hf://datasets/lab/large", "k300").entry.name == "k300"
    assert sum(sent) < size / 3


def test_what_the_hub_lacks_is_named(hub, mixed):
    repository = hub.create("lab/kernels")
    repository.tags["empty"] = repository.commit({"README.md": b"# Kernels"})
    repository.commit({name: content for name, content in tree(mixed).items() if "/data/" not in name})
    for address, message in {
        "lab/absent": "no such dataset",
        "lab/kernels@v7": "no such branch, tag or commit",
        "lab/kernels@empty": "holds no release",
        "lab/kernels/v7": "holds no release",
        "lab/kernels": "lacks shards",
        "lab": "is not of the form",
    }.items():
        assert message in invoke("audit", f"hf://datasets/{address}", code=2).stderr


def test_a_refusal_in_the_middle_of_a_query_is_an_error_with_a_message(hub, mixed):
    hub.create("lab/kernels").commit(tree(mixed))
    hub.fail("file")  # the manifest gets through
    hub.fail("file", 403, times=1000)
    assert "403" in invoke("audit", "hf://datasets/lab/kernels", "totals", code=2).stderr
