"""The search for a marked passage: a fixed family of windows, each with a Bonferroni factor.

Windows are 32, 48, 64, 96, ... tokens long and an eighth of that apart, so there are fewer of
them than tokens. The whole text has half of alpha, and the lengths share the rest equally.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wmtrace.core.arrays import Bools, Floats, Ints
from wmtrace.detectors.scoring import Scored
from wmtrace.stats.nulls import Null, log_likelihood_ratio

SHORTEST_SEARCHED = 256
"""A shorter text is tested only as a whole: searching it would cost more than it could find."""

_BLOCK = 8
# Windows up to this long drop only nearby repeats, so that a passage keeps its evidence when
# its word pairs also occur far earlier in the text.
_NEARBY = 512
# No window below this z-score can be significant after its Bonferroni correction.
_LEAST_Z = 3.0
# Only millions of marked tokens give more, and then a sample of them finds the same passages.
_MOST_OF_ONE_LENGTH = 60_000


class Windows(NamedTuple):
    starts: Ints
    stops: Ints
    totals: Floats
    counts: Floats
    bonferroni_factors: Floats
    """The factor on each window's p-value."""

    @staticmethod
    def join(groups: Sequence["Windows"]) -> "Windows":
        return Windows._make(map(np.concatenate, zip(*groups, strict=True)))

    def take(self, which: Bools | Ints | slice) -> "Windows":
        return Windows._make(column[which] for column in self)

    def approx_neg_log_p(self, null: Null) -> Floats:
        """Roughly -ln of each adjusted p-value: good enough to rank windows, not to judge them."""
        return log_likelihood_ratio(null, self.totals, self.counts) - np.log(
            self.bonferroni_factors
        )


def whole_text_factor(scored: Scored) -> int:
    return 2 if len(scored.scores) >= SHORTEST_SEARCHED else 1


def new_nearby(scored: Scored) -> Bools:
    """Positions that repeat nothing in the tokens just before them."""
    earliest = np.arange(-_NEARBY, len(scored.previous) - _NEARBY, dtype=np.int32)
    return scored.previous < np.maximum(earliest, 0, out=earliest)


def unusual_windows(scored: Scored, null: Null) -> list[Windows]:
    """The windows that score well above chance, one group for each length that has any."""
    size = len(scored.scores)
    if size < SHORTEST_SEARCHED:
        return []
    blocks = -(-size // _BLOCK)
    lengths = [base << doubling for doubling in range(blocks.bit_length()) for base in (4, 6)]
    lengths = [length for length in lengths if length < blocks]
    nearby = _running_sums(scored.scores, new_nearby(scored))
    anywhere = _running_sums(scored.scores, scored.previous < 0) if size > _NEARBY else nearby
    mean, least_squared = null.mean, _LEAST_Z**2 * null.variance
    groups = []
    for length in lengths:
        sums = nearby if length * _BLOCK <= _NEARBY else anywhere
        stride = max(1, length // 8)
        places = math.ceil((blocks - length) / stride) + 1
        totals, counts = sums[:, length::stride][:, :places] - sums[:, ::stride][:, :places]
        unusual = (totals > counts * mean + np.sqrt(counts * least_squared)).nonzero()[0]
        if len(unusual):
            unusual = unusual[:: 1 + len(unusual) // _MOST_OF_ONE_LENGTH]
            starts = unusual * (stride * _BLOCK)
            stops = np.minimum(starts + length * _BLOCK, size)
            bonferroni_factors = np.full(len(unusual), 2.0 * len(lengths) * places)
            groups.append(
                Windows(starts, stops, totals[unusual], counts[unusual], bonferroni_factors)
            )
    return groups


def _running_sums(scores: Floats, usable: Bools) -> Floats:
    """Rows of total score and of usable tokens before each block, level past the end."""
    edges = np.arange(0, len(scores), _BLOCK)
    sums = np.zeros((2, len(edges) + len(edges) // 8 + 2))
    sums[0, 1 : len(edges) + 1] = np.add.reduceat(scores * usable, edges)
    sums[1, 1 : len(edges) + 1] = np.add.reduceat(usable, edges, dtype=np.uint8)
    return sums.cumsum(axis=1, out=sums)
