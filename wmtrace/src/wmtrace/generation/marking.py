"""One generation step for each family of dialects, on the detector's own scores."""

import math

import numpy as np
from numpy.typing import NDArray

from wmtrace.core.arrays import Floats, Ints
from wmtrace.dialects.base import EngineKey
from wmtrace.dialects.synthid import SynthIdKey
from wmtrace.dialects.vllm_dual_key import VllmDualKey
from wmtrace.dialects.vocabulary import GreenListKey, VocabularyKey

Logits = NDArray[np.float32]

# Where each candidate has its own green list, engines try only this many of the likeliest.
_SELFHASH_CANDIDATES = 40


def mark_logits(key: EngineKey, history: Ints, logits: Logits) -> None:
    """Change `logits`, in place, so that the token drawn after `history` carries the mark."""
    if len(history) < key.context_length:
        return
    if isinstance(key, VocabularyKey):
        logits[key.vocabulary :] = -np.inf  # Padding rows, which the detector cannot score.
    if isinstance(key, GreenListKey):
        _favour_green(key, history, logits[: key.vocabulary])
    elif not _context_has_occurred(history, key.context_length):
        # A second use of one context's random numbers would repeat the first choice, and loop.
        candidates = (logits > np.finfo(np.float32).min).nonzero()[0]
        if isinstance(key, SynthIdKey):
            _hold_tournament(key, history, candidates, logits)
        else:
            _choose_by_gumbel(key, history, candidates, logits)


def _favour_green(key: GreenListKey, history: Ints, logits: Logits) -> None:
    if key.seed_includes_token:
        count = min(_SELFHASH_CANDIDATES, len(logits))
        likeliest = logits.argpartition(-count)[-count:]
        windows = key.candidate_windows(history, likeliest)
        green = likeliest[key.scores(windows, key.seeds(windows)).astype(np.bool_)]
    else:
        seed = key.seeds(key.candidate_windows(history, np.zeros(1, dtype=np.int64)))[0]
        green = key.green_list(int(seed))
        green = green[green < len(logits)] if len(logits) < key.vocabulary else green
    logits[green] += key.green_bias


def _hold_tournament(key: SynthIdKey, history: Ints, candidates: Ints, logits: Logits) -> None:
    from wmtrace.generators.tournament import play_tournament

    seed = key.seeds(key.candidate_windows(history, candidates[:1]))
    probabilities = np.exp(logits[candidates] - logits.max())
    play_tournament(probabilities, key.g_values(seed.repeat(len(candidates)), candidates))
    with np.errstate(divide="ignore"):
        logits[candidates] = np.log(probabilities)


def _choose_by_gumbel(key: EngineKey, history: Ints, candidates: Ints, logits: Logits) -> None:
    """Leave only the key's choice. A dual key leaves both of its choices, at their odds."""
    windows = key.candidate_windows(history, candidates)
    draws: list[tuple[float, Floats]]
    if isinstance(key, VllmDualKey):
        draws = key.weighted_scores(windows)
    else:
        draws = [(1.0, np.asarray(key.scores(windows, key.seeds(windows)), dtype=np.float64))]
    odds: dict[int, float] = {}
    for weight, scores in draws:
        with np.errstate(divide="ignore"):  # A score is -ln(1 - u), and u may be 0.
            noise = -np.log(-np.log(-np.expm1(-scores)))
        choice = int(candidates[(logits[candidates] + noise).argmax()])
        odds[choice] = odds.get(choice, 0.0) + weight
    logits.fill(-np.inf)
    for choice, weight in odds.items():
        logits[choice] = math.log(weight) if weight else -np.inf


def _context_has_occurred(history: Ints, length: int) -> bool:
    ends = (history[length - 1 : -1] == history[-1]).nonzero()[0] + length - 1
    for back in range(1, length):
        ends = ends[history[ends - back] == history[-1 - back]]
    return len(ends) > 0
