"""Attacks on your own key, to measure how well its mark holds up."""

from wmtrace.attacks.robustness import robustness_curves
from wmtrace.attacks.stealing import estimate_green_set

__all__ = ["estimate_green_set", "robustness_curves"]
