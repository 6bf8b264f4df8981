"""A speedup and its interval from paired timings."""

import math
import random
import statistics
from collections.abc import Sequence

from ..contract.protocol import STEADY_ERROR

ByRound = Sequence[Sequence[float]]

_RESAMPLES = 500
_CLOCK_STEP_MS = 32e-6
_MEDIAN_ERROR_PER_DEVIATION = 1.86  # for normal noise, from the median absolute deviation


def is_steady(times: Sequence[float]) -> bool:
    """Whether the median is known well enough for more rounds to be a waste."""
    middle = statistics.median(times)
    deviation = statistics.median(abs(time - middle) for time in times)
    error = _MEDIAN_ERROR_PER_DEVIATION * deviation / math.sqrt(len(times))
    return error <= max(STEADY_ERROR * middle, 2 * _CLOCK_STEP_MS)


def speedup_interval(baseline: ByRound, kernel: ByRound) -> tuple[float, float, float]:
    """The ratio of the medians, and its 95% bootstrap interval. Whole rounds are drawn, so drift cancels."""

    def ratio(rounds: Sequence[int]) -> float:
        theirs, ours = ([time for i in rounds for time in side[i]] for side in (baseline, kernel))
        return statistics.median(theirs) / statistics.median(ours)

    rounds, generator = range(len(kernel)), random.Random(0)
    ratios = [ratio(generator.choices(rounds, k=len(rounds))) for _ in range(_RESAMPLES)]
    low, *_, high = statistics.quantiles(ratios, n=40)
    estimate = ratio(rounds)
    return estimate, min(low, estimate), max(high, estimate)
