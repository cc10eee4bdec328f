"""Scoring many short texts together, which takes a quarter less time than one by one."""

from collections.abc import Callable, Sequence
from itertools import chain

from wmtrace.core.errors import UntestableError
from wmtrace.core.grouping import in_groups
from wmtrace.detectors.keyed import TokenView
from wmtrace.detectors.scoring import score_each
from wmtrace.dialects.base import Key

Reader = Callable[[Key], Sequence[TokenView]]

# A longer text gains nothing, and its scores are better not kept beside its other variants'.
_SHORT = 4096


def prescored(key: Key, readers: Sequence[Reader]) -> Sequence[Reader]:
    """Readers of the same views, with the short ones scored under `key`."""
    try:
        if key.gpu_guesses:
            return readers
        texts = [read(key) for read in readers]
        short = (view.tokens for view in chain(*texts) if len(view.tokens) < _SHORT)
        scores = iter(
            [each for group in in_groups(short, len, _SHORT) for each in score_each(key, group)]
        )
    except UntestableError:  # It may be one text's alone, and its own test will say so.
        return readers

    def reader(views: Sequence[TokenView]) -> Reader:
        scored = [
            view._replace(scored=next(scores)) if len(view.tokens) < _SHORT else view
            for view in views
        ]
        return lambda _: scored

    return [reader(views) for views in texts]
