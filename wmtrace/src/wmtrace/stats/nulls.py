"""How the sum of token scores is distributed when the text has nothing to do with the key."""

import math
from dataclasses import dataclass

from wmtrace.stats.tails import log_binomial_tail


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

    def log_tail(self, total: float, tokens: int) -> float:
        """ln P(the scores of `tokens` independent tokens sum to at least `total`)."""
        trials = math.ceil(tokens * self.tosses / self.dispersion)
        return log_binomial_tail(math.floor(total / self.dispersion), trials, self.rate)


@dataclass(frozen=True)
class Exponentials:
    """Each token scores -ln(1 - u) for a uniform u, or a blend of two such."""

    second_share: float = 0.0

    @property
    def mean(self) -> float:
        return 1.0

    @property
    def variance(self) -> float:
        return (1 - self.second_share) ** 2 + self.second_share**2


Null = Coins | Exponentials
"""`mean` and `variance` are those of one token's score."""


def z_score(null: Null, total: float, tokens: int) -> float:
    """Standard deviations above the null mean. It describes a result and decides nothing."""
    return (total - tokens * null.mean) / math.sqrt(tokens * null.variance)
