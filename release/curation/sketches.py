"""MinHash sketches, and finding the similar ones without comparing all pairs."""

from typing import Generic, TypeAlias, TypeVar

from rensa import RMinHash, RMinHashLSH  # type: ignore[import-untyped]

T = TypeVar("T")
Sketch: TypeAlias = RMinHash

_HASHES = 128
_SEED = 0


def sketch_of(pieces: list[bytes]) -> Sketch:
    sketch = RMinHash(_HASHES, _SEED)
    sketch.update(pieces)
    return sketch


class SketchIndex(Generic[T]):
    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        # The fewest bands that find 99% of the pairs at the threshold; more would only add false candidates.
        bands = next(n for n in (4, 8, 16, 32, 64) if (1 - threshold ** (_HASHES // n)) ** n < 0.01)
        self._bands = RMinHashLSH(threshold, _HASHES, bands)
        self._sketches: list[Sketch] = []
        self._values: list[T] = []

    def add(self, sketch: Sketch, value: T) -> None:
        self._bands.insert(len(self._values), sketch)
        self._sketches.append(sketch)
        self._values.append(value)

    def similar(self, sketch: Sketch) -> list[tuple[float, T]]:
        """With their similarity: the closest first, and among equals the one that was added first."""
        sketches, least = self._sketches, self._threshold
        candidates = self._bands.query(sketch)
        found = [(-alike, key) for key in candidates if (alike := sketch.jaccard(sketches[key])) >= least]
        return [(-negated, self._values[key]) for negated, key in sorted(found)]
