"""A rank of the solution. It never sees the reference's code or an expected value."""

from typing import Any

from ...contract import Stop, from_json, to_json
from ...worker.candidate.integrity import Integrity, check_torch
from ...worker.shared import trees
from ...worker.shared.exchange import Unpackable
from . import Draw
from .shared import Rank


class SolutionRank(Rank):
    name, blame = "solution", "runtime_error"

    def load(self, files: list[Any]) -> None:
        self._integrity = Integrity()
        super().load(files)
        self._integrity.check()
        check_torch()

    def run(self, draw: Any, timed: bool) -> Any:
        output, call = self._observe(from_json(Draw, draw), timed)
        self._output = trees.copied(output)  # as it was when the call returned
        self._integrity.check()
        return to_json(call)

    def hand_over(self) -> str:
        """The ranks share one exchange, so they are asked one at a time."""
        try:
            return self._exchange.pack(self._output)
        except Unpackable as error:
            raise Stop("wrong_structure", f"it returned {error}") from None
