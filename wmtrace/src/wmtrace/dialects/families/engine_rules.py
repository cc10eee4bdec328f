"""How engines' own detectors decide, for comparison. WMTrace's verdicts never use these."""

import math
from collections.abc import Callable
from typing import NamedTuple

from wmtrace.stats.nulls import Coins, z_score
from wmtrace.stats.tails import log_gamma_tail


class EngineRule(NamedTuple):
    description: str
    flags: Callable[[float, int], bool]
    """From the engine's total and its count of tokens."""
    distinct_windows: bool = False
    """Whether it first drops repeated n-grams, which `result["engine"]` keeps."""


def z_above(threshold: float, share: float, *, distinct_windows: bool = False) -> EngineRule:
    def flags(total: float, tokens: int) -> bool:
        return z_score(Coins(share), total, tokens) > threshold

    return EngineRule(f"z > {threshold:g}", flags, distinct_windows)


def gamma_p_below(threshold: float, variance: float = 1.0) -> EngineRule:
    def flags(total: float, tokens: int) -> bool:
        # A blend's shape is not whole. Rounding it keeps the z-score, and nearly the tail.
        shape = max(1, round(tokens / variance))
        scaled = shape + (total - tokens) * math.sqrt(shape / (tokens * variance))
        return log_gamma_tail(max(0.0, scaled), shape) <= math.log(threshold)

    return EngineRule(f"p <= {threshold:g}", flags)


def mean_g_above(threshold: float, layers: int) -> EngineRule:
    def flags(total: float, tokens: int) -> bool:
        return total > threshold * tokens * layers

    return EngineRule(f"mean g > {threshold:g} (MarkLLM's)", flags)
