from xml.etree import ElementTree

import duckdb
import pytest

from release.building.charts import charts_of, write_charts
from release.store.database import Database

SVG = "{http://www.w3.org/2000/svg}"
COLUMNS = {
    "subset": "'kernels'",
    "status": "'verified'",
    "task_id": "(n // 2)::TEXT",
    "level": "'L' || (1 + n % 2)",
    "operators": "['relu']",
    "device": "'H100'",
    "baseline": "'eager'",
    "ported": "false",
    "speedup": "2.0::DOUBLE",
    "speedup_high": "speedup * 1.1",
    "claimed_speedup": "3.0::DOUBLE",
}


@pytest.fixture
def table(tmp_path):
    """A database of made-up rows. Each column is an SQL expression of the row's number `n`."""

    def make(rows, order="n", **columns):
        listed = ", ".join(f"{sql} AS {name}" for name, sql in (COLUMNS | columns).items())
        file = tmp_path / "rows.parquet"
        duckdb.sql(f"SELECT {listed} FROM range({rows}) t(n) ORDER BY {order}").write_parquet(str(file))
        return Database([file])

    return make


def texts(chart):
    return [node.text for node in ElementTree.fromstring(chart.svg).iter(f"{SVG}text")]


def test_each_chart_has_a_title_and_its_figures_in_words(table, tmp_path):
    write_charts(table(10, status="if(n < 4, 'rejected', 'verified')"), tmp_path / "charts")
    roots = {file.stem: ElementTree.parse(file).getroot() for file in (tmp_path / "charts").iterdir()}
    assert all(root.get("role") == "img" and root.findtext(f"{SVG}title") for root in roots.values())
    words = {name: root.findtext(f"{SVG}desc") for name, root in roots.items()}
    assert "kernels: 3 L1, 3 L2" in words.pop("levels")
    assert "relu 3" in words.pop("operators")
    assert "H100, against eager PyTorch: 6 rows, median 2" in words.pop("speedups")
    assert "6 verified, 4 rejected. H100, against eager PyTorch: 6 of 6 fall" in words.pop("claims")
    assert not words


@pytest.mark.parametrize(
    ("columns", "absent"),
    [
        ({"level": "NULL::TEXT"}, {"levels"}),
        ({"operators": "[]::TEXT[]"}, {"operators"}),
        ({"claimed_speedup": "NULL::DOUBLE"}, {"claims"}),
        ({"status": "'emulated'"}, {"speedups", "claims"}),
        ({"status": "'rejected'"}, {"levels", "operators", "speedups", "claims"}),
    ],
)
def test_a_chart_without_data_is_left_out(table, columns, absent):
    assert set(charts_of(table(4, **columns))) == {"levels", "operators", "speedups", "claims"} - absent


def test_devices_baselines_and_ported_rows_are_never_pooled(table):
    database = table(
        4,
        device="if(n = 1, 'H200', 'H100')",
        baseline="if(n = 2, 'torch.compile', 'eager')",
        ported="n = 3",
        speedup="2.0 ** n",
    )
    charts = charts_of(database)
    for series, median in {
        "H100, against eager PyTorch": 1,
        "H200, against eager PyTorch": 2,
        "H100, against torch.compile": 4,
        "H100, ported HIP against eager PyTorch": 8,
    }.items():
        assert f"{series}: 1 row, median {median}" in charts["speedups"].description
        assert f"{series}: {int(median < 3)} of 1 fall short" in charts["claims"].description


def test_equal_ratios_lie_equally_far_apart(table):
    root = ElementTree.fromstring(charts_of(table(3, speedup="0.25 * 4 ** n"))["speedups"].svg)
    bars = [bar for bar in root.iter(f"{SVG}rect") if bar.find(f"{SVG}title") is not None]
    slow, even, fast = (float(bar.get("x")) for bar in bars)
    assert even - slow == pytest.approx(fast - even, abs=0.2)
    assert bars[0].get("fill") != bars[1].get("fill") == bars[2].get("fill")


def test_charts_of_100_000_rows_are_small_and_the_same_in_any_order(table):
    columns = {
        "subset": "'subset-' || n % 40",
        "level": "'L' || n % 11",
        "operators": "['op' || n % 500]",
        "device": "'GPU ' || n % 10",
        "speedup": "2 ** (hash(n) % 1000 / 100 - 5)",
        "claimed_speedup": "2 ** (hash(n, 1) % 1000 / 100 - 5)",
    }
    charts = charts_of(table(100_000, **columns))
    assert charts == charts_of(table(100_000, "hash(n)", **columns))
    assert max(len(chart.svg) for chart in charts.values()) < 256_000
    assert {"25 others", "62,500"} <= set(texts(charts["levels"]))
    assert "Not shown: 20,000 rows in 2 smaller groups." in texts(charts["speedups"])


def test_absurd_ratios_stay_on_the_canvas(table):
    charts = charts_of(table(2, speedup="[1e-300, 1e300][n + 1]", claimed_speedup="1e308"))
    for name in ("speedups", "claims"):
        root = ElementTree.fromstring(charts[name].svg)
        places = [float(node.get("x") or node.get("cx") or 0) for node in root]
        assert min(places) >= 0 and max(places) <= float(root.get("width"))


def test_markup_and_escapes_in_labels_are_text(table):
    label = "'<b>&\"' || chr(27) || chr(65535) || ']]>'"
    for chart in charts_of(table(2, subset=label, operators=f"[{label}]", device=label)).values():
        assert '<b>&"\\x1b\ufffd]]>' in texts(chart)


def test_a_dot_has_the_colour_of_the_count_above_it(table):
    claims = "[1.5, 1.9, 3000][n + 1]"  # one absurd claim makes the cells wide
    chart = charts_of(table(3, speedup="1.5", speedup_high="1.6", claimed_speedup=claims))["claims"]
    colours = [node.get("fill") for node in ElementTree.fromstring(chart.svg) if node.get("cx")]
    assert "2 of 3 fall short of the claim" in texts(chart) and colours[0] != colours[1] == colours[2]
