import random

import pytest

from typebench.stats.intervals import geometric_mean
from typebench.stats.overall import overall_ratio, standings


def test_one_project_gives_its_own_paired_interval():
    ours, theirs = [1.0, 1.3, 0.9, 1.1], [2.0, 2.1, 2.2, 1.9]
    expected = geometric_mean([a / b for a, b in zip(ours, theirs, strict=True)])
    assert overall_ratio([ours], [theirs]).interval == pytest.approx(expected.interval)
    assert overall_ratio([ours, [1.0]], [theirs, [1.0]]).interval is None


def test_the_interval_covers_the_true_ratio_19_times_in_20():
    generator = random.Random(0)
    # The true ratios are 4, 1 and 2, whose geometric mean is 2.
    projects = [(4, 0.3, 3), (1, 0.02, 10), (2, 0.1, 5)]
    covered = 0
    for _ in range(1000):
        ours = [[r * generator.lognormvariate(0, s) for _ in range(n)] for r, s, n in projects]
        low, high = overall_ratio(ours, [[1.0] * n for *_, n in projects]).interval
        covered += low <= 2 <= high
    assert 920 <= covered <= 975


def test_a_leader_is_whoever_is_not_shown_to_be_behind():
    found = standings({"a": [[1.0, 1.0, 1.0]], "b": [[1.1, 1.1, 1.1]], "c": [[0.7, 1.3, 2.0]]})
    assert (list(found.ratios), found.leaders) == (["a", "b", "c"], ["a", "c"])
