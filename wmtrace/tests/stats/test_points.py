"""The weighted test's tail, against plain convolution of exact and of sampled laws."""

import math

import numpy as np
import pytest
from scipy import special, stats

from wmtrace.choice.fitted import fitted
from wmtrace.stats import likelihoods
from wmtrace.stats.lattice import log_lattice_tail
from wmtrace.stats.points import WeightedPoints


def fair_layers_law(layers):
    """The law of a tournament's outcome, if its g-values are independent fair coins."""
    law = np.ones(1)
    for weight in likelihoods.layer_weights(layers).tolist():
        law = (np.pad(law, (0, weight)) + np.pad(law, (weight, 0))) / 2
    return law


FAMILIES = {
    "green": likelihoods.green_likelihoods(0.25, 2.0),
    "green, strong and rare": likelihoods.green_likelihoods(0.01, 50.0),
    "gumbel": likelihoods.gumbel_likelihoods(0.0),
    "dual-key": likelihoods.gumbel_likelihoods(0.1),
    "synthid": likelihoods.tournament_likelihoods(fair_layers_law(30)),
    "synthid, one layer": likelihoods.tournament_likelihoods(fair_layers_law(1)),
}


def table_of(family):
    return WeightedPoints(FAMILIES[family], fitted().mixtures, fitted().typical)


def convolved_tails(laws, counts):
    law = np.ones(1)
    for row, count in zip(laws, counts, strict=True):
        for _ in range(int(count)):
            law = np.convolve(law, row)
    return law, law[::-1].cumsum()[::-1]


@pytest.mark.parametrize("tokens", [1, 3, 12, 60, 300])
@pytest.mark.parametrize("one_class", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_tail_is_that_of_a_plain_convolution(family, tokens, one_class):
    table = table_of(family)
    classes = len(table.laws)
    shares = np.eye(classes)[5] if one_class else np.full(classes, 1 / classes)
    counts = np.random.default_rng(tokens).multinomial(tokens, shares).astype(float)
    law, tails = convolved_tails(table.laws, counts)
    possible = ((law > 0) & (tails > 1e-250)).nonzero()[0]
    for points in {*possible[:: 1 + len(possible) // 25].tolist(), int(possible[-1])}:
        error = table.log_tail(points, counts) - math.log(tails[points])
        assert -1e-7 < error < 1e-4
    if tokens <= 12:
        assert table.log_perfect_tail(counts) == pytest.approx(math.log(tails[law > 0][-1]))


@pytest.mark.parametrize("excess", [-30, 0, 2, 6, 300])
def test_the_tail_holds_for_ten_million_tokens(excess):
    tokens = 10**7
    green = round(tokens / 4 + excess * math.sqrt(tokens * 3 / 16))
    laws = np.array([[0.75, *[0] * 40, 0.25]])
    terms = stats.binom.logpmf(np.arange(green, green + 10**5), tokens, 0.25)
    found = log_lattice_tail(41 * green, laws, np.array([float(tokens)]))
    assert found == pytest.approx(special.logsumexp(terms), abs=1e-5)


@pytest.mark.parametrize("share", [0.0, 0.1, 0.5])
def test_gumbel_tails_hold_for_continuous_scores(share):
    """The points' laws are sampled from raw exponentials, drawn with a heavier tail."""
    laws = likelihoods.gumbel_likelihoods(share)
    table = WeightedPoints(laws, fitted().mixtures, fitted().typical)
    draws = np.random.default_rng(0).exponential(2.5, (2, 2_000_000))
    weights = np.exp(draws.sum(axis=0) * (1 / 2.5 - 1))
    outcomes = likelihoods.gumbel_outcomes((1 - share) * draws[0] + share * draws[1])
    chances = np.bincount(outcomes, weights / weights.sum())
    counts = np.full(len(table.laws), 3.0)
    _, sampled = convolved_tails([np.bincount(row, chances) for row in table.points], counts)
    for tail in (1e-2, 1e-4, 1e-6, 1e-8):
        points = int((sampled > tail).sum())
        assert math.exp(table.log_tail(points, counts)) == pytest.approx(sampled[points], rel=0.04)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_higher_outcome_never_has_fewer_points(family):
    """So an engine whose coarse uniforms round down is tested conservatively."""
    table = table_of(family)
    assert (np.diff(table.points.astype(int), axis=1) >= 0).all()
    assert table.points[0].max() < table.points[-1].max() / 2


@pytest.mark.parametrize("family", ["green", "gumbel", "synthid"])
@pytest.mark.parametrize("each", [2, 6, 15, 40])
def test_power_is_how_often_a_typical_mark_is_significant(family, each):
    table, laws = table_of(family), FAMILIES[family]
    counts = np.full(len(table.laws), float(each))
    needed = (convolved_tails(table.laws, counts)[1] > 1e-4).sum()
    marked = fitted().typical @ laws.ratios * laws.unmarked
    draw = np.random.default_rng(0)
    totals = sum(
        draw.choice(points, (4000, each), p=law / law.sum()).sum(axis=1)
        for points, law in zip(table.points, marked, strict=True)
    )
    assert table.power(counts, math.log(1e-4)) == pytest.approx((totals >= needed).mean(), abs=0.06)


@pytest.mark.parametrize("level", [1, 2, 4])
def test_synthids_likelihoods_are_those_of_played_tournaments(level):
    """They give nearly the evidence that the played law would, and another level's do not."""
    own = likelihoods.CHOICE_LEVELS[level]
    g_values = np.random.default_rng(0).integers(0, 2, (30, 40_000, 4))  # (layers, games, tokens)
    chances = np.array([own, *(1 - own) * np.array([0.6, 0.3, 0.1])])
    for layer in g_values:
        chances = chances * (1 + layer - (chances * layer).sum(axis=1, keepdims=True))
    laws = FAMILIES["synthid"]
    outcomes = likelihoods.layer_weights(30) @ g_values[:, :, 0]
    played = np.bincount(outcomes, chances[:, 0].clip(0), len(laws.unmarked))
    played /= played.sum()
    most = special.rel_entr(played, laws.unmarked).sum()
    assert played @ np.log(laws.ratios[level]) > 0.9 * most
    assert played @ np.log(laws.ratios[-1 if level < 3 else 1]) < 0.7 * most
