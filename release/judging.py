"""Entries to jobs, and verdicts back to columns under the recipe's policy."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from release.entry import REJECTED_SPLIT, Entry, Finding, Kind, VerdictSummary, changed
from release.errors import InputError
from release.findings import ALL_RULES, RULES
from release.recipe import Overrule, Recipe, Subset
from release.screening.scanning import publishable
from release.splicing import is_lone_kernel, splice
from release.validation.contract import (
    CHECKS,
    PROTOCOL,
    Baseline,
    Cause,
    Convention,
    Job,
    Language,
    Severity,
    Stage,
    Status,
    TaskFilter,
    Verdict,
    severity_of,
    strongest,
)

Severities = Mapping[str, Severity]

_FILTERED = (Convention.MODEL, Convention.EXTENSION)  # their references have a class and `get_inputs`
_LEAKS = ("contaminated", "bridges_splits")  # no verdict on a kernel, so an imposed status leaves them
_FILTER_FAULTS = {code: Severity.ERROR for code, rule in ALL_RULES.items() if rule.cause is Cause.TASK}


@dataclass(frozen=True, slots=True)
class Policy:
    primary_device: str | None = None
    severities: Severities = field(default_factory=dict)

    @classmethod
    def of(cls, recipe: Recipe) -> "Policy":
        for code in sorted(recipe.severities.keys() & {"no_kernel", "malformed_row", "overruled"}):
            raise InputError("this severity is fixed", file=recipe.file, field=f"severities.{code}")
        return cls(recipe.primary_device, recipe.severities)


@dataclass(frozen=True, slots=True)
class Evidence:
    """What is known about one job."""

    key: str
    verdicts: Sequence[Verdict]
    why_none: str = ""


def job_for(entry: Entry, subset: Subset | None = None) -> Job | None:
    if entry.kind is Kind.QA or entry.status is Status.REJECTED or _lacks_task(entry):
        return None
    if entry.kind is Kind.TASK:
        return _task_job(entry, subset.task_filter if subset else None)
    if not (entry.convention and entry.language and entry.reference_code and entry.kernel_code):
        return None
    return Job(
        name=entry.name,
        convention=entry.convention,
        language=entry.language,
        reference_code=entry.reference_code,
        kernel_code=_whole_file(entry.kernel_code, entry.baseline_code),
        functional_code=entry.functional_code,
        baseline_code=entry.baseline_code,
        files=entry.files,
        task_files=entry.task_files,
        entry_point=entry.entry_point,
        baseline=subset.baseline if subset else Baseline.EAGER,
        tolerance=subset.tolerance if subset else None,
    )


def _task_job(entry: Entry, task_filter: TaskFilter | None) -> Job | None:
    on_ranks = entry.convention is Convention.RANKS
    if not entry.reference_code or not (on_ranks or (task_filter and entry.convention in _FILTERED)):
        return None
    return Job(
        name=entry.name,
        convention=Convention.RANKS if on_ranks else Convention.TASK,
        language=Language.PYTORCH,
        reference_code=entry.reference_code,
        kernel_code="",
        task_files=entry.task_files,
        entry_point=entry.entry_point,
        task_filter=None if on_ranks else task_filter,
    )


def _whole_file(kernel: str, baseline: str | None) -> str:
    return (baseline and is_lone_kernel(kernel) and splice(baseline, kernel)) or kernel


def _lacks_task(entry: Entry) -> bool:
    return any(finding.code == "task_missing" for finding in entry.findings)


def per_device(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The verdict that speaks for each device or target."""
    groups: dict[tuple[str, str], list[Verdict]] = {}
    for verdict in verdicts:
        groups.setdefault((verdict.environment.platform, verdict.environment.device), []).append(verdict)
    return [best for device in sorted(groups) if (best := strongest(groups[device]))]


def judge(
    entry: Entry, evidence: Evidence | None, policy: Policy, overrules: Sequence[Overrule] = ()
) -> Entry:
    """`evidence` is None for an entry that has no job."""
    dismissed = {code: Severity.WARNING for overrule in overrules for code in overrule.dismiss}
    # A faulty task is no fault of a kernel, but it is the fault of an entry that is nothing else.
    severities = {**(_FILTER_FAULTS if _is_filtered(entry) else {}), **policy.severities, **dismissed}
    verdict = strongest(evidence.verdicts, policy.primary_device) if evidence else None
    findings = [
        Finding(found.code, severities.get(found.code, found.severity), found.message)
        for found in entry.findings
    ]
    status: Status
    if entry.status is Status.REJECTED:  # by its reader: there is no verdict to overrule
        status, findings = entry.status, list(entry.findings)
    elif verdict:
        status = _status(entry, verdict, severities)
        findings += _findings(entry, verdict, severities)
    elif _lacks_task(entry):
        status = Status.UNCHECKED
    else:
        status = Status.UNCHECKED
        code, why = ("not_run", evidence.why_none) if evidence else ("nothing_to_run", _why_no_job(entry))
        findings.append(_finding(code, why, severities))
    status, findings = _overruled(status, findings, overrules)
    return changed(
        entry,
        status=status,
        split=REJECTED_SPLIT if status is Status.REJECTED else entry.split,
        findings=tuple(findings),
        evidence_key=evidence.key if evidence else None,
        verdicts=tuple(_summary(entry, each, severities) for each in evidence.verdicts) if evidence else (),
        **(_measurements(verdict, status) if verdict else {}),
    )


def _overruled(
    status: Status, findings: list[Finding], overrules: Sequence[Overrule]
) -> tuple[Status, list[Finding]]:
    imposed = {overrule.status for overrule in overrules}
    if Status.UNCHECKED in imposed:
        status, findings = Status.UNCHECKED, [_softened(finding) for finding in findings]
    for overrule in overrules:
        severity = Severity.ERROR if overrule.status is Status.REJECTED else Severity.WARNING
        findings.append(Finding("overruled", severity, overrule.reason))
    rejected = any(finding.severity is Severity.ERROR for finding in findings)
    return (Status.REJECTED if rejected else status), findings


def _softened(finding: Finding) -> Finding:
    is_error = finding.severity is Severity.ERROR and finding.code not in _LEAKS
    return dataclasses.replace(finding, severity=Severity.WARNING) if is_error else finding


def _is_filtered(entry: Entry) -> bool:
    return entry.kind is Kind.TASK and entry.convention is not Convention.RANKS


def _status(entry: Entry, verdict: Verdict, severities: Severities) -> Status:
    status = verdict.status(severities)
    if _is_filtered(entry) and status is not Status.REJECTED:
        return Status.UNCHECKED
    return Status.UNCHECKED if status is Status.VERIFIED and not verdict.timing else status


def _findings(entry: Entry, verdict: Verdict, severities: Severities) -> list[Finding]:
    findings = [_finding(fact.code, fact.message, severities) for fact in verdict.findings]
    causes = {ALL_RULES[fact.code].cause for fact in verdict.findings if fact.code in ALL_RULES}
    is_unchecked = _status(entry, verdict, severities) is Status.UNCHECKED
    is_faultless = causes.isdisjoint((Cause.TASK, Cause.KERNEL, Cause.MACHINE))
    if is_unchecked and entry.kind is Kind.TASK and verdict.stage is Stage.CHECKED and is_faultless:
        findings.append(_finding("task_passed", _passed(verdict), severities))
    elif is_unchecked and causes <= {Cause.KERNEL, Cause.ADVICE}:
        message = f"The run on {verdict.environment.device} ended before all checks and timing were done."
        findings.append(_finding("incomplete", message, severities))
    if verdict.protocol < PROTOCOL:
        message = f"Judged under protocol {verdict.protocol}; the current one is {PROTOCOL}."
        findings.append(_finding("old_protocol", message, severities))
    return findings


def _passed(verdict: Verdict) -> str:
    checks = " ".join(CHECKS.get(check, check) for check in verdict.checks)
    return f"The task passed on {verdict.environment.device}. {checks}".strip()


def _finding(code: str, message: str, severities: Severities) -> Finding:
    default = RULES[code].severity if code in RULES else severity_of(code)
    return Finding(code, severities.get(code, default), publishable(message))


def _why_no_job(entry: Entry) -> str:
    if entry.kind is Kind.QA:
        return "A question and its answer: there is no kernel to run."
    if entry.kind is Kind.TASK:
        return "A task without a kernel."
    needed = ("reference_code", "kernel_code", "language", "convention")
    return f"It cannot be run without: {', '.join(name for name in needed if not getattr(entry, name))}."


def _summary(entry: Entry, verdict: Verdict, severities: Severities) -> VerdictSummary:
    status = _status(entry, verdict, severities)
    return VerdictSummary(
        platform=verdict.environment.platform,
        device=verdict.environment.device,
        status=status,
        protocol=verdict.protocol,
        ported=verdict.ported,
        speedup=verdict.timing.speedup if verdict.timing and status is Status.VERIFIED else None,
        findings=tuple(_findings(entry, verdict, severities)),
        resources=verdict.resources,
    )


def _measurements(verdict: Verdict, status: Status) -> dict[str, Any]:
    if status is Status.UNCHECKED:
        return {}
    columns = {"device": verdict.environment.device, "ported": verdict.ported, "coverage": verdict.coverage}
    if status is not Status.VERIFIED or not (timing := verdict.timing):
        return columns
    return columns | {
        "speedup": timing.speedup,
        "speedup_low": timing.interval[0],
        "speedup_high": timing.interval[1],
        "kernel_ms": timing.kernel_ms,
        "baseline_ms": timing.baseline_ms,
        "baseline": timing.baseline,
        "launch_bound": timing.launch_bound,
        "own_kernel_share": verdict.own_share,
    }
