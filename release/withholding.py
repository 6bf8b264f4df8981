"""What must not be published keeps only its id, its hashes and the reason."""

from release.entry import REJECTED_SPLIT, Entry
from release.validation.contract import Severity, Status

WITHHELD_FOR = frozenset({"secret", "license_not_allowed", "contaminated"})


def published_form(entry: Entry) -> Entry:
    """The other findings go too, since a compiler's message quotes the code."""
    reasons = tuple(
        finding
        for finding in dict.fromkeys(entry.findings)  # a withheld entry that is read again may fail again
        if finding.code in WITHHELD_FOR and finding.severity is Severity.ERROR
    )
    if not reasons:
        return entry
    return Entry(
        id=entry.id,
        name=entry.id,
        kind=entry.kind,
        task_id=entry.task_id,
        kernel_id=entry.kernel_id,
        subset=entry.subset,
        split=REJECTED_SPLIT,
        status=Status.REJECTED,
        findings=reasons,
        withheld=True,
        license=entry.license,
        source=entry.source,
        source_revision=entry.source_revision,
        source_row=entry.source_row,
        release_version=entry.release_version,
    )
