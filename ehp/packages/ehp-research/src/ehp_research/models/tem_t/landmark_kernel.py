"""`TemT._scan` and its gradient on a CPU, where keys are positions.

`priors`, `positions` and `landmarks` are [batch, steps, width]. `gains`, `agreement`, `trust` (the
gate's value) and `stored` are [batch, steps]. `sharpness` has a value for each number of memories.
"""

import numpy as np
from numba import njit

from ehp_research.models.tem_t.kernel import EPSILON, differentiate, integrate
from ehp_sn.core.arrays import Array


@njit(cache=True, fastmath=True)
def _cosine(one: Array, other: Array) -> float:
    floor = len(one) * EPSILON
    return np.dot(one, other) / np.sqrt((np.dot(one, one) + floor) * (np.dot(other, other) + floor))


@njit(cache=True, fastmath=True)
def scan(
    origin: Array,
    matrices: Array,
    action: Array,
    rectify: bool,
    observation: Array,
    sharpness: Array,
    gate: tuple[Array, ...],
    thresholds: tuple[float, float, float],
    priors: Array,
    gains: Array,
    positions: Array,
    landmarks: Array,
    agreement: Array,
    trust: Array,
    stored: Array,
) -> None:
    """Fill everything from `priors` on, which begins at zero. With no `gate` weights, no landmark
    is trusted."""
    duplicate_similarity, landmark_similarity, slope = thresholds
    first, first_bias, second, second_bias = gate
    for walk in range(len(action)):
        for now in range(action.shape[1]):
            prior = priors[walk, now]
            before = positions[walk, now - 1] if now else origin
            move = action[walk, now : now + 1].reshape(1, 1)
            gain = gains[walk, now : now + 1].reshape(1, 1)
            integrate(before, matrices, move, rectify, prior.reshape(1, 1, -1), gain)
            positions[walk, now] = prior
            same = observation[walk, :now] == observation[walk, now]
            candidates = np.flatnonzero(same & stored[walk, :now])
            similarity = np.array([_cosine(prior, positions[walk, then]) for then in candidates])
            best = similarity.max() if len(candidates) else -1.0
            stored[walk, now] = best < duplicate_similarity
            if len(candidates) and len(first):
                weights = np.exp(sharpness[stored[walk, :now].sum()] * (similarity - best))
                for index, then in enumerate(candidates):
                    landmarks[walk, now] += weights[index] / weights.sum() * positions[walk, then]
                agreement[walk, now] = level = (best - landmark_similarity) * slope
                learned = (np.tanh(level * first + first_bias) * second).sum() + second_bias[0]
                trust[walk, now] = (1 + np.tanh((level + learned) / 2)) / 2
                positions[walk, now] += trust[walk, now] * (landmarks[walk, now] - prior)


@njit(cache=True, fastmath=True)
def unscan(
    origin: Array,
    matrices: Array,
    action: Array,
    rectify: bool,
    priors: Array,
    gains: Array,
    positions: Array,
    trust: Array,
    to_priors: Array,
    to_positions: Array,
    to_origin: Array,
    to_matrices: Array,
) -> None:
    """Add to `to_origin` and `to_matrices`, and to `to_positions` what later steps pass back."""
    for walk in range(len(action)):
        for now in range(action.shape[1] - 1, -1, -1):
            to_prior = to_priors[walk, now]
            to_prior += (1 - trust[walk, now]) * to_positions[walk, now]
            differentiate(
                positions[walk, now - 1] if now else origin,
                matrices,
                action[walk, now : now + 1].reshape(1, 1),
                rectify,
                priors[walk, now].reshape(1, 1, -1),
                gains[walk, now : now + 1].reshape(1, 1),
                to_prior.reshape(1, 1, -1),
                to_positions[walk, now - 1] if now else to_origin,
                to_matrices,
            )
