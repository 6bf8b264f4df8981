import random

import pytest

from validation.judge.estimate import is_steady, speedup_interval


def interval(baseline, kernel):
    return speedup_interval([(time,) for time in baseline], [(time,) for time in kernel])


def noisy(generator, middle, count=16):
    return [middle * generator.gauss(1, 0.03) for _ in range(count)]


def test_twice_the_work_is_half_the_speed():
    assert interval([1.0] * 8, [2.0] * 8) == pytest.approx((0.5, 0.5, 0.5))


def test_one_disturbed_round_does_not_move_the_estimate():
    assert interval([3.0] * 12, [1.0] * 11 + [500.0]) == pytest.approx((3, 3, 3))


def test_drift_that_both_sides_share_cancels():
    clock = [1 + step / 10 for step in range(12)]
    assert interval([2 * each for each in clock], clock) == pytest.approx((2, 2, 2))


def test_the_interval_holds_the_truth_about_95_times_in_100_and_is_no_wider_than_it_must_be():
    generator = random.Random(1)
    results = [interval(noisy(generator, 3), noisy(generator, 2)) for _ in range(100)]
    assert sum(low <= 1.5 <= high for _, low, high in results) >= 90
    assert all(1.3 < low <= speedup <= high < 1.7 for speedup, low, high in results)


def test_equal_timings_give_equal_intervals():
    baseline, kernel = noisy(random.Random(1), 3), noisy(random.Random(2), 2)
    assert interval(baseline, kernel) == interval(baseline, kernel)


@pytest.mark.parametrize(
    ("times", "steady"),
    [
        ([1.0, 1.001] * 4, True),
        ([1.0] * 7 + [9.0], True),
        ([1.0, 1.02] * 4, False),
        ([1.0, 1.02] * 32, True),
        ([0.002, 0.002032] * 4, True),  # one step of the clock apart
    ],
)
def test_steadiness(times, steady):
    assert is_steady(times) is steady
