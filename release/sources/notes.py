"""Findings that a builder attaches to an entry that it does not set aside."""

from release.entry import Finding
from release.findings import RULES
from release.splicing import is_lone_kernel, splice
from release.validation.contract import Convention

_TREES = {
    Convention.SCRIPT: "Its test is in a checkout of thunlp/TritonBench",
    Convention.GRID: "Its task and configuration grid are in a checkout of SakanaAI/robust-kbench",
    Convention.RANKS: "Its inputs come from ParallelKernelBench's folder, with reference/ and utils/",
}
_TREES[Convention.GRID_BACKWARD] = _TREES[Convention.GRID]


def note(code: str, message: str) -> Finding:
    return Finding(code, RULES[code].severity, message)


def task_missing(convention: Convention) -> tuple[Finding]:
    if convention not in _TREES:
        return (note("task_missing", "Its task is in AMD's records; add those to the subset's `sources`."),)
    return (
        note("task_missing", f"{_TREES[convention]}; name that folder as `tasks` in the recipe's subset."),
    )


def splice_notes(baseline: str | None, kernel: str | None) -> tuple[Finding, ...]:
    if baseline and kernel and is_lone_kernel(kernel) and splice(baseline, kernel) is None:
        message = "It is not a whole file, and no complete kernel in it has one namesake in the baseline."
        return (note("not_spliced", message),)
    return ()
