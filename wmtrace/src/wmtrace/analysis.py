"""The public analysis functions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from wmtrace.core.arrays import Ints
from wmtrace.core.errors import InputError, UntestableError
from wmtrace.core.evidence import DEFAULT_ALPHA, EvidenceBundle, Grade
from wmtrace.detectors.keyed import Measurement, judge, measure
from wmtrace.dialects.base import Key, TextTokenizer
from wmtrace.keyring import Keyring, demo_keyring

NO_PRODUCTION_KEY = (
    "No production key was tested, only the published demo keys of two toy schemes. "
    "A real model's watermark can be found only with its key, in a keyring."
)


def analyze(
    text: str, *, keyring: Keyring | None = None, alpha: float = DEFAULT_ALPHA
) -> list[EvidenceBundle]:
    """Test `text` against every key, or against the toy schemes' demo keys without a keyring.

    `alpha` bounds the chance that any bundle reports evidence in text unrelated to the keys.
    """
    if not isinstance(text, str):
        raise InputError("text must be a str. Use wmtrace.read_text to read a file.")
    # Editors add these on saving. Models do not, and they would change the tokens.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    encoded: dict[TextTokenizer, Ints] = {}

    def tokens_for(key: Key) -> Ints:
        tokenizer = key.text_tokenizer()
        if tokenizer not in encoded:
            encoded[tokenizer] = tokenizer.encode(text)
        return encoded[tokenizer]

    if keyring is not None:
        return _test_keys(keyring, tokens_for, alpha)
    bundles = _test_keys(demo_keyring(), tokens_for, alpha)
    return [_with_limit(bundle, NO_PRODUCTION_KEY) for bundle in bundles]


def analyze_tokens(
    token_ids: Sequence[int] | NDArray[np.integer],
    *,
    keyring: Keyring,
    alpha: float = DEFAULT_ALPHA,
) -> list[EvidenceBundle]:
    """Test generated token ids, without the prompt. Text does not always give them back."""
    tokens = np.asarray(token_ids)
    if tokens.ndim != 1 or (len(tokens) and tokens.dtype.kind not in "iu"):
        raise InputError("token_ids must be one flat sequence of integers. Pass one text's ids.")
    checked = tokens.astype(np.int64, copy=False)
    if np.count_nonzero(checked >> 32):
        raise InputError("token ids must lie between 0 and 2**32 - 1. Remove any padding.")

    def tokens_for(key: Key) -> Ints:
        if not key.reads_token_ids:
            raise UntestableError("toy schemes read words, not token ids. Use analyze on the text.")
        return checked

    return _test_keys(keyring, tokens_for, alpha)


def check_keys(keyring: Keyring) -> dict[str, str]:
    """Why each key that cannot be tested on this machine cannot, with the remedy."""
    longest = max(key.context_length for key in keyring.values())
    bundles = analyze("a b " * (longest + 1), keyring=keyring)
    untested = (bundle for bundle in bundles if bundle.verdict["grade"] == Grade.UNTESTED)
    return {bundle.detector["key_id"]: bundle.verdict["reason"] for bundle in untested}


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError("alpha must lie strictly between 0 and 1. The default is 0.0001.")


def _test_keys(
    keyring: Keyring, tokens_for: Callable[[Key], Ints], alpha: float
) -> list[EvidenceBundle]:
    check_alpha(alpha)
    if not isinstance(keyring, Keyring):
        raise InputError("keyring must be a Keyring. Use wmtrace.load_keyring(path).")
    measured: dict[str, Measurement] = {}
    for key_id, key in keyring.items():
        try:
            measured[key_id] = measure(key, tokens_for(key))
        except UntestableError as obstacle:
            measured[key_id] = Measurement(obstacle=str(obstacle))
    tests = max(1, sum(each.obstacle is None for each in measured.values()))
    return [judge(key_id, keyring[key_id], each, tests, alpha) for key_id, each in measured.items()]


def _with_limit(bundle: EvidenceBundle, limit: str) -> EvidenceBundle:
    limits = [*bundle.scope["does_not_support"], limit]
    return replace(bundle, scope={**bundle.scope, "does_not_support": limits})
