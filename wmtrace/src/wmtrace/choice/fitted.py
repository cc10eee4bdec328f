"""The fitted numbers, which `benchmarks/fit_choice.py` regenerates."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from wmtrace.core.arrays import Floats


class Fitted(NamedTuple):
    """Both predictors give the log-odds that the sampler would have chosen another token."""

    words: dict[bytes, int]
    """The common spellings that are features of their own, each with its place among them."""
    intercept: float
    coefficients: Floats
    """What a token's features add to the tokens around it: (features, neighbours)."""
    hidden_layer: Floats
    """The proxy's predictor, with the biases in the last row: (inputs + 1, units)."""
    output_layer: Floats
    """(units + 1,)"""
    class_edges: Floats
    """The log-odds that part the choice classes."""
    mixtures: Floats
    """How often a class's tokens were at each choice level: (classes, levels)."""
    typical: Floats
    """The same, at temperature 0.7 and top-p 0.9 alone."""


@cache
def fitted() -> Fitted:
    stored = json.loads(files("wmtrace.choice").joinpath("fitted.json").read_bytes())
    words = {word.encode(): place for place, word in enumerate(stored.pop("words"))}
    intercept = stored.pop("intercept")
    return Fitted(words, intercept, **{name: np.array(rows) for name, rows in stored.items()})
