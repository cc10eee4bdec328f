"""What a keyring's tests do on the user's own texts."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypedDict

import numpy as np

from wmtrace.analysis import check_alpha
from wmtrace.core import progress
from wmtrace.core.arrays import Ints
from wmtrace.core.errors import InputError, UntestableError
from wmtrace.core.evidence import DEFAULT_ALPHA
from wmtrace.detectors.keyed import TokenView, examine_key
from wmtrace.detectors.scoring import Scored, score_each
from wmtrace.detectors.significance import Threshold
from wmtrace.detectors.variants import Variants
from wmtrace.dialects.base import Key
from wmtrace.keyring import Keyring
from wmtrace.stats.intervals import Rate, measured_rate
from wmtrace.stats.repeats import find_repeats, fingerprint_rows

DEFAULT_LENGTHS = (25, 50, 100, 200, 500, 1000)
WANTED_DETECTION = 0.95
# Finer than the table's, to say how many tokens detection needs.
_SEARCH_LENGTHS = (10, 15, 20, 30, 40, 60, 75, 125, 150, 175, 250, 300, 400, 750, 1500, 2000)
_SAMPLES_AT_ONCE = 512


class RatesAtLength(TypedDict):
    length: int
    wmtrace: Rate
    engine: Rate | None
    """Under the engine's default rule, if it has one."""


class KeyCalibration(TypedDict):
    key_id: str
    dialect: str
    engine_rule: str | None
    not_tested: str | None
    """Why the key could not be tested."""
    false_positives: list[RatesAtLength]
    detection: list[RatesAtLength]
    tokens_needed: int | None
    """The shortest length at which 95% of the marked texts were found."""


class Calibration(TypedDict):
    alpha: float
    unmarked_texts: int
    marked_texts: int
    keys: list[KeyCalibration]


def calibrate(
    unmarked: Iterable[str],
    keyring: Keyring,
    *,
    marked: Iterable[str] = (),
    lengths: Sequence[int] = DEFAULT_LENGTHS,
    alpha: float = DEFAULT_ALPHA,
) -> Calibration:
    """False-positive and detection rates, for each key and length in tokens.

    Unmarked texts are cut into windows that do not overlap. Each marked text gives its opening.

    >>> keyring = wmtrace.Keyring({"mine": {"dialect": "kgw-toy", "key": "a secret"}})
    >>> study = calibrate([wmtrace.generate_toy(None, 1000)], keyring, lengths=[100])
    >>> rate = study["keys"][0]["false_positives"][0]["wmtrace"]
    >>> rate["hits"], rate["trials"]
    (0, 10)
    """
    check_alpha(alpha)
    if not lengths or min(lengths) < 1:
        raise InputError("lengths must be positive numbers of tokens.")
    keys = keyring.statistical()
    by_key = {name: _KeyCounts(Threshold(key, len(keys), alpha)) for name, key in keys.items()}
    seen: set[tuple[bool, bytes]] = set()
    for is_marked, texts in ((False, unmarked), (True, marked)):
        for text in texts:
            identity = is_marked, hashlib.sha256(text.encode(errors="replace")).digest()
            if identity in seen:  # A copy is not another sample.
                continue
            seen.add(identity)
            progress.report(f"Calibrating on text {len(seen):,}", 0, 0)
            variants = Variants(text)
            for counts in by_key.values():
                counts.add(variants, sorted(set(lengths)), is_marked)
    if not any(counts.trials or counts.obstacle for counts in by_key.values()):
        raise InputError(
            f"no text has {min(lengths)} tokens for a key to read. Supply longer texts."
        )
    marked_texts = sum(is_marked for is_marked, _ in seen)
    return Calibration(
        alpha=alpha,
        unmarked_texts=len(seen) - marked_texts,
        marked_texts=marked_texts,
        keys=[counts.summary(key_id, lengths) for key_id, counts in by_key.items()],
    )


class _KeyCounts:
    def __init__(self, threshold: Threshold) -> None:
        self.threshold = threshold
        self.obstacle: str | None = None
        self.trials: Counter[tuple[bool, int]] = Counter()
        self.ours: Counter[tuple[bool, int]] = Counter()
        self.engines: Counter[tuple[bool, int]] = Counter()

    def add(self, variants: Variants, lengths: Sequence[int], is_marked: bool) -> None:
        if self.obstacle:
            return
        try:
            tokens = variants.read(self.threshold.key)[0].tokens
            # In order of their starts, so that a batch holds overlaps, which are scored once.
            cuts = sorted(
                (start, start + length)
                for length in ({*lengths, *_SEARCH_LENGTHS} if is_marked else lengths)
                for start in range(0, len(tokens) - length + 1, length)[: 1 if is_marked else None]
            )
            for batch in progress.batches(len(cuts), _SAMPLES_AT_ONCE, "Calibrating"):
                samples = [tokens[start:stop] for start, stop in cuts[batch]]
                scores = score_each(self.threshold.key, samples)
                for sample, scored in zip(samples, scores, strict=True):
                    self._count(sample, scored, is_marked)
        except UntestableError as obstacle:
            self.obstacle = str(obstacle)

    def _count(self, tokens: Ints, scored: Scored, is_marked: bool) -> None:
        cell = is_marked, len(tokens)
        self.engines[cell] += _engine_flags(self.threshold.key, tokens, scored)
        views = [TokenView.of(tokens, scored)]
        self.ours[cell] += examine_key("", self.threshold, lambda _: views).found
        self.trials[cell] += 1

    def summary(self, key_id: str, lengths: Sequence[int]) -> KeyCalibration:
        key = self.threshold.key
        enough = (
            length
            for (is_marked, length), trials in sorted(self.trials.items())
            if is_marked and self.ours[True, length] >= WANTED_DETECTION * trials
        )
        return {
            "key_id": key_id,
            "dialect": key.dialect,
            "engine_rule": key.engine_rule.description if key.engine_rule else None,
            "not_tested": self.obstacle,
            "false_positives": self._rows(False, lengths),
            "detection": self._rows(True, lengths),
            "tokens_needed": next(enough, None),
        }

    def _rows(self, is_marked: bool, lengths: Sequence[int]) -> list[RatesAtLength]:
        has_rule = self.threshold.key.engine_rule is not None
        return [
            {
                "length": length,
                "wmtrace": measured_rate(self.ours[cell], trials),
                "engine": measured_rate(self.engines[cell], trials) if has_rule else None,
            }
            for length in sorted(set(lengths))
            for cell in [(is_marked, length)]
            if (trials := self.trials[cell])
        ]


def _engine_flags(key: Key, tokens: Ints, scored: Scored) -> bool:
    rule, counted = key.engine_rule, scored.counted_by_engine
    if rule is None or not np.any(counted):
        return False
    if rule.distinct_windows:
        counted = counted & (find_repeats(fingerprint_rows(key.windows(tokens))).previous() < 0)
    return rule.flags(float(scored.scores[counted].sum()), max(1, int(counted.sum())))
