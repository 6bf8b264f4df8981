"""Where each of a release's entries went."""

from collections import Counter
from dataclasses import dataclass, field

from release.validation.contract import Status


@dataclass(frozen=True, slots=True)
class Exported:
    """Each entry of the release is counted once, in `used` or in `left_out`."""

    format: str
    path: str
    rows: int  # rows, records or pairs; for a folder, files of code
    used: dict[str, int]  # entries, by status
    left_out: dict[str, int]  # entries, by the first reason that applies


@dataclass(slots=True)
class Ledger:
    used: Counter[Status] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)

    def take_back(self, status: Status, reason: str) -> None:
        """For an entry that a format was given and had no use for."""
        self.used[status] -= 1
        self.left_out[reason] += 1

    def close(self, format: str, path: str, rows: int) -> Exported:
        used = {str(status): self.used[status] for status in Status if self.used[status]}
        return Exported(format, path, rows, used, dict((+self.left_out).most_common()))
