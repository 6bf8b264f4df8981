"""The charts of counts: levels and operators."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from release.building.charts.svg import MARGIN, RIGHT, Canvas, Chart, count_ticks, text_width
from release.model.text import counted
from release.store.database import Database

_MOST_SUBSETS = 16
_MOST_OPERATORS = 15
_LEVEL_COLOURS = ("blue", "teal", "orange", "purple", "green")
_UNLABELLED, _OTHER = "unlabelled", "other levels"
_PITCH, _THICKNESS = 22, 14

_LEVELS = """
    SELECT subset, level, count(*) FROM entries WHERE status <> 'rejected'
    GROUP BY 1, 2 ORDER BY length(level), level, subset
"""
_OPERATORS = """
    SELECT operator, count(DISTINCT task_id), count(*) OVER ()
    FROM (SELECT task_id, unnest(operators) AS operator FROM entries WHERE status <> 'rejected')
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?
"""


def levels_chart(database: Database) -> Chart | None:
    rows = list(database.query(_LEVELS).rows)
    if not (levels := dict.fromkeys(level for _, level, _ in rows if level)):
        return None
    colours = dict(zip(levels, _LEVEL_COLOURS, strict=False))
    subsets: dict[str, Counter[str]] = defaultdict(Counter)
    for subset, level, count in rows:
        subsets[subset][level if level in colours else _OTHER if level else _UNLABELLED] += count
    totals = sum(subsets.values(), Counter[str]())
    colours |= {name: colour for name, colour in ((_OTHER, "red"), (_UNLABELLED, "grey")) if totals[name]}
    ranked = sorted(subsets.items(), key=lambda item: (-item[1].total(), item[0]))
    if len(rest := ranked[_MOST_SUBSETS - 1 :]) > 1:
        ranked[_MOST_SUBSETS - 1 :] = [(f"{len(rest)} others", sum((bar for _, bar in rest), Counter[str]()))]

    canvas = Canvas("Levels", "The rows of each subset that were not rejected.")
    canvas.legend({f"{level} ({totals[level]:,})": colour for level, colour in colours.items()})
    _draw_bars(canvas, dict(ranked), colours, "rows")
    words = (f"{name}: {', '.join(f'{n:,} {level}' for level, n in bar.items())}" for name, bar in ranked)
    return canvas.finish(f"Rows by level. {'; '.join(words)}.")


def operators_chart(database: Database) -> Chart | None:
    if not (rows := list(database.query(_OPERATORS, _MOST_OPERATORS).rows)):
        return None
    in_all = counted(rows[0][2], "operator")
    shown = f"The {len(rows)} commonest of {in_all}" if rows[0][2] > len(rows) else in_all
    canvas = Canvas("Operators", f"{shown}, in the rows that were not rejected.")
    bars = {name: Counter(tasks=tasks) for name, tasks, _ in rows}
    _draw_bars(canvas, bars, {"tasks": "blue"}, "unique tasks that use it")
    words = ", ".join(f"{name:.80} {tasks:,}" for name, tasks, _ in rows)
    return canvas.finish(f"{shown}, with the number of tasks that use each: {words}.")


def _draw_bars(canvas: Canvas, bars: Mapping[str, Counter[str]], colours: dict[str, str], unit: str) -> None:
    room = min(170, max(map(text_width, bars)))
    largest = max(bar.total() for bar in bars.values())
    ticks = count_ticks(largest)
    left, right = MARGIN + room + 8, RIGHT - text_width(f"{largest:,}") - 6
    scale = (right - left) / ticks[-1]
    bottom = canvas.y + len(bars) * _PITCH
    for tick in ticks:
        canvas.line(left + tick * scale, canvas.y, left + tick * scale, bottom)
        canvas.text(left + tick * scale, bottom + 15, f"{tick:,}", colour="muted", anchor="middle")
    for number, (name, bar) in enumerate(bars.items()):
        x, y = left, canvas.y + number * _PITCH + (_PITCH - _THICKNESS) / 2
        canvas.text(left - 8, y + 11, name, anchor="end", room=room)
        for part, colour in colours.items():
            if bar[part]:
                canvas.box(x, y, bar[part] * scale, _THICKNESS, colour, f"{part}: {bar[part]:,}")
                x += bar[part] * scale
        canvas.text(x + 5, y + 11, f"{bar.total():,}", colour="muted")
    canvas.y = bottom + 33
    canvas.text((left + right) / 2, canvas.y, unit, colour="muted", anchor="middle")
