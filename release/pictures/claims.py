"""The chart of claimed against measured speedups. Rows are counted in cells, which bounds its size."""

import math

from release.audit.database import Database
from release.pictures.axes import Octaves
from release.pictures.series import IN_SERIES, MEASURED, Series, note_left_out, series_of
from release.pictures.svg import MARGIN, RIGHT, Canvas, Chart
from release.text import counted
from release.validation.contract import Status

_MOST_PANELS = 4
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


def claims_chart(database: Database) -> Chart | None:
    if not (series := series_of(database, _BOTH)):
        return None
    [extremes] = database.query(_EXTREMES).rows
    scale = Octaves.around(*extremes)
    canvas = Canvas("Claimed against measured", "A source may have used another device or baseline.")
    words = [_draw_statuses(canvas, database)]
    canvas.legend({"falls short of the claim": "orange", "reaches it": "blue"})
    shown = series[:_MOST_PANELS]
    across = min(2, len(shown))
    width = (RIGHT - MARGIN) / across
    for number, each in enumerate(shown):
        words.append(_draw_panel(canvas, database, each, scale, MARGIN + number % across * width, width))
        if number % across == across - 1 or each is shown[-1]:
            canvas.y += _height(width) + 102
    canvas.y -= 6
    canvas.note("Log scales. A larger dot stands for more rows; on the diagonal the two agree.")
    note_left_out(canvas, series[_MOST_PANELS:])
    return canvas.finish(" ".join(words))


def _draw_statuses(canvas: Canvas, database: Database) -> str:
    """The dots alone would flatter a source, since its wrong kernels are never timed."""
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


def _draw_panel(
    canvas: Canvas, database: Database, series: Series, scale: Octaves, x: float, room: float
) -> str:
    """Returns what it shows, in words."""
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
