"""A rank of the solution. It never sees the reference's code or an expected value."""

from typing import Any

from validation.codec import from_json, to_json
from validation.findings import Stop
from validation.ranks.problem import Draw
from validation.ranks.rank import Rank
from validation.workers import trees
from validation.workers.exchange import Unpackable
from validation.workers.integrity import Integrity


class SolutionRank(Rank):
    name, blame = "solution", "runtime_error"

    def load(self, files: list[Any]) -> None:
        self._integrity = Integrity()
        super().load(files)
        self._integrity.check()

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
