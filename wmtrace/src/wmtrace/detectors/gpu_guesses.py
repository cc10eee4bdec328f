"""Testing a CUDA key that does not name its GPU: once for each kind of GPU, sharing alpha."""

from collections.abc import Callable
from dataclasses import replace

from wmtrace.core.evidence import EvidenceBundle
from wmtrace.detectors.significance import Threshold
from wmtrace.dialects.base import GpuGuess

# An approximate key miscolours about 1 token in 500, so it can fall just short of a real match.
_NEAR_MISS = 10


def examine_guesses(
    threshold: Threshold, examine: Callable[[Threshold], EvidenceBundle]
) -> EvidenceBundle:
    """The first guess is reported, unless another gives stronger and significant evidence.

    All guesses are paid for, so any way of choosing among them is valid, and the others are
    only screened. What is reported is always exact.
    """
    first, *others = guesses = threshold.key.gpu_guesses
    shared = threshold._replace(comparisons=threshold.comparisons * len(guesses))
    best = examine(shared._replace(key=first.key))
    screened = [(each, examine(shared._replace(key=each.approximate_key))) for each in others]
    rival, estimate = min(screened, key=lambda pair: _weakness(pair[1]))
    near = estimate.result["adjusted_p_value"] <= _NEAR_MISS * threshold.alpha
    if near and _weakness(estimate) < _weakness(best):
        exact = examine(shared._replace(key=rival.key))
        if exact.found and _weakness(exact) < _weakness(best):
            return _with_guess(exact, rival, len(guesses))
    return _with_guess(best, first, len(guesses))


def _weakness(bundle: EvidenceBundle) -> tuple[float, float]:
    return bundle.result["adjusted_p_value"], bundle.result["log10_p_value"]


def _with_guess(bundle: EvidenceBundle, guess: GpuGuess, tried: int) -> EvidenceBundle:
    model, *alike = guess.models
    limit = f"The key names no GPU, so {tried} kinds were tried, and the p-value allows for that. "
    if bundle.found:
        others = f", or any of {len(alike)} others that draw alike" if alike else ""
        limit += f'The best match is the {model}{others}. Set gpu = "{model}" to test it alone.'
    else:
        limit += "A mark made on an unlisted GPU or a MIG slice may be missed. Set gpu in the key."
    return replace(
        bundle,
        result={**bundle.result, "gpus_tried": tried, "gpu": model if bundle.found else None},
        scope={**bundle.scope, "does_not_support": [*bundle.scope["does_not_support"], limit]},
    )
