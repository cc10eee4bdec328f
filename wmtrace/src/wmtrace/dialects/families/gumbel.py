"""Gumbel sampling (Aaronson, 2022): the key supplies the noise that picks each token."""

import math

import numpy as np

from wmtrace.core.arrays import Floats, Ints
from wmtrace.dialects.base import Logits
from wmtrace.dialects.families.sampling import SamplingKey


class GumbelKey(SamplingKey):
    def weighted_scores(self, windows: Ints) -> list[tuple[float, Floats]]:
        """Each subkey's scores, with the chance that generation uses that subkey."""
        return [(1.0, np.asarray(self.scores(windows, self.seeds(windows)), dtype=np.float64))]

    def steer(self, history: Ints, candidates: Ints, logits: Logits) -> None:
        """Leave only the key's choice. A dual key leaves both of its choices, at their odds."""
        odds: dict[int, float] = {}
        for weight, scores in self.weighted_scores(self.candidate_windows(history, candidates)):
            with np.errstate(divide="ignore"):  # A score is -ln(1 - u), and u may be 0.
                noise = -np.log(-np.log(-np.expm1(-scores)))
            choice = int(candidates[(logits[candidates] + noise).argmax()])
            odds[choice] = odds.get(choice, 0.0) + weight
        logits.fill(-np.inf)
        for choice, weight in odds.items():
            logits[choice] = math.log(weight) if weight else -np.inf
