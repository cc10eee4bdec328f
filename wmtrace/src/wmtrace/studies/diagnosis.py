"""Finding the setting that makes a key miss text which is known to be marked."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from wmtrace.analysis import analyze_key, analyze_tokens
from wmtrace.core import progress
from wmtrace.core.arrays import Ints
from wmtrace.core.errors import KeyringError, UntestableError
from wmtrace.core.evidence import DEFAULT_ALPHA, EvidenceBundle
from wmtrace.core.secrecy import SECRET_FIELDS
from wmtrace.dialects.base import EngineKey
from wmtrace.keyring import Keyring
from wmtrace.keyring.nearby import nearby_keys

MOST_CHANGES = 3
MOST_TOKENS = 500
# Of two settings that both match, the wrong one is this many times as likely about 1 time in
# that many. Some fifty are compared, so 1 sample in 200 gets needless advice.
_CLEARLY_BETTER = 1e4


@dataclass(frozen=True)
class Diagnosis:
    """What a sample of marked text says about one key. It holds no secret."""

    as_it_stands: EvidenceBundle
    """The test of the sample under the key."""
    changes: dict[str, Any]
    """The fields to set so that the key finds the mark, or finds it far better. None removes."""
    secret_edit: str | None
    """What to do, in words, if the suggested dialect writes the same secret another way."""
    adjusted_p_value: float
    """Of the sample after `changes`, allowing for every setting that was tried."""
    settings_tried: int


class _Trial(NamedTuple):
    key: EngineKey
    bundle: EvidenceBundle

    @property
    def log10_p(self) -> float:
        return self.bundle.result["log10_p_value"]


def check_sample(sample: str, keyring: Keyring, *, key: str | None = None) -> dict[str, Diagnosis]:
    """Test text that an engine is known to have marked, under its key and nearby settings.

    It changes up to three of device, GPU, vocabulary size, ratio, width, seeding scheme and
    dialect. It cannot mend a wrong secret or tokenizer. Without `key`, an id, the result covers
    the keys that find the mark or, if none does, every key of an engine dialect.
    """
    ids = [keyring.select_id(key)] if key else list(keyring)
    keys = {name: each for name in ids if isinstance(each := keyring[name], EngineKey)}
    if not keys:
        raise KeyringError("only a key of an engine has settings to check. Add or choose one.")
    tests = {name: analyze_key(sample, each, key_id=name) for name, each in keys.items()}
    finding = [name for name, bundle in tests.items() if bundle.found]
    return {name: _diagnose(sample, keys[name], tests[name]) for name in finding or keys}


def _diagnose(sample: str, key: EngineKey, as_it_stands: EvidenceBundle) -> Diagnosis:
    try:
        tokens = key.text_tokenizer().encode(sample)[:MOST_TOKENS]
    except UntestableError:  # The bundle has the reason.
        return Diagnosis(as_it_stands, {}, None, 1.0, 1)
    search = _Search(tokens)
    start = search.test(key)
    best = start if as_it_stands.found else search.nearest_match(key)
    best = search.improve(best) if best else start
    if best is start:
        adjusted = as_it_stands.result["adjusted_p_value"]
        return Diagnosis(as_it_stands, {}, None, adjusted, search.tried)
    edit = _secret_edit(key, best.key)
    return Diagnosis(as_it_stands, _changes(key, best), edit, search.adjusted(best), search.tried)


class _Search:
    def __init__(self, tokens: Ints) -> None:
        self._tokens = tokens
        self.tried = 0

    def test(self, key: EngineKey) -> _Trial:
        self.tried += 1
        keyring = Keyring({"trial": {"dialect": key.dialect, **key.given_fields()}})
        return _Trial(key, analyze_tokens(self._tokens, keyring=keyring)[0])

    def adjusted(self, trial: _Trial) -> float:
        """Each round of the search has an equal share of alpha, and pays for all before it."""
        return min(1.0, trial.bundle.result["adjusted_p_value"] * self.tried * MOST_CHANGES)

    def nearest_match(self, key: EngineKey) -> _Trial | None:
        for changes in range(1, MOST_CHANGES + 1):
            best = self._best(key, changes)
            if best and self.adjusted(best) <= DEFAULT_ALPHA:
                return best
        return None

    def improve(self, trial: _Trial) -> _Trial:
        """A wrong ratio, vocabulary or GPU can keep part of the evidence."""
        while rival := self._best(trial.key, 1):
            if not rival.bundle.found or trial.log10_p - rival.log10_p < math.log10(
                _CLEARLY_BETTER
            ):
                break
            trial = rival
        return trial

    def _best(self, key: EngineKey, changes: int) -> _Trial | None:
        """Of equals, the first: a change of field goes before a change of dialect."""
        keys = list(nearby_keys(key, changes))
        best = None
        for done, nearby in enumerate(keys):
            progress.report("Trying nearby settings", done, len(keys))
            trial = self.test(nearby)
            if best is None or trial.log10_p < best.log10_p:
                best = trial
        return best


def _changes(key: EngineKey, best: _Trial) -> dict[str, Any]:
    old = {"dialect": key.dialect, **key.given_fields()}
    new = {"dialect": best.key.dialect, **best.key.given_fields()}
    if gpu := best.bundle.result.get("gpu"):
        new["gpu"] = gpu
    names = [name for name in new | old if name not in SECRET_FIELDS]
    return {name: new.get(name) for name in names if old.get(name) != new.get(name)}


def _secret_edit(key: EngineKey, suggested: EngineKey) -> str | None:
    old, new = key.secret_field(), suggested.secret_field()
    edits = [f"rename {old} to {new}"] if old != new else []
    is_text = isinstance(getattr(suggested, new), str)
    if is_text != isinstance(getattr(key, old), str):
        edits.append(f"convert {new} to {'hexadecimal, in quotes' if is_text else 'decimal'}")
    return ", and ".join(edits) or None
