import math
import random
from collections import Counter

import pytest
from scipy import stats

from typebench.stats import counts

MARGIN = 0.005


def gate(generator, change, noise):
    """The verdict that the gate would stop at."""
    old, new = [], []
    while len(new) < counts.LOOKS[-1]:
        old.append(1e9 * generator.lognormvariate(0, noise))
        new.append(1e9 * (1 + change) * generator.lognormvariate(0, noise))
        if counts.is_unstable(old, new, MARGIN):
            return "refused"
        if (verdict := counts.decide(old, new, MARGIN).verdict) != "inconclusive":
            return verdict
    return "inconclusive"


def test_interval_matches_scipys_pooled_t_test():
    old, new = [1000, 1001, 999], [1010, 1012, 1011]
    test = stats.ttest_ind([*map(math.log, new)], [*map(math.log, old)])
    expected = test.confidence_interval(1 - 0.01 / len(counts.LOOKS))
    assert counts.decide(old, new, MARGIN).interval == pytest.approx([*map(math.exp, expected)])
    assert counts.decide(old[:2], new[:2], MARGIN).interval is None


@pytest.mark.parametrize("noise", [0.00003, 0.001])
def test_one_percent_is_caught_and_no_change_raises_no_alarm(noise):
    generator = random.Random(1)
    assert Counter(gate(generator, 0.01, noise) for _ in range(200))["slower"] >= 198
    assert Counter(gate(generator, 0, noise) for _ in range(200))["same"] >= 198


def test_a_noisy_count_is_refused_rather_than_judged():
    generator = random.Random(2)
    verdicts = Counter(gate(generator, 0, 0.02) for _ in range(200))
    assert verdicts == {"refused": 200}
