"""Screens entries for secrets, personal paths and licences, and empties those that must not be published.

Screening comes before an entry has an id or a job, so that what is judged is what is published.
"""

import dataclasses
import re
from collections.abc import Callable, Iterator
from typing import Any

from release.model.entry import REJECTED_SPLIT, Entry, Finding, changed
from release.model.glossary import note
from release.model.leaks import REDACTED, Leak, hidden, scan, scrubbed
from release.model.licenses import is_allowed
from release.model.recipe import Action, Recipe, Screening, Subset
from release.sources.reader import read_subset
from release.sources.row import folded
from release.validation.contract import Severity, Status

_QUOTATION = re.compile(r"""(?<!\w)['"].*""", re.S)
WITHHELD_FOR = frozenset({"secret", "license_not_allowed", "contaminated"})


def read_screened(recipe: Recipe, subset: Subset, *, strict: bool = False) -> Iterator[Entry]:
    return (screened(entry, recipe.screening) for entry in read_subset(recipe, subset, strict=strict))


def screened(entry: Entry, screening: Screening) -> Entry:
    if entry.withheld:  # by an earlier release, so nothing is left to screen
        return entry
    columns, found = _scanned(entry, screening)
    findings = [_leak_finding(leak, noun, places, screening) for (leak, noun), places in found.items()]
    if screening.licenses is not None and not is_allowed(entry.license, screening.licenses):
        message = f"Its licence is {entry.license or 'not stated'}, which the recipe does not allow."
        findings.append(Finding("license_not_allowed", Severity.ERROR, scrubbed(message)))
    if not findings and not entry.findings:
        return entry
    had_secret = any(leak is Leak.SECRET for leak, _ in found)
    earlier = [_without_quotes(each, had_secret) for each in entry.findings if each.code not in tuple(Leak)]
    if any(finding.severity is Severity.ERROR for finding in findings):
        columns["status"] = Status.REJECTED  # so it gets no job, and no overrule can publish it
    return changed(entry, **columns, findings=tuple(dict.fromkeys([*earlier, *findings])))


def _scanned(entry: Entry, screening: Screening) -> tuple[dict[str, Any], dict[tuple[Leak, str], list[str]]]:
    """The columns that change, and the columns in which each kind of thing was found."""
    columns: dict[str, Any] = {}
    found: dict[tuple[Leak, str], list[str]] = {}

    def screen(text: str) -> str:
        if not (hits := scan(text)):
            return text
        for leak, noun in dict.fromkeys((hit.leak, hit.noun) for hit in hits):
            if screening.action(leak) is not Action.IGNORE:
                found.setdefault((leak, noun), []).append(column)
        return hidden(text, (hit for hit in hits if screening.hides(hit.leak)))

    for column, value in vars(entry).items():
        if value and column != "findings" and (new := _mapped(value, screen)) != value:
            columns[column] = new
    return columns, found


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    """Changes every text in a value. It goes by type, so that a new column cannot be forgotten."""
    if type(value) is str:
        return change(value)
    if type(value) is tuple:
        return tuple([_mapped(item, change) for item in value])
    if names := getattr(value, "__dataclass_fields__", None):
        return type(value)(**{name: _mapped(getattr(value, name), change) for name in names})
    return value


def _leak_finding(leak: Leak, noun: str, columns: list[str], screening: Screening) -> Finding:
    places = ", ".join(dict.fromkeys(columns))
    if screening.action(leak) is Action.REJECT:
        return Finding(leak.value, Severity.ERROR, f"Found what looks like {noun} in {places}.")
    if screening.hides(leak):
        return note("redacted", f"Replaced {noun} in {places}.")
    return note(leak.value, f"Found what looks like {noun} in {places}.")


def _without_quotes(finding: Finding, had_secret: bool) -> Finding:
    """Scrubs a reader's message, which may quote the start of a secret: too little to be recognised."""
    is_risky = had_secret and finding.code == "malformed_row"
    message = scrubbed(_QUOTATION.sub(REDACTED, finding.message) if is_risky else finding.message)
    return dataclasses.replace(finding, message=message)


def published_form(entry: Entry) -> Entry:
    """Reduces a withheld entry to its ids and reasons. Other findings go too, as they may quote code."""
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
        source=_without_name(entry),
        source_revision=entry.source_revision,
        source_row=entry.source_row,
        release_version=entry.release_version,
    )


def _without_name(entry: Entry) -> str:
    """Its source, unless the file is named after the row."""
    folder, slash, file = entry.source.rpartition("/")
    is_telling = len(entry.name) > 2 and folded(entry.name) in folded(file)
    return f"{folder}{slash}{REDACTED}" if is_telling else entry.source
