"""Whether one model's lead over another is more than the luck of seeds and of cases."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ehp_sn.core.arrays import Array, take, under
from ehp_sn.definitions import Task
from ehp_sn.store.artifact import Artifact

BATCHES = 20
ALPHA = 0.05


def _scores_by_batch(evaluation: Artifact, task: Task, metric: str) -> list[float | None]:
    names = [name for name in evaluation.array_names if name.startswith(("cases/", "answer/"))]
    arrays = {name: evaluation.array(name) for name in names}
    count = min(BATCHES, evaluation.attributes["cases"])
    batches = (take(arrays, slice(start, None, count)) for start in range(count))
    corpus = evaluation.attributes["corpus"]
    return [task.score(under(b, "cases"), under(b, "answer"), corpus).get(metric) for b in batches]


@dataclass(frozen=True)
class Sample:
    """One model's score for each seed and, as a mean over seeds, on each batch of the cases."""

    by_seed: Array
    by_batch: Array

    @classmethod
    def of(cls, evaluations: Sequence[Artifact], task: Task | None, metric: str) -> Self:
        """Without the `task`, batches cannot be scored."""
        by_seed = [each.read_json("metrics.json")["metrics"][metric] for each in evaluations]
        by_batch = [_scores_by_batch(each, task, metric) if task else [] for each in evaluations]
        return cls(np.array(by_seed, float), np.array(by_batch, float).mean(0))


@dataclass(frozen=True)
class Lead:
    """A difference of means, and half the width of its interval. `sources` is what that covers."""

    size: float
    margin: float
    sources: tuple[str, ...]

    @property
    def is_beyond_noise(self) -> bool:
        return self.size > self.margin


def lead(one: Sample, other: Sample, comparisons: int = 1) -> Lead:
    """Welch's interval over seeds, widened by the paired differences over batches of cases.

    The variances add, the degrees of freedom are Satterthwaite's, and the level is Bonferroni's
    for so many `comparisons`. A source of noise with fewer than two values is left out.
    """
    from scipy.special import stdtrit

    differences = one.by_batch - other.by_batch
    samples = {
        "seeds": (one.by_seed, other.by_seed),
        "cases": (differences[np.isfinite(differences)],),
    }
    usable = {name: own for name, own in samples.items() if min(map(len, own)) > 1}
    every = [sample for own in usable.values() for sample in own]
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in every])
    margin = 0.0 if usable else math.inf
    if variances.any():
        freedom = variances.sum() ** 2 / (variances**2 / [len(s) - 1 for s in every]).sum()
        margin = float(stdtrit(freedom, 1 - ALPHA / 2 / comparisons) * variances.sum() ** 0.5)
    return Lead(float(one.by_seed.mean() - other.by_seed.mean()), margin, tuple(usable))
