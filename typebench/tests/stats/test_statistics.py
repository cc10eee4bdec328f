import math
import random

import pytest
from scipy import stats

from typebench.stats.intervals import geometric_mean
from typebench.stats.ranking import rank
from typebench.stats.sequential import MIN_PAIRS, decide, median_interval


def test_interval_matches_scipys_t_test_on_logarithms():
    values = [1.0, 1.3, 0.9, 1.1, 2.0]
    expected = stats.ttest_1samp([*map(math.log, values)], 0).confidence_interval()
    assert geometric_mean(values).interval == pytest.approx([*map(math.exp, expected)])
    assert geometric_mean([2.0]).interval is None


def test_pairing_sees_through_drift_and_ties_what_it_cannot_tell_apart(make_run):
    drift = [1, 3, 2, 5, 1]
    wobble = [1.02, 0.99, 1.01, 0.98, 1.01]
    a = make_run("ty 1", drift)
    b = make_run("mypy 1", [d * w for d, w in zip(drift, wobble, strict=True)])
    c = make_run("zuban 1", [d * 1.2 for d in drift])
    failed = make_run("pyrefly 1", result_class="failed{env}", failure_phase="proof")
    rank([a, b, c, failed])
    assert [run.rank for run in (a, b, c, failed)] == [1, 1, 3, None]
    assert (a.tied_with, b.tied_with, c.tied_with) == (["mypy 1"], ["ty 1"], [])
    assert (c.ratio.value, c.ratio_to) == (pytest.approx(1.2), "ty 1")


def test_one_round_tells_nothing_apart(make_run):
    runs = [make_run("ty 1", [1]), make_run("mypy 1", [9])]
    rank(runs)
    assert [run.rank for run in runs] == [1, 1]


def test_sequential_interval_misses_at_most_one_percent_however_often_we_look():
    """Exact: the probability that a fair coin's path ever leaves the interval, over 400 looks."""
    alive, missed = {0: 1.0}, 0.0
    for count in range(1, 401):
        alive = {k: (alive.get(k, 0) + alive.get(k - 1, 0)) / 2 for k in range(count + 1)}
        if interval := median_interval(range(count)):
            outside = [k for k in alive if k <= interval[0] or k > interval[1]]
            missed += sum(alive.pop(k) for k in outside)
    assert 0.003 < missed <= 0.01


def gate(factor, seed):
    """Pairs from a machine that drifts, stalls, and favours whichever runs second."""
    noise, level, ratios = random.Random(seed), 0.0, []
    for _ in range(300):
        times = {}
        for position, side in enumerate(noise.sample(["old", "new"], 2)):
            level = 0.8 * level + noise.gauss(0, 0.1)
            times[side] = math.exp(level - 0.03 * position) * (3 if noise.random() < 0.03 else 1)
        ratios.append(factor * times["new"] / times["old"])
        if (verdict := decide(ratios, 0.05).verdict) != "inconclusive":
            break
    return verdict


def test_gate_rarely_cries_wolf_and_catches_ten_percent():
    assert sum(gate(1.0, seed) in ("slower", "faster") for seed in range(100)) <= 2
    assert sum(gate(1.1, seed) == "slower" for seed in range(100)) >= 90


@pytest.mark.parametrize(
    ("ratios", "verdict"),
    [
        ([2.0] * (MIN_PAIRS - 1), "inconclusive"),
        ([2.0] * MIN_PAIRS, "slower"),
        ([0.5] * MIN_PAIRS, "faster"),
        ([1.01] * MIN_PAIRS, "same"),
        ([0.5, 2.0] * 50, "inconclusive"),
        ([], "inconclusive"),
    ],
)
def test_verdicts(ratios, verdict):
    assert decide(ratios, 0.05).verdict == verdict
