"""The recipe's optional tables. Each field is a key of its table, with its default."""

from dataclasses import dataclass
from enum import StrEnum

from release.screening.patterns import Leak
from release.validation.contract import Status


class Action(StrEnum):
    IGNORE = "ignore"
    MARK = "mark"
    REDACT = "redact"
    REJECT = "reject"


@dataclass(frozen=True, slots=True, kw_only=True)
class Duplicates:
    exact: Action = Action.MARK
    renamed: Action = Action.IGNORE
    near: Action = Action.IGNORE
    threshold: float = 0.85


@dataclass(frozen=True, slots=True, kw_only=True)
class Benchmark:
    """Tasks that a model will be tested on, and so must not be trained on."""

    name: str
    sources: tuple[str, ...]
    threshold: float = 0.8
    action: Action = Action.REJECT


@dataclass(frozen=True, slots=True, kw_only=True)
class Screening:
    secrets: Action = Action.REJECT
    paths: Action = Action.REDACT
    redact: tuple[str, ...] = ()
    licenses: tuple[str, ...] | None = None
    anonymous: tuple[str, ...] = ()

    def action(self, leak: Leak) -> Action:
        return self.secrets if leak is Leak.SECRET else self.paths

    def hides(self, leak: Leak) -> bool:
        """Also in a row that is withheld, whose hashes would otherwise confirm a guess at a password."""
        return self.action(leak) in (Action.REDACT, Action.REJECT)


@dataclass(frozen=True, slots=True, kw_only=True)
class ExpectedCounts:
    subset: str | None = None
    split: str | None = None
    rows: int | None = None
    unique_tasks: int | None = None
    unique_kernels: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Gates:
    least_status: Status | None = None
    licenses: tuple[str, ...] | None = None
    no_contamination: bool = False
    counts: tuple[ExpectedCounts, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class ResponsibleAI:
    limitations: str | None = None
    biases: str | None = None
    personal_information: str | None = None
    use_cases: str | None = None
    social_impact: str | None = None
    synthetic: bool | None = None
    derived_from: tuple[str, ...] = ()
    generated_by: str | None = None
