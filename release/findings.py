"""The findings that are made without running anything. The judge's own are in validation.contract."""

from release.validation.contract import RULES as JUDGE_RULES
from release.validation.contract import Cause, Rule

RULES = {
    "no_kernel": Rule(Cause.KERNEL, "The row should hold a kernel and holds none."),
    "malformed_row": Rule(Cause.KERNEL, "The row cannot be read as an entry; its text is kept in `extra`."),
    "nothing_to_run": Rule(
        Cause.UNSUPPORTED, "It is a question, a bare task, or a kernel with no reference."
    ),
    "task_missing": Rule(Cause.UNSUPPORTED, "Its task or test is kept in a tree that was not supplied."),
    "task_passed": Rule(
        Cause.UNSUPPORTED, "It is a bare task, and it passed the checks that were asked for."
    ),
    "also_shipped": Rule(Cause.UNSUPPORTED, "Another of the subset's sources has the same variant."),
    "operator_absent": Rule(Cause.ADVICE, "It declares an operator that its code does not use."),
    "not_spliced": Rule(Cause.ADVICE, "It is a lone kernel function that fits nowhere in its baseline."),
    "not_run": Rule(Cause.UNSUPPORTED, "There is no evidence about it yet."),
    "incomplete": Rule(Cause.UNSUPPORTED, "Its run ended early, with no finding that the recipe rejects."),
    "overruled": Rule(Cause.ADVICE, "The recipe overrules the judge, for the reason given."),
    "duplicate": Rule(Cause.ADVICE, "It is a copy of the entry named in `duplicate_of`."),
    "contaminated": Rule(
        Cause.ADVICE, "Its task is, or resembles, a task of one of the recipe's benchmarks."
    ),
    "bridges_splits": Rule(Cause.ADVICE, "It is new, and resembles tasks in two different splits."),
    "secret": Rule(Cause.ADVICE, "It holds what looks like a key, token or password."),
    "personal_path": Rule(Cause.ADVICE, "It holds a path in someone's home folder."),
    "redacted": Rule(Cause.ADVICE, "Some of its text was replaced before it was judged and published."),
    "license_not_allowed": Rule(Cause.ADVICE, "Its licence is not among those that the recipe allows."),
    "old_protocol": Rule(Cause.ADVICE, "Its evidence comes from an earlier protocol than the current one."),
}

ALL_RULES = JUDGE_RULES | RULES
