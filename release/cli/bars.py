"""Progress on stderr: bars on a terminal, and a line for each verdict in a log."""

import itertools
from typing import Self

from rich import progress as bars

from release.cli.terminal import STYLES, one_line, say, stderr
from release.progress import Progress
from validation.verdict import Verdict


class Bars(Progress):
    def __init__(self) -> None:
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
            console=stderr,
            redirect_stdout=False,
        )
        self._reading: dict[str, bars.TaskID] = {}
        self._judging: bars.TaskID | None = None
        self._total, self._done = 0, itertools.count(1)

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars.tasks or stderr.is_terminal:
            self._bars.stop()
        else:
            self._bars.live.stop()  # Progress.stop would print an empty line

    def reading(self, subset: str, entries: int, finished: bool) -> None:
        if subset not in self._reading:
            self._reading[subset] = self._bars.add_task(f"Reading {one_line(subset)}", total=None)
        self._bars.update(self._reading[subset], completed=entries, total=entries if finished else None)

    def planned(self, total: int) -> None:
        self._total = total
        if total:
            self._judging = self._bars.add_task("Judging", total=total)

    def judged(self, verdict: Verdict) -> None:
        if self._judging is not None:
            self._bars.advance(self._judging)
        if not stderr.is_terminal:
            status, codes = verdict.status(), ", ".join(dict.fromkeys(fact.code for fact in verdict.findings))
            count, details = f"[{next(self._done)}/{self._total}] ", f" ({codes})" if codes else ""
            say(f"{count}{one_line(verdict.name)}: ", (status, STYLES[status]), details, to=stderr)

    def note(self, text: str) -> None:
        say(text, to=stderr)
