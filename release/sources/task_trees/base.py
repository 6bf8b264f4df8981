"""What the tree of a benchmark provides."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Self

from release.entry import Entry
from release.validation.contract import Convention


class TaskTree(ABC):
    """Holds the tasks or tests of rows that are shipped apart from them."""

    conventions: ClassVar[tuple[Convention, ...]]

    @classmethod
    @abstractmethod
    def at(cls, folder: Path) -> Self | None: ...

    @abstractmethod
    def complete(self, entry: Entry) -> Entry | None:
        """The entry with its task, or None if this tree lacks that."""
