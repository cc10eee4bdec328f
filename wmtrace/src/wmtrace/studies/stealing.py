"""Estimating a green list from marked text, without the key or the detector."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from wmtrace.core.arrays import Ints
from wmtrace.core.errors import InputError
from wmtrace.dialects.base import Key
from wmtrace.studies.samples import draw_samples, resolve_key

# A guess needs this many standard errors more use in marked text than in unmarked.
_LEAST_Z = 1.5
_CONTEXTS = 200


class Guess(TypedDict):
    docs: int
    guesses: int
    precision: float | None
    """None, like `lift`, if the attacker could guess nothing."""
    lift: float | None


class Stealing(Guess):
    """The guess from all the texts, and in `curve` those from fewer."""

    scheme: str
    length: int
    seed: int
    chance: float
    curve: list[Guess]


def estimate_green_set(
    scheme: str | Key = "unigram-toy",
    docs: int = 20,
    length: int = 120,
    *,
    seed: int = 0,
    model: str | None = None,
) -> Stealing:
    """Guess that tokens are green when marked text overuses them, then check with the key.

    The attacker sees `docs` marked texts and as many unmarked ones. Precision is how often a
    guess is green after contexts drawn at random, and lift is precision over chance. At a lift
    of 1 the attacker has learnt nothing that carries over to new text.

    >>> estimate_green_set("unigram-toy", docs=20, length=120)["lift"] > 2
    True
    """
    key = resolve_key(scheme, model, seed)
    if not key.counts_green_tokens:
        raise InputError(f"{key.dialect} has no green list to steal. Choose a green-list scheme.")
    encode = key.text_tokenizer().encode
    marked, unmarked = (
        list(map(encode, texts)) for texts in draw_samples(key, docs, length, seed, model)
    )
    contexts = key.windows(np.concatenate(unmarked))[:, :-1]
    if not len(contexts):
        raise InputError("the texts are shorter than the key's context. Raise the length.")
    contexts = contexts[np.random.default_rng(seed).integers(len(contexts), size=_CONTEXTS)]
    curve: list[Guess] = []
    for seen in sorted({math.ceil(docs / 2**halvings) for halvings in range(5)}):
        guesses = guess_green(marked[:seen], unmarked[:seen])
        precision = _precision(key, contexts, guesses) if len(guesses) else None
        lift = None if precision is None else precision / key.null.mean
        curve.append({"docs": seen, "guesses": len(guesses), "precision": precision, "lift": lift})
    return Stealing(
        scheme=key.dialect,
        length=length,
        seed=seed,
        chance=key.null.mean,
        docs=docs,
        guesses=curve[-1]["guesses"],
        precision=curve[-1]["precision"],
        lift=curve[-1]["lift"],
        curve=curve,
    )


def guess_green(marked: Sequence[Ints], unmarked: Sequence[Ints]) -> Ints:
    """Counts texts that use a token, not its uses, so that one loop cannot sway the guess."""
    ours, plain = (
        Counter(token for text in texts for token in set(text.tolist()))
        for texts in (marked, unmarked)
    )
    overused = [t for t, n in ours.items() if n - plain[t] > _LEAST_Z * math.sqrt(n + plain[t])]
    return np.array(sorted(overused), dtype=np.int64)


def _precision(key: Key, contexts: Ints, guesses: Ints) -> float:
    batches = (key.candidate_windows(context, guesses) for context in contexts)
    return float(np.mean([key.scores(windows, key.seeds(windows)) for windows in batches]))
