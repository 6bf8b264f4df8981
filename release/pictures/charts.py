from pathlib import Path

from release.audit.database import Database

CHARTS_FOLDER = "charts"


def write_charts(database: Database, folder: Path) -> None:
    pass
