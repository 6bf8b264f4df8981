"""The charts of speedups: histograms of the measured ones, and the claimed against the measured.

Each device and baseline has a panel of its own, since only those speedups can be compared.
"""

import math
from dataclasses import dataclass

from release.building.charts.svg import MARGIN, RIGHT, Canvas, Chart, LogScale, count_ticks, times
from release.model.text import counted
from release.store.database import Database
from release.validation.contract import Status

MEASURED = "status = 'verified' AND speedup > 0"
IN_SERIES = "device = ? AND baseline = ? AND coalesce(ported, false) = ?"

_BASELINES = {"eager": "eager PyTorch", "kernel": "the baseline kernel"}

_MOST_HISTOGRAMS = 8
_MOST_BINS = 48
_LEFT, _RIGHT = MARGIN + 58, RIGHT - 12
_HEIGHT = 56

_MOST_SCATTERS = 4
_COARSE, _FINE = 32, 96  # cells along each axis
_MOST_DOTS = _COARSE**2  # in a panel; fewer rows than this can have the fine cells
_GUTTER = 62  # for the labels of the vertical axis
_STATUS_COLOURS = {
    Status.VERIFIED: "green",
    Status.EMULATED: "teal",
    Status.COMPILED: "purple",
    Status.UNCHECKED: "grey",
    Status.REJECTED: "red",
}

_BOTH = f"{MEASURED} AND claimed_speedup > 0"
_EXTREMES = f"""
    SELECT min(least(speedup, claimed_speedup)), max(greatest(speedup, claimed_speedup))
    FROM entries WHERE {_BOTH}
"""
_STATUSES = "SELECT status, count(*) FROM entries WHERE claimed_speedup > 0 GROUP BY 1"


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


def _series_of(database: Database, condition: str) -> list[Series]:
    """The groups of one device and baseline among the rows that meet the condition, largest first."""
    sql = f"""
        SELECT device, baseline, coalesce(ported, false), count(*) FROM entries WHERE {condition}
        GROUP BY ALL ORDER BY 4 DESC, 1, 2, 3
    """
    return [Series(*row) for row in database.query(sql).rows]


def _note_left_out(canvas: Canvas, series: list[Series]) -> None:
    if series:
        rows = counted(sum(each.rows for each in series), "row")
        canvas.note(f"Not shown: {rows} in {counted(len(series), 'smaller group')}.")


def speedups_chart(database: Database) -> Chart | None:
    if not (series := _series_of(database, MEASURED)):
        return None
    [extremes] = database.query(f"SELECT min(speedup), max(speedup) FROM entries WHERE {MEASURED}").rows
    scale = LogScale.around(*extremes)
    canvas = Canvas("Measured speedups", "Verified kernels, with each device and baseline apart.")
    canvas.legend({"slower than the baseline": "orange", "as fast or faster": "blue", "median": "ink"})
    words = [_draw_histogram(canvas, database, each, scale) for each in series[:_MOST_HISTOGRAMS]]
    canvas.y += 4
    canvas.text((_LEFT + _RIGHT) / 2, canvas.y, "speedup (log scale)", colour="muted", anchor="middle")
    _note_left_out(canvas, series[_MOST_HISTOGRAMS:])
    return canvas.finish(f"Histograms of measured speedups. {' '.join(words)}")


def _draw_histogram(canvas: Canvas, database: Database, series: Series, scale: LogScale) -> str:
    """Draws one group's speedups, and returns the figures in words."""
    per_octave = max(1, min(_MOST_BINS // scale.span, math.isqrt(series.rows) // 2 + 1))
    chosen = f"FROM entries WHERE {MEASURED} AND {IN_SERIES}"
    [(median,)] = database.query(f"SELECT median(speedup) {chosen}", *series.key).rows
    binned = f"SELECT {scale.bin_sql('speedup', per_octave)}, count(*) {chosen} GROUP BY 1 ORDER BY 1"
    bins = list(database.query(binned, *series.key).rows)
    figures = f"{counted(series.rows, 'row')}, median {times(median)}"

    canvas.text(MARGIN, canvas.y + 12, series.device, bold=True)
    canvas.text(MARGIN, canvas.y + 28, series.against, colour="muted", room=300)
    canvas.text(RIGHT, canvas.y + 28, figures, anchor="end")
    top, width = canvas.y + 42, _RIGHT - _LEFT
    bottom, tallest = top + _HEIGHT, count_ticks(max(count for _, count in bins))[-1]
    for share, label in scale.ticks(8):
        canvas.line(_LEFT + share * width, top, _LEFT + share * width, bottom + 4)
        canvas.text(_LEFT + share * width, bottom + 17, label, colour="muted", anchor="middle")
    for y, count in ((top, tallest), (bottom, 0)):
        canvas.line(_LEFT, y, _RIGHT, y)
        canvas.text(_LEFT - 6, y + 4, f"{count:,}", colour="muted", anchor="end")
    canvas.text(MARGIN + 8, top + _HEIGHT / 2, "rows", colour="muted", anchor="middle", upright=True)
    step = width / (scale.span * per_octave)
    for number, count in bins:
        octave, height = scale.low + number / per_octave, max(1, _HEIGHT * count / tallest)
        colour, tip = "orange" if octave < 0 else "blue", f"{counted(count, 'row')} near {times(2**octave)}"
        canvas.box(_LEFT + number * step + 0.5, bottom - height, step - 1, height, colour, tip)
    canvas.box(_LEFT + scale.share(math.log2(median)) * width - 1, top - 4, 2, _HEIGHT + 4, "ink")
    canvas.y = bottom + 30
    return f"{series.device}, {series.against}: {figures}."


def claims_chart(database: Database) -> Chart | None:
    if not (series := _series_of(database, _BOTH)):
        return None
    [extremes] = database.query(_EXTREMES).rows
    scale = LogScale.around(*extremes)
    canvas = Canvas("Claimed against measured", "A source may have used another device or baseline.")
    words = [_draw_statuses(canvas, database)]
    canvas.legend({"falls short of the claim": "orange", "reaches it": "blue"})
    shown = series[:_MOST_SCATTERS]
    across = min(2, len(shown))
    width = (RIGHT - MARGIN) / across
    for number, each in enumerate(shown):
        words.append(_draw_scatter(canvas, database, each, scale, MARGIN + number % across * width, width))
        if number % across == across - 1 or each is shown[-1]:
            canvas.y += _height(width) + 102
    canvas.y -= 6
    canvas.note("Log scales. A larger dot stands for more rows; on the diagonal the two agree.")
    _note_left_out(canvas, series[_MOST_SCATTERS:])
    return canvas.finish(" ".join(words))


def _draw_statuses(canvas: Canvas, database: Database) -> str:
    """Draws the statuses of all rows with a claim, since wrong kernels are never timed and get no dot."""
    found = dict(database.query(_STATUSES).rows)
    counts = {status: found[status] for status in _STATUS_COLOURS if status in found}
    total, x = sum(counts.values()), float(MARGIN)
    heading = f"{counted(total, 'row')} with a claimed speedup"
    canvas.text(MARGIN, canvas.y + 10, heading, bold=True)
    for status, count in counts.items():
        width = (RIGHT - MARGIN) * count / total
        canvas.box(x, canvas.y + 18, width, 12, _STATUS_COLOURS[status])
        x += width
    canvas.y += 38
    labels = {f"{count:,} {status}": _STATUS_COLOURS[status] for status, count in counts.items()}
    canvas.legend(labels)
    canvas.line(MARGIN, canvas.y, RIGHT, canvas.y)
    canvas.y += 14
    return f"{heading}: {', '.join(labels)}."


def _height(width: float) -> float:
    return min(220, width - _GUTTER - 18)


def _draw_scatter(
    canvas: Canvas, database: Database, series: Series, scale: LogScale, x: float, room: float
) -> str:
    """Draws one group's claimed against its measured speedups, and returns the figures in words."""
    per_octave = max(1, (_FINE if series.rows <= _MOST_DOTS else _COARSE) // scale.span)
    sql = f"""
        SELECT {scale.bin_sql("claimed_speedup", per_octave)}, {scale.bin_sql("speedup", per_octave)},
            count(*), count(*) FILTER (speedup_high < claimed_speedup)
        FROM entries WHERE {_BOTH} AND {IN_SERIES} GROUP BY 1, 2 ORDER BY 1, 2
    """
    cells = list(database.query(sql, *series.key).rows)
    # A row falls short only if its whole interval does.
    figures = f"{sum(cell[3] for cell in cells):,} of {series.rows:,} fall short of the claim"

    canvas.text(x, canvas.y + 12, series.device, bold=True, room=room - 8)
    canvas.text(x, canvas.y + 28, series.against, colour="muted", room=room - 4)
    canvas.text(x, canvas.y + 44, figures, room=room - 4)
    left, top, width, height = x + _GUTTER, canvas.y + 58, room - _GUTTER - 18, _height(room)
    bottom = top + height
    for share, label in scale.ticks(int(width / 40)):
        canvas.line(left + share * width, top, left + share * width, bottom)
        canvas.line(left, bottom - share * height, left + width, bottom - share * height)
        canvas.text(left + share * width, bottom + 16, label, colour="muted", anchor="middle")
        canvas.text(left - 5, bottom - share * height + 4, label, colour="muted", anchor="end")
    canvas.text(left + width / 2, bottom + 33, "claimed", colour="muted", anchor="middle")
    canvas.text(x + 8, top + height / 2, "measured", colour="muted", anchor="middle", upright=True)
    canvas.line(left, bottom, left + width, top, "muted")
    count, fullest = scale.span * per_octave, max(cell[2] for cell in cells)
    for claimed, measured, rows, short in cells:
        radius = 1 + min(3, height / _COARSE / 2 - 0.5) * math.sqrt(rows / fullest)
        at = left + (claimed + 0.5) / count * width, bottom - (measured + 0.5) / count * height
        canvas.dot(*at, radius, "orange" if 2 * short > rows else "blue")
    return f"{series.device}, {series.against}: {figures}."
