"""The chart of measured speedups: a histogram for each device and baseline, on one logarithmic axis."""

import math

from release.audit.database import Database
from release.pictures.axes import Octaves, count_ticks, times
from release.pictures.series import IN_SERIES, MEASURED, Series, note_left_out, series_of
from release.pictures.svg import MARGIN, RIGHT, Canvas, Chart
from release.text import counted

_MOST_PANELS = 8
_MOST_BINS = 48
_LEFT, _RIGHT = MARGIN + 58, RIGHT - 12
_HEIGHT = 56


def speedups_chart(database: Database) -> Chart | None:
    if not (series := series_of(database, MEASURED)):
        return None
    [extremes] = database.query(f"SELECT min(speedup), max(speedup) FROM entries WHERE {MEASURED}").rows
    scale = Octaves.around(*extremes)
    canvas = Canvas("Measured speedups", "Verified kernels, with each device and baseline apart.")
    canvas.legend({"slower than the baseline": "orange", "as fast or faster": "blue", "median": "ink"})
    words = [_draw_panel(canvas, database, each, scale) for each in series[:_MOST_PANELS]]
    canvas.y += 4
    canvas.text((_LEFT + _RIGHT) / 2, canvas.y, "speedup (log scale)", colour="muted", anchor="middle")
    note_left_out(canvas, series[_MOST_PANELS:])
    return canvas.finish(f"Histograms of measured speedups. {' '.join(words)}")


def _draw_panel(canvas: Canvas, database: Database, series: Series, scale: Octaves) -> str:
    """Returns what it shows, in words."""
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
