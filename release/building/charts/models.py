"""The chart of the audit `models`."""

from release.building.charts.svg import MARGIN, RIGHT, Canvas, Chart, text_width
from release.store.database import Database, named_audit

_MOST_MODELS = 12
_SCORES = {"pass_at_1": ("pass@1", "blue"), "fast_1": ("fast_1", "teal"), "fast_2": ("fast_2", "orange")}
_THICKNESS, _GAP = 12, 14


def models_chart(database: Database) -> Chart | None:
    if not list(database.query("SELECT 1 FROM entries WHERE model IS NOT NULL LIMIT 1").rows):
        return None
    audit = database.query(named_audit("models").sql).records()
    if not (models := [row for row in audit if row["level"] == "(all)" and row["samples"]]):
        return None
    shown = sorted(models, key=lambda row: -row["pass_at_1"])[:_MOST_MODELS]
    notes = ["How often a sample is right, and also over 1 or 2 times as fast as its baseline."]
    if len(shown) < len(models):
        notes.append(f"The {len(shown)} of {len(models):,} models with the highest pass@1.")
    canvas = Canvas("Models", *notes)
    canvas.legend(dict(_SCORES.values()))
    left, right, words = MARGIN, RIGHT - text_width("100%") - 6, []
    for row in shown:
        counts = f"tasks: {row['tasks']:,}, samples: {row['samples']:,}, not judged: {row['not_judged']:,}"
        canvas.text(left, canvas.y + 10, row["model"], bold=True, room=RIGHT - left - text_width(counts) - 12)
        canvas.text(RIGHT, canvas.y + 10, counts, colour="muted", anchor="end")
        canvas.y += 16
        scores = [
            (label, colour, row[name]) for name, (label, colour) in _SCORES.items() if row[name] is not None
        ]
        for label, colour, share in scores:
            width = share * (right - left)
            canvas.box(left, canvas.y, right - left, _THICKNESS, "rule")
            canvas.box(left, canvas.y, width, _THICKNESS, colour, f"{label}: {share:.1%}")
            canvas.text(RIGHT, canvas.y + 10, f"{share:.0%}", colour="muted", anchor="end")
            canvas.y += _THICKNESS + 2
        if row["device"]:
            timing = f"Timed on {row['device']}, against {row['baseline']}."
            is_comparable = row["fast_1"] is not None
            canvas.y -= 6
            canvas.note(timing if is_comparable else "No fast_p: its right samples were not all timed alike.")
        canvas.y += _GAP
        figures = ", ".join(f"{label} {share:.1%}" for label, _, share in scores)
        words.append(f"{row['model']:.80}: {figures} ({counts})")
    canvas.y -= _GAP
    return canvas.finish(f"Scores by model. {'; '.join(words)}.")
