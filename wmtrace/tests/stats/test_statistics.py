"""Expected values come from exact rational sums, SciPy, or mpmath at 50 digits."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wmtrace.stats.nulls import Coins, z_score
from wmtrace.stats.previous import previous_equal
from wmtrace.stats.repeats import find_repeats
from wmtrace.stats.tails import log_binomial_tail, log_gamma_tail

mpmath.mp.dps = 50


def exact_log_binomial_tail(successes, trials, rate):
    rate = Fraction(rate)
    terms = range(successes, trials + 1)
    tail = sum(math.comb(trials, k) * rate**k * (1 - rate) ** (trials - k) for k in terms)
    return math.log(tail.numerator) - math.log(tail.denominator)


@given(st.integers(1, 120), st.floats(0, 1), st.floats(1e-9, 1 - 1e-9))
def test_binomial_tail_matches_direct_summation(trials, share, rate):
    successes = round(share * trials)
    expected = exact_log_binomial_tail(successes, trials, rate)
    assert log_binomial_tail(successes, trials, rate) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("z", [-30, -9, -1, 0, 2, 5, 20])
@pytest.mark.parametrize("trials", [10**4, 3 * 10**8])
def test_binomial_tail_matches_scipy_at_scale(trials, z):
    successes = round(trials / 2 + z * math.sqrt(trials) / 2)
    expected = stats.binom.logsf(successes - 1, trials, 0.5)
    assert log_binomial_tail(successes, trials, 0.5) == pytest.approx(expected, abs=1e-5)


def test_binomial_tail_is_finite_where_the_probability_underflows():
    assert stats.binom.sf(2899, 3000, 0.25) == 0
    expected = exact_log_binomial_tail(2900, 3000, 0.25)
    assert log_binomial_tail(2900, 3000, 0.25) == pytest.approx(expected, rel=1e-12)


@given(st.integers(1, 5000), st.floats(1e-9, 17))
def test_gamma_tail_matches_mpmath(shape, mean):
    expected = mpmath.log(mpmath.gammainc(shape, mean * shape, regularized=True))
    assert log_gamma_tail(mean * shape, shape) == pytest.approx(float(expected), abs=1e-8)


@pytest.mark.parametrize("alpha", [0.05, 1e-3, 1e-4])
@pytest.mark.parametrize(("trials", "rate"), [(10, 0.25), (49, 0.25), (200, 0.4), (1000, 0.5)])
def test_null_p_values_fall_below_alpha_at_most_alpha_of_the_time(trials, rate, alpha):
    small = [k for k in range(trials + 1) if log_binomial_tail(k, trials, rate) <= math.log(alpha)]
    assert 0 < stats.binom.pmf(small, trials, rate).sum() <= alpha


def test_the_normal_tail_would_not_be_calibrated():
    normal = stats.norm.sf(z_score(Coins(0.25), 100, 200))
    assert math.exp(Coins(0.25).log_tail(100, 200)) / normal == pytest.approx(167, rel=0.01)


@pytest.mark.parametrize(
    "call",
    [
        lambda: log_binomial_tail(3, 2, 0.5),
        lambda: log_binomial_tail(1, 2, 1.0),
        lambda: log_gamma_tail(-1, 2),
        lambda: log_gamma_tail(1, 0),
    ],
)
def test_impossible_arguments_are_refused(call):
    with pytest.raises(ValueError, match="must"):
        call()


@given(st.lists(st.integers(0, 5)))
def test_repeats_point_to_the_nearest_earlier_equal(values):
    expected = [
        max((j for j in range(i) if values[j] == v), default=-1) for i, v in enumerate(values)
    ]
    assert find_repeats(np.array(values, dtype=np.uint64)).previous().tolist() == expected


def test_repeats_are_found_across_batches():
    previous = find_repeats(np.arange(200_000, dtype=np.uint64) % 7).previous()
    assert (previous == np.maximum(np.arange(200_000) - 7, -1)).all()


@pytest.mark.parametrize("size", [0, 1, 2, 700, 70_000])
def test_both_ways_of_finding_repeats_agree_with_a_dictionary(size):
    values = np.random.default_rng(size).integers(0, 1 + size // 2, size).astype(np.uint64) << 40
    latest, expected = {}, []
    for place, value in enumerate(values.tolist()):
        expected.append(latest.get(value, -1))
        latest[value] = place
    assert previous_equal(values).tolist() == expected
    assert find_repeats(values).previous().tolist() == expected
