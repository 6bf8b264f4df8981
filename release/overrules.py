"""Matching a recipe's overrules to entries."""

from collections.abc import Sequence, Set
from pathlib import Path

from release.entry import Entry
from release.errors import InputError
from release.recipe import Overrule
from release.validation.contract import Status


class Overrules:
    def __init__(self, overrules: Sequence[Overrule] = (), file: Path | None = None) -> None:
        self._all, self._file = overrules, file
        self._by_entry: dict[str, list[int]] = {}
        for index, overrule in enumerate(overrules):
            self._by_entry.setdefault(overrule.entry, []).append(index)

    def matching(self, entry: Entry) -> list[Overrule]:
        return [self._all[index] for index in self.indexes(entry)]

    def require_all_met(self, met: Set[int]) -> None:
        """A stale overrule would let through the very entry that it was written to stop."""
        if unmet := set(range(len(self._all))) - met:
            index = min(unmet)
            overrule = self._all[index]
            where = f" in subset {overrule.subset}" if overrule.subset else ""
            cause = (
                f"no entry{where} that can be overruled has the id or name {overrule.entry!r} "
                "(an id changes with its row; a row without a kernel or a malformed one stays rejected)"
            )
            raise InputError(cause, file=self._file, field=f"overrules[{index + 1}].entry")

    def indexes(self, entry: Entry) -> list[int]:
        named = {*self._by_entry.get(entry.id, ()), *self._by_entry.get(entry.name, ())}
        return [index for index in sorted(named) if _applies(self._all[index], entry)]


def _applies(overrule: Overrule, entry: Entry) -> bool:
    has_no_verdict = entry.status is Status.REJECTED  # its reader rejected it
    return overrule.subset in (None, entry.subset) and (
        not has_no_verdict or overrule.status is Status.REJECTED
    )
