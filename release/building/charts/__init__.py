"""The table of charts. Every figure in them is queried from the Parquet files."""

from pathlib import Path

from release.building.charts.counts import levels_chart, operators_chart
from release.building.charts.models import models_chart
from release.building.charts.speedups import claims_chart, speedups_chart
from release.building.charts.svg import Chart
from release.store.database import Database
from release.store.manifest import CHARTS_FOLDER

_CHARTS = {
    "levels": levels_chart,
    "speedups": speedups_chart,
    "operators": operators_chart,
    "claims": claims_chart,
    "models": models_chart,
}
CHART_FILES = {f"{CHARTS_FOLDER}/{name}.svg" for name in _CHARTS}


def charts_of(database: Database) -> dict[str, Chart]:
    """Draws each chart that has data, and returns them by name."""
    return {name: chart for name, draw in _CHARTS.items() if (chart := draw(database))}


def write_charts(database: Database, folder: Path) -> None:
    for name, chart in charts_of(database).items():
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.svg").write_bytes(chart.svg.encode())
