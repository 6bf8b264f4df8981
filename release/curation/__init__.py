"""Duplicates, contamination and splits, all decided on compact fingerprints of the entries."""

from release.curation.curator import Curation, Curator
from release.curation.fingerprints import Fingerprinter, Fingerprints
from release.curation.lock import SplitLock

__all__ = ["Curation", "Curator", "Fingerprinter", "Fingerprints", "SplitLock"]
