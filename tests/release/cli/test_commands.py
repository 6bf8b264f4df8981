import json
import re
import signal
import subprocess

import pytest
from typer.testing import CliRunner

import release
from release.building.filters import Filter
from release.cli import COMMANDS, app
from release.validation.contract import Job, from_json
from tests.release.making import ROOT, build, command, pair, rows_by_name, run, write_recipe, write_rows

HOSTILE = "[red]x[/] [/oops] :smile: \x1b]0;title\x07\x9b2J\r\u202e"


def invoke(*arguments, code=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_from_raw_files_to_an_audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "a.jsonl", [pair("x"), pair("y", custom_code=None)])
    write_rows(tmp_path / "b.jsonl", [pair("x")])
    invoke("init", "v0.1", "--from", "a.jsonl", "b.jsonl", "--license", "MIT")
    built = invoke("build", "v0.1", "--device", "none")
    assert "3 rows, 1 unique task, 1 unique kernel; 2 unchecked, 1 rejected." in built.stdout
    assert built.stderr == "Reading a\nReading b\n" and "Reading" not in built.stdout
    for name in ("build", "validate"):
        [summary] = objects(invoke(name, "v0.1", "--device", "none", "--json"))
        assert (summary["judged"], summary["subsets"]["a"]["statuses"]["rejected"]) == (0, 1)
    totals = objects(invoke("audit", "out", "totals", "--json"))
    assert [(row["audit"], row["subset"], row["rows"]) for row in totals][-1] == ("totals", "(all)", 3)
    assert "no_kernel" in invoke("audit", "out").stdout


def test_a_terminal_gets_bars(tmp_path, monkeypatch):
    monkeypatch.setattr("rich.console.Console.is_terminal", True)
    monkeypatch.setattr("rich.console.Console.is_dumb_terminal", False)
    assert (
        "1/1" in invoke("validate", write_recipe(tmp_path / "v1", a=[pair("k")]), "--device", "none").stderr
    )


@pytest.mark.parametrize("name", ["build", "validate", "check"])
def test_the_shared_options_become_settings(name, monkeypatch):
    def refuse(*_, settings, **__):
        raise release.InputError(repr(settings))

    monkeypatch.setitem(vars(release), name, refuse)
    options = (
        "--device cpu --target sm_90,gfx942 --timeout 5 --workers 3 --memory-gb 2 --shard 1/4 --ray auto"
    )
    expected = release.Settings(
        release.Device.CPU, ("sm_90", "gfx942"), 5.0, 2.0, 3, release.Shard(1, 4), "auto"
    )
    assert repr(expected) in invoke(name, "x", *options.split(), code=2).stderr
    assert repr(release.Settings()) in invoke(name, "x", code=2).stderr


def test_a_narrow_terminal_cuts_no_summary_off():
    page = " ".join(CliRunner().invoke(app, ["--help"], terminal_width=40).stdout.split())
    assert [each.__name__ for each in COMMANDS if each.__doc__.splitlines()[0] not in page] == []


@pytest.mark.parametrize("name", [each.__name__ for each in COMMANDS])
def test_the_manual_has_each_usage_and_option(name):
    page = invoke(name, "--help").stdout
    usage = re.search(rf"({name}.*) \[OPTIONS]", page)[1]
    assert f"| `{usage}" in (ROOT / "docs/reference/commands.md").read_text()
    manual = "".join(file.read_text() for file in (ROOT / "docs").rglob("*.md"))
    assert set(re.findall(r"^  (--[a-z-]+)", page, re.M)) <= set(re.findall(r"--[a-z-]+", manual))


def test_version():
    assert re.fullmatch(r"kernel-release \d\S+\n", invoke("--version").stdout)


def test_any_query_gives_valid_json(mixed):
    sql = (
        "SELECT count(*) n, 1.5 n, 'nan'::DOUBLE x, DATE '2026-01-02' d, [{a: '\\xff'::BLOB}] s FROM entries"
    )
    [row] = objects(invoke("audit", mixed, "--sql", sql, "--json"))
    assert row == {"n": 12, "n_": 1.5, "x": None, "d": "2026-01-02", "s": [{"a": "ff"}]}


def test_csv_leaves_names_like_p90_alone(mixed):
    sql = "SELECT 'e1' AS p90, '9p' AS t1, 'MAR1' AS a1"
    assert invoke("audit", mixed, "--sql", sql, "--csv").stdout == """"p90","t1","a1"\n"e1","'9p","'MAR1"\n"""


def test_show(mixed):
    row = rows_by_name(mixed)["fast"]
    [shown] = objects(invoke("show", mixed, row["id"][:8], "--json"))
    assert [each["environment"]["device"] for each in shown.pop("evidence")] == ["cpu", row["device"]]
    assert shown == row
    text = invoke("show", mixed, "fast").stdout
    assert all(
        part in text for part in ("fast: verified", "landlock", "nvcc 13.0", row["kernel_code"].strip())
    )


def test_show_lists_the_entries_that_share_a_name(tmp_path):
    out = build(write_recipe(tmp_path / "v1", a=[pair("k"), pair("k")]))
    message = invoke("show", out, "k", code=2).stderr
    assert [row["id"] in message for row in release.query(out, "FROM entries")] == [True, True]


def test_check(tmp_path):
    source = write_rows(tmp_path / "a.jsonl", [pair("x", score_default=2.5), pair("y", custom_code="None")])
    x, y = objects(invoke("check", source, "--device", "none", "--json", code=1))
    assert (x["name"], x["status"], x["speedup"], x["claimed_speedup"]) == ("x", "unchecked", None, 2.5)
    assert (y["status"], y["findings"][0]["code"]) == ("rejected", "no_kernel")
    assert objects(invoke("check", source, "--device", "none", "--json", "--only", "x")) == [x]


def test_written_jobs_are_distinct_and_have_the_keys_of_the_evidence(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[pair("x"), pair("x"), pair("y"), pair("z", custom_code=None)])
    rows, file = rows_by_name(build(folder)), tmp_path / "jobs.jsonl"
    for options, names in (((), "xy"), (("--only", "y"), "y")):
        invoke("validate", folder, "--write-jobs", file, *options)
        keys = [from_json(Job, json.loads(line)).key for line in file.read_text().splitlines()]
        assert keys == [rows[name]["evidence_key"] for name in names]


@pytest.mark.parametrize(
    ("filters", "chosen"),
    [
        (["all"], {"fast", "wrong", "empty"}),
        (["f*"], {"fast"}),
        (["status=rejected"], {"wrong", "empty"}),
        (["status=rejected,subset=k*"], {"wrong"}),
        (["finding=no_*", "name=fast"], {"empty", "fast"}),
    ],
)
def test_filters(mixed, filters, chosen):
    entries = [release.show(mixed, name).entry for name in ("fast", "wrong", "empty")]
    assert {entry.name for entry in filter(Filter.parse(filters), entries)} == chosen
    assert Filter.parse(entries[0].id[:6] + "*")(entries[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("init v1/a.jsonl --from v2", "folder comes first"),
        ("build absent", "release.toml"),
        ("build v1 --device none --out v1/a.jsonl", "not a folder"),
        ("build v1 --device none --out v1/a.jsonl/out", "a.jsonl"),
        ("build v1 --device none --rerun all", "--device none forbids"),
        ("build v1 --rerun status=good", "must be one of"),
        ("build v1 --rerun colour=red", "must be one of"),
        ("build v1 --timeout nan", "above 0"),
        ("build v1 --workers 0", "above 0"),
        ("validate v1 --write-jobs v1", "v1"),
        ("check absent.json", "absent.json"),
        ("check v1/a.jsonl --only nothing", "matches no entry"),
        ("audit v1", "no built release"),
        ("audit OUT nonsense", "choose from totals"),
        ("audit OUT --sql SELEC", "syntax error"),
        ("audit OUT --sql ;", "empty"),
        ("show OUT nothing", "no entry"),
    ],
)
def test_bad_input_exits_with_2(mixed, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(write_recipe(tmp_path / "v1", a=[pair("k")]).parent)
    result = invoke(*(mixed if word == "OUT" else word for word in arguments.split()), code=2)
    assert message in result.stderr and not result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["v1"]


@pytest.mark.slow
@pytest.mark.parametrize("terminal", [False, True])
def test_text_stays_text_in_the_terminal(tmp_path, monkeypatch, terminal):
    monkeypatch.setattr("rich.console.Console.is_terminal", terminal)
    folder = write_recipe(tmp_path / "v1", a=[pair(HOSTILE + "!", custom_code=HOSTILE)])
    out = build(folder)
    for result in (
        invoke("check", folder / "a.jsonl", "--device", "none"),
        invoke("show", out, next(release.query(out, "FROM entries"))["id"]),
        invoke("audit", out, "--sql", "SELECT kernel_code FROM entries"),
        invoke("audit", out, "--sql", "SELECT error(kernel_code) FROM entries", code=2),
    ):
        assert r"[red]x[/] [/oops] :smile: \x1b]0;title\x07\x9b2J\r\u202e" in result.output
        assert not any(control in result.output for control in ("\x1b]", "\x07", "\x9b", "\u202e"))


@pytest.mark.slow
def test_a_closed_pipe_and_ctrl_c_are_quiet(mixed):
    endless = command("audit", mixed, "--json", "--sql", "FROM range(1000000000000)")
    for stop, code in ((lambda p: p.stdout.close(), 141), (lambda p: p.send_signal(signal.SIGINT), 130)):
        with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            process.stdout.readline()
            stop(process)
            _, errors = process.communicate(timeout=120)
        assert process.returncode == code and "Error" not in errors and "Traceback" not in errors
        assert "verdicts" not in errors


def without(*packages):
    return f"sys.modules.update(dict.fromkeys({packages}))"


def test_commands_import_only_what_they_need(tmp_path):
    folder = write_recipe(tmp_path / "v1", a=[pair("k")])
    heavy = ("torch", "duckdb", "pyarrow", "jinja2", "yaml")
    for arguments, absent in (
        (["--help"], (*heavy, "jsonschema_rs", "rich.console", "release.api")),
        (["check", folder / "a.jsonl", "--device", "none"], heavy),
        (["validate", folder, "--device", "none"], heavy),
        (["build", folder, "--device", "none", "--out", tmp_path / "out"], ("torch",)),
    ):
        result = run(*arguments, before=without(*absent))
        assert result.returncode == 0, result.stderr
    result = run("audit", tmp_path / "out", before=without("duckdb"))
    assert result.returncode == 2 and "needs the package duckdb" in result.stderr


def test_the_public_api_resolves():
    assert [getattr(release, name).__name__.rpartition(".")[2] for name in release.__all__] == release.__all__
