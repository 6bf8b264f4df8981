"""Entries to jobs, and verdicts back to columns under the recipe's policy."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from release.entry import REJECTED_SPLIT, Entry, Finding, Kind, VerdictSummary
from release.errors import InputError
from release.findings import ALL_RULES, RULES
from release.recipe import Overrule, Recipe, Subset
from validation.evidence import strongest
from validation.findings import Cause, Severity
from validation.job import Baseline, Job
from validation.verdict import PROTOCOL, Status, Verdict, severity_of

Severities = Mapping[str, Severity]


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
    if entry.kind is not Kind.KERNEL or entry.status is Status.REJECTED:
        return None
    if not (entry.convention and entry.language and entry.reference_code and entry.kernel_code):
        return None
    return Job(
        name=entry.name,
        convention=entry.convention,
        language=entry.language,
        reference_code=entry.reference_code,
        kernel_code=entry.kernel_code,
        functional_code=entry.functional_code,
        baseline_code=entry.baseline_code,
        files=entry.files,
        task_files=entry.task_files,
        entry_point=entry.entry_point,
        baseline=subset.baseline if subset else Baseline.EAGER,
        tolerance=subset.tolerance if subset else None,
    )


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
    severities = {**policy.severities, **dismissed}
    verdict = strongest(evidence.verdicts, policy.primary_device) if evidence else None
    findings = [
        Finding(found.code, severities.get(found.code, found.severity), found.message)
        for found in entry.findings
    ]
    status: Status
    if entry.status is Status.REJECTED:  # by its reader: there is no verdict to overrule
        status, findings = entry.status, list(entry.findings)
    elif verdict:
        status = _status(verdict, severities)
        findings += _findings(verdict, severities)
    else:
        status = Status.UNCHECKED
        code, why = ("not_run", evidence.why_none) if evidence else ("nothing_to_run", _why_no_job(entry))
        findings.append(_finding(code, why, severities))
    status, findings = _overruled(status, findings, overrules)
    return dataclasses.replace(
        entry,
        status=status,
        split=REJECTED_SPLIT if status is Status.REJECTED else entry.split,
        findings=tuple(findings),
        evidence_key=evidence.key if evidence else None,
        verdicts=tuple(_summary(each, severities) for each in evidence.verdicts) if evidence else (),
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
    is_error = finding.severity is Severity.ERROR
    return dataclasses.replace(finding, severity=Severity.WARNING) if is_error else finding


def _status(verdict: Verdict, severities: Severities) -> Status:
    status = verdict.status(severities)
    return Status.UNCHECKED if status is Status.VERIFIED and not verdict.timing else status


def _findings(verdict: Verdict, severities: Severities) -> list[Finding]:
    findings = [_finding(fact.code, fact.message, severities) for fact in verdict.findings]
    causes = {ALL_RULES[fact.code].cause for fact in verdict.findings if fact.code in ALL_RULES}
    if _status(verdict, severities) is Status.UNCHECKED and causes <= {Cause.KERNEL, Cause.ADVICE}:
        message = f"The run on {verdict.environment.device} ended before all checks and timing were done."
        findings.append(_finding("incomplete", message, severities))
    if verdict.protocol < PROTOCOL:
        message = f"Judged under protocol {verdict.protocol}; the current one is {PROTOCOL}."
        findings.append(_finding("old_protocol", message, severities))
    return findings


def _finding(code: str, message: str, severities: Severities) -> Finding:
    default = RULES[code].severity if code in RULES else severity_of(code)
    # A kernel's exception text can hold lone surrogates, which Parquet cannot.
    return Finding(code, severities.get(code, default), message.encode(errors="backslashreplace").decode())


def _why_no_job(entry: Entry) -> str:
    if entry.kind is Kind.QA:
        return "A question and its answer: there is no kernel to run."
    if entry.kind is Kind.TASK:
        return "A task without a kernel."
    needed = ("reference_code", "kernel_code", "language", "convention")
    return f"It cannot be run without: {', '.join(name for name in needed if not getattr(entry, name))}."


def _summary(verdict: Verdict, severities: Severities) -> VerdictSummary:
    status = _status(verdict, severities)
    return VerdictSummary(
        platform=verdict.environment.platform,
        device=verdict.environment.device,
        status=status,
        protocol=verdict.protocol,
        ported=verdict.ported,
        speedup=verdict.timing.speedup if verdict.timing and status is Status.VERIFIED else None,
        findings=tuple(_findings(verdict, severities)),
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
