"""How the sum of token scores is distributed when the text has nothing to do with the key."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wmtrace.core.arrays import Floats
from wmtrace.stats.tails import log_binomial_tail, log_gamma_mixture_tail


class Null(Protocol):
    @property
    def mean(self) -> float:
        """Expected score of one token."""
        ...

    @property
    def variance(self) -> float:
        """Variance of the score of one token."""
        ...

    @property
    def best_score(self) -> float:
        """The highest score that one token can have."""
        ...

    def log_tail(self, total: float, tokens: int) -> float:
        """ln P(the scores of `tokens` independent tokens sum to at least `total`)."""
        ...

    def tilt(self, means: Floats) -> Floats:
        """The t at which weighting scores by exp(t * score) gives each mean; never below 0."""
        ...

    def log_mgf(self, tilts: Floats) -> Floats:
        """ln E[exp(t * score)]."""
        ...


@dataclass(frozen=True)
class Coins:
    """Each token tosses `tosses` coins that land on 1 at `rate`.

    Coins that move together have `dispersion` times the variance of independent ones, and
    count as that many times fewer.
    """

    rate: float
    tosses: int = 1
    dispersion: float = 1.0

    @property
    def mean(self) -> float:
        return self.tosses * self.rate

    @property
    def variance(self) -> float:
        return self.mean * (1 - self.rate) * self.dispersion

    @property
    def best_score(self) -> float:
        return self.tosses

    def log_tail(self, total: float, tokens: int) -> float:
        trials = math.ceil(tokens * self.tosses / self.dispersion)
        return log_binomial_tail(math.floor(total / self.dispersion), trials, self.rate)

    def tilt(self, means: Floats) -> Floats:
        rates = np.minimum(np.maximum(means / self.tosses, self.rate), 1 - 1e-12)
        return np.log(rates / (1 - rates) * ((1 - self.rate) / self.rate)) / self.dispersion

    def log_mgf(self, tilts: Floats) -> Floats:
        coins = self.tosses / self.dispersion
        return coins * np.log1p(self.rate * np.expm1(tilts * self.dispersion))


@dataclass(frozen=True)
class Exponentials:
    """Each token scores -ln(1 - u) for a uniform u of `bits` bits, or a blend of two such."""

    bits: int
    second_share: float = 0.0

    @property
    def mean(self) -> float:
        return 1.0

    @property
    def variance(self) -> float:
        return (1 - self.second_share) ** 2 + self.second_share**2

    @property
    def best_score(self) -> float:
        return self.bits * math.log(2)

    def log_tail(self, total: float, tokens: int) -> float:
        return log_gamma_mixture_tail(total, tokens, self.second_share)

    # These two treat a blend as the Gamma of equal variance. They only rank and place passages.
    def tilt(self, means: Floats) -> Floats:
        return (1 - 1 / np.maximum(means, 1)) / self.variance

    def log_mgf(self, tilts: Floats) -> Floats:
        return -np.log1p(-tilts * self.variance) / self.variance


def log_likelihood_ratio(null: Null, totals: Floats, tokens: Floats) -> Floats:
    """The log-likelihood ratio of the best-fitting mark: Chernoff's estimate of -ln p."""
    tilts = null.tilt(totals / np.maximum(tokens, 1))
    return tilts * totals - tokens * null.log_mgf(tilts)


def z_score(null: Null, total: float, tokens: int) -> float:
    """Standard deviations above the null mean. It describes a result and decides nothing."""
    return (total - tokens * null.mean) / math.sqrt(tokens * null.variance)
