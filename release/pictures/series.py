"""Speedups that may be compared with each other: those of one device and one baseline."""

from dataclasses import dataclass

from release.audit.database import Database
from release.pictures.svg import Canvas
from release.text import counted

MEASURED = "status = 'verified' AND speedup > 0"
IN_SERIES = "device = ? AND baseline = ? AND coalesce(ported, false) = ?"

_BASELINES = {"eager": "eager PyTorch", "kernel": "the baseline kernel"}


@dataclass(frozen=True, slots=True)
class Series:
    device: str
    baseline: str
    ported: bool
    rows: int

    @property
    def key(self) -> tuple[str, str, bool]:
        """The parameters of IN_SERIES."""
        return self.device, self.baseline, self.ported

    @property
    def against(self) -> str:
        return against(self.baseline, self.ported)


def against(baseline: str, ported: bool | None) -> str:
    return f"{'ported HIP ' if ported else ''}against {_BASELINES.get(baseline, baseline)}"


def series_of(database: Database, condition: str) -> list[Series]:
    """The largest first."""
    sql = f"""
        SELECT device, baseline, coalesce(ported, false), count(*) FROM entries WHERE {condition}
        GROUP BY ALL ORDER BY 4 DESC, 1, 2, 3
    """
    return [Series(*row) for row in database.query(sql).rows]


def note_left_out(canvas: Canvas, series: list[Series]) -> None:
    if series:
        rows = counted(sum(each.rows for each in series), "row")
        canvas.note(f"Not shown: {rows} in {counted(len(series), 'smaller group')}.")
