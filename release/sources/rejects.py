"""Entries that are set aside on reading."""

from dataclasses import replace

from release.entry import REJECTED_SPLIT, Entry, Finding, Kind
from release.text import storable
from release.validation.contract import Severity, Status


def malformed(message: str) -> Entry:
    return _rejected(Entry(name="malformed row", kind=Kind.KERNEL), "malformed_row", storable(message))


def without_kernel(entry: Entry) -> Entry:
    return _rejected(entry, "no_kernel", "The row's kernel is null, empty or the text None.")


def _rejected(entry: Entry, code: str, message: str) -> Entry:
    finding = Finding(code, Severity.ERROR, message)
    return replace(entry, split=REJECTED_SPLIT, status=Status.REJECTED, findings=(finding,))
