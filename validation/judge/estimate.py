"""A speedup and its interval from paired timings."""

import random
import statistics
from collections.abc import Sequence

_RESAMPLES = 1000


def speedup_interval(baseline: Sequence[float], kernel: Sequence[float]) -> tuple[float, float, float]:
    """The ratio of the medians, and its 95% bootstrap interval. Pairs stay together, so drift cancels."""

    def ratio(rounds: Sequence[int]) -> float:
        return statistics.median(baseline[i] for i in rounds) / statistics.median(kernel[i] for i in rounds)

    rounds, generator = range(len(kernel)), random.Random(0)
    ratios = [ratio(generator.choices(rounds, k=len(rounds))) for _ in range(_RESAMPLES)]
    low, *_, high = statistics.quantiles(ratios, n=40)
    estimate = ratio(rounds)
    return estimate, min(low, estimate), max(high, estimate)
