"""Evidence in whole points, so that the law of a text's total can be computed exactly.

A token's points depend on its outcome under the key, and on its *choice class*, which is judged
from the text alone. Given the classes, an unmarked text's points are independent, with known laws.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wmtrace.core.arrays import Floats
from wmtrace.stats.likelihoods import Likelihoods
from wmtrace.stats.nulls import Coins

# Rounding to this many points costs under 1% of the evidence. More would slow the exact tail.
_MOST_POINTS = 63
# Strengths of mark, relative to the one that the points were made for.
_STRENGTHS = np.geomspace(1 / 256, 8, 34)


class PointTable(ABC):
    """`counts` is always the number of usable tokens in each class."""

    def __init__(self, points: NDArray[np.uint8], unmarked: Floats, points_per_nat: float) -> None:
        self.points = points  # (classes, outcomes)
        width = int(points.max()) + 1
        self.laws = np.array([np.bincount(row, unmarked, width) for row in points], np.float64)
        self.values = np.arange(width, dtype=np.float64)
        self.means = self.laws @ self.values
        self.variances = self.laws @ self.values**2 - self.means**2
        self.tilts = _STRENGTHS / points_per_nat

    @abstractmethod
    def log_tail(self, points: int, counts: Floats) -> float:
        """ln P(an unmarked text has at least `points`)."""

    @abstractmethod
    def log_perfect_tail(self, counts: Floats) -> float:
        """`log_tail` of the most points that these tokens can have."""

    @abstractmethod
    def power(self, counts: Floats, log_alpha: float) -> float | None:
        """Roughly how often a typical mark would reach ln p <= `log_alpha`, if that is known."""

    @cached_property
    def log_mgfs(self) -> Floats:
        """ln E[exp(tilt * points)] of one unmarked token: (tilts, classes)."""
        exponents = np.minimum(np.outer(self.tilts, self.values), 700)
        return np.log(np.exp(exponents) @ self.laws.T)

    def log_likelihood_ratios(self, sums: Floats) -> Floats:
        """For each tilt, from points followed by counts. The largest is Chernoff's -ln p."""
        return self._ratio_coefficients @ sums

    @cached_property
    def _ratio_coefficients(self) -> Floats:
        return np.column_stack([self.tilts, -self.log_mgfs])


class EqualPoints(PointTable):
    """The plain count: one class, and a point for each coin that lands on 1."""

    def __init__(self, null: Coins) -> None:
        law = np.ones(1)
        for _ in range(null.tosses):
            law = np.convolve(law, [1 - null.rate, null.rate])
        super().__init__(np.arange(len(law), dtype=np.uint8)[None], law, points_per_nat=1)
        self._null = null

    def log_tail(self, points: int, counts: Floats) -> float:
        return self._null.log_tail(points, int(counts[0]))

    def log_perfect_tail(self, counts: Floats) -> float:
        return self.log_tail(self._null.tosses * int(counts[0]), counts)

    def power(self, counts: Floats, log_alpha: float) -> None:
        return None


class WeightedPoints(PointTable):
    """Points are the log-likelihood ratio of a mark, scaled and rounded.

    `mixtures` and `typical` give each class's chance of each choice level: the first over all
    the text that the test should suit, and the second for a chat model at usual settings.
    """

    def __init__(self, likelihoods: Likelihoods, mixtures: Floats, typical: Floats) -> None:
        log_ratios = np.log(mixtures @ likelihoods.ratios)  # (classes, outcomes)
        # Outcomes that never occur would only stretch the scale.
        usual = log_ratios[:, likelihoods.unmarked > 1e-6]
        lowest, highest = usual.min(axis=1, keepdims=True), usual.max(axis=1, keepdims=True)
        points_per_nat = _MOST_POINTS / float((highest - lowest).max())
        points = np.rint((log_ratios.clip(lowest, highest) - lowest) * points_per_nat)
        super().__init__(points.astype(np.uint8), likelihoods.unmarked, points_per_nat)
        self._log_chances_of_most = np.log([law[law > 0][-1] for law in self.laws])
        marked = typical @ likelihoods.ratios * likelihoods.unmarked
        self._marked_means = (marked * points).sum(axis=1)
        self._marked_variances = (marked * points**2).sum(axis=1) - self._marked_means**2

    def log_tail(self, points: int, counts: Floats) -> float:
        from wmtrace.stats.lattice import log_lattice_tail

        return log_lattice_tail(points, self.laws, counts)

    def log_perfect_tail(self, counts: Floats) -> float:
        return float(self._log_chances_of_most @ counts)

    def power(self, counts: Floats, log_alpha: float) -> float:
        """The saddlepoint estimate of the points needed, against a normal law for marked text."""
        log_mgfs, means, variances = self._tilted_moments @ counts  # Each (tilts,).
        spread = self.tilts * np.sqrt(2 * math.pi * np.abs(variances))
        neg_log_tails = self.tilts * means - log_mgfs + np.log1p(spread)
        needed = np.interp(-log_alpha, neg_log_tails, means, right=math.inf)
        shortfall = needed - self._marked_means @ counts
        return math.erfc(shortfall / math.sqrt(2 * self._marked_variances @ counts + 1e-9)) / 2

    @cached_property
    def _tilted_moments(self) -> Floats:
        """The cumulant function and its two derivatives: (3, tilts, classes)."""
        weights = np.exp(np.outer(self.tilts, self.values))
        masses, firsts, seconds = (weights * self.values**k @ self.laws.T for k in range(3))
        means = firsts / masses
        return np.array([self.log_mgfs, means, seconds / masses - means**2])
