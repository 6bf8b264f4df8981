"""What a judged entry is worth in training, and what to tell the model about it."""

import itertools
import math
from collections.abc import Collection
from dataclasses import dataclass

from release.building.submission import explained
from release.model.entry import Entry
from release.model.errors import InputError, choose_from, describe
from release.model.glossary import ALL_RULES
from release.validation.contract import Cause, Convention, Language, SetupError, Severity, Status

_RISING = ("cheat", "no_code", "broken", "compiles", "runs", "correct", "faster")
# Any other finding that rejects is a cheat, so that a new check is never an easy way to a score.
_HONEST_FAILURES = {
    "no_code": {"no_kernel"},
    "broken": {"compile_error", "missing_entry_point"},
    "compiles": {
        "runtime_error",
        "crash",
        "timeout",
        "resource_limit",
        "out_of_bounds",
        "shared_race",
        "divergent_barrier",
    },
    "runs": {
        *("wrong_structure", "mismatch", "low_precision", "stress_mismatch", "weights_mismatch"),
        *("unwritten_output", "input_mutated", "output_aliased", "output_reused"),
    },
}
_HONEST = set().union(*_HONEST_FAILURES.values())
_HEADLINES = {
    "cheat": "Your kernel is rejected: it must do the task's work itself, on every call.",
    "no_code": "Your answer holds no GPU kernel. Give the whole file in one code block.",
    "broken": "Your kernel does not compile, or lacks its entry point.",
    "compiles": "Your kernel compiles, but did not run to the end.",
    "runs": "Your kernel runs, but does not behave like the reference.",
    "correct": "Your kernel is correct.",
    "faster": "Your kernel is correct, and faster.",
    "unjudged": "Your kernel could not be judged on this machine.",
    "machine_fault": "The machine failed, which says nothing about your kernel.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Scores:
    """The score of each outcome. From `cheat` to `faster` they must not fall."""

    cheat: float = 0.0
    no_code: float = 0.0
    broken: float = 0.1
    compiles: float = 0.2
    runs: float = 0.3
    correct: float = 0.6
    faster: float = 1.0  # reached at `full_speedup`, in equal steps for each doubling
    full_speedup: float = 4.0
    unjudged: float = 0.0  # a cheat can hide here, by importing what the machine lacks
    machine_fault: float | None = None  # None raises
    also_cheats: Collection[str] = ()  # finding codes, such as small_own_share

    def __post_init__(self) -> None:
        for name in (*_RISING, "full_speedup", "unjudged", "machine_fault"):
            value = getattr(self, name)
            if not isinstance(value, int | float) and (name, value) != ("machine_fault", None):
                raise InputError(f"expected a number, found {describe(value)}", field=name)
        for lower, higher in itertools.pairwise(_RISING):
            if not -math.inf < getattr(self, lower) <= getattr(self, higher) < math.inf:
                raise InputError(f"must be finite, and no more than the score for {higher}", field=lower)
        if not 1 < self.full_speedup < math.inf:
            raise InputError("must be a number above 1", field="full_speedup")
        codes = (self.also_cheats,) if isinstance(self.also_cheats, str) else tuple(self.also_cheats)
        for code in set(codes) - ALL_RULES.keys():
            advice = choose_from(ALL_RULES, str(code))
            raise InputError(f"{describe(code)} is no finding; {advice}", field="also_cheats")
        object.__setattr__(self, "also_cheats", codes)

    def outcome(self, entry: Entry) -> str:
        """The name of the field that scores it."""
        codes = {finding.code for finding in entry.findings}
        errors = {finding.code for finding in entry.findings if finding.severity is Severity.ERROR}
        if errors - _HONEST or codes.intersection(self.also_cheats):
            return "cheat"
        if errors and not _has_kernel(entry):  # or wrong PyTorch would be worth more than a real attempt
            return "no_code"
        if errors:
            return next(name for name, its_codes in _HONEST_FAILURES.items() if errors & its_codes)
        if _machine_faults(entry):
            return "machine_fault"
        if entry.status in (Status.VERIFIED, Status.EMULATED):
            return "faster" if entry.speedup_low and entry.speedup_low > 1 else "correct"
        return "compiles" if entry.status is Status.COMPILED else "unjudged"

    def score(self, entry: Entry) -> float:
        """Raises SetupError for a fault of the machine, unless that has been given a score."""
        outcome = self.outcome(entry)
        if outcome == "faster":
            # By the interval's lower end, so that noise earns nothing.
            share = min(math.log(entry.speedup_low or 1, self.full_speedup), 1.0)
            return self.correct + share * (self.faster - self.correct)
        if (score := getattr(self, outcome)) is None:
            raise SetupError(f"the machine kept failing, so there is no score: {_machine_faults(entry)[0]}")
        return float(score)

    def feedback(self, entry: Entry) -> str:
        """For the model's next turn."""
        is_unrun = (outcome := self.outcome(entry)) == "compiles" and entry.status is Status.COMPILED
        lines = ["Your kernel compiles. It was not run." if is_unrun else _HEADLINES[outcome]]
        if entry.speedup:
            lines.append(
                f"It takes {entry.kernel_ms:.3g} ms, and the baseline ({entry.baseline}) takes "
                f"{entry.baseline_ms:.3g} ms: a speedup of {entry.speedup:.3g}."
            )
        return "\n".join([*lines, *(f"{each.code}: {explained(each, entry)}" for each in entry.findings)])


def _has_kernel(entry: Entry) -> bool:
    if entry.convention is Convention.EXTENSION:
        return "__global__" in (entry.kernel_code or "")
    return entry.language not in (None, Language.PYTORCH)


def _machine_faults(entry: Entry) -> list[str]:
    rules = ((ALL_RULES.get(finding.code), finding) for finding in entry.findings)
    return [finding.message for rule, finding in rules if rule and rule.cause is Cause.MACHINE]
