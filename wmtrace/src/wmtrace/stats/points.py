"""Evidence in whole points, so that the law of a text's total can be computed exactly.

A token's points depend on its outcome under the key, and on its *choice class*, which is judged
from the text alone. Given the classes, an unmarked text's points are independent, with known laws.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property, reduce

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
    """`counts` is always the number of usable tokens in each class.

    `marked` is the law of each class's outcomes under a typical mark, where that is known.
    """

    def __init__(
        self,
        points: NDArray[np.uint8],
        unmarked: Floats,
        marked: Floats | None,
        points_per_nat: float,
    ) -> None:
        self.points = points  # (classes, outcomes)
        self._marked_moments: Floats | None = None  # Means and variances: (2, classes).
        if marked is not None:
            means, squares = ((marked * points.astype(float) ** k).sum(axis=1) for k in (1, 2))
            self._marked_moments = np.array([means, squares - means**2])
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

    def power(self, counts: Floats, log_alpha: float) -> float | None:
        """Roughly how often a typical mark would reach ln p <= `log_alpha`, if that is known.

        It sets a saddlepoint estimate of the points needed against a normal law for marked text.
        """
        if self._marked_moments is None:
            return None
        log_mgfs, means, variances = self._tilted_moments @ counts  # Each (tilts,).
        spread = self.tilts * np.sqrt(2 * math.pi * np.abs(variances))
        neg_log_tails = self.tilts * means - log_mgfs + np.log1p(spread)
        needed = np.interp(-log_alpha, neg_log_tails, means, right=math.inf)
        needed = np.ceil(needed + 0.5) - 0.5  # Points are whole, which matters for a plain count.
        mean, variance = (self._marked_moments @ counts).tolist()
        return math.erfc((needed - mean) / math.sqrt(2 * variance + 1e-9)) / 2

    @cached_property
    def _tilted_moments(self) -> Floats:
        """The cumulant function and its two derivatives: (3, tilts, classes)."""
        weights = np.exp(np.minimum(np.outer(self.tilts, self.values), 600))
        masses, firsts, seconds = (weights * self.values**k @ self.laws.T for k in range(3))
        means = firsts / masses
        return np.array([self.log_mgfs, means, seconds / masses - means**2])

    @cached_property
    def log_mgfs(self) -> Floats:
        """ln E[exp(tilt * points)] of one unmarked token: (tilts, classes)."""
        exponents = np.minimum(np.outer(self.tilts, self.values), 700)
        return np.log(np.exp(exponents) @ self.laws.T)

    def log_likelihood_ratios(self, sums: NDArray[np.floating]) -> Floats:
        """For each tilt, from points followed by counts. The largest is Chernoff's -ln p."""
        return self.ratio_coefficients.T.astype(sums.dtype, copy=False) @ sums

    def likeliest_tilt(self, sums: Floats) -> tuple[float, Floats]:
        """The tilt at which `sums` has its expected points, and each class's `log_mgfs` there."""
        tilt = float(np.interp(sums[0], self._tilted_moments[1] @ sums[1:], self.tilts))
        return tilt, np.log(self.laws @ np.exp(np.minimum(tilt * self.values, 700)))

    @cached_property
    def ratio_coefficients(self) -> Floats:
        """What a point, and then a token of each class, adds to them: (1 + classes, tilts)."""
        return np.ascontiguousarray(np.vstack([self.tilts, -self.log_mgfs.T]))


class EqualPoints(PointTable):
    """The plain count: one class, and a point for each coin that lands on 1."""

    def __init__(self, null: Coins, marked_rate: float | None = None) -> None:
        def law(rate: float) -> Floats:
            return reduce(np.convolve, [np.array([1 - rate, rate])] * null.tosses)

        points = np.arange(null.tosses + 1, dtype=np.uint8)[None]
        marked = None if marked_rate is None else law(marked_rate)[None]
        super().__init__(points, law(null.rate), marked, points_per_nat=1)
        self._null = null

    def log_tail(self, points: int, counts: Floats) -> float:
        return self._null.log_tail(points, int(counts[0]))

    def log_perfect_tail(self, counts: Floats) -> float:
        return self.log_tail(self._null.tosses * int(counts[0]), counts)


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
        marked = typical @ likelihoods.ratios * likelihoods.unmarked
        super().__init__(points.astype(np.uint8), likelihoods.unmarked, marked, points_per_nat)
        self._log_chances_of_most = np.log([law[law > 0][-1] for law in self.laws])

    def log_tail(self, points: int, counts: Floats) -> float:
        from wmtrace.stats.lattice import log_lattice_tail

        return log_lattice_tail(points, self.laws, counts)

    def log_perfect_tail(self, counts: Floats) -> float:
        return float(self._log_chances_of_most @ counts)
