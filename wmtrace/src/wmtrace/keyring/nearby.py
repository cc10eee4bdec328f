"""The keys that differ from one key in the settings that users most often get wrong."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations, product
from typing import Any

from wmtrace.core.errors import KeyringError
from wmtrace.dialects import DIALECTS, key_class
from wmtrace.dialects.base import EngineKey
from wmtrace.dialects.families.devices import TorchKey
from wmtrace.dialects.families.vocabulary import VocabularyKey
from wmtrace.dialects.lm_watermarking import LmWatermarking, LmWatermarkingSelfhash
from wmtrace.dialects.markllm_entropy import MarkLlmSweet
from wmtrace.dialects.markllm_synthid import MarkLlmSynthId
from wmtrace.dialects.sglang_gumbel import SglangGumbel
from wmtrace.dialects.sglang_synthid import SglangSynthId
from wmtrace.keyring.loading import Keyring
from wmtrace.tokens.model_files import model_facts

Change = Mapping[str, Any]
"""New values of fields. None removes one."""

_SHARES = 0.25, 0.5, 0.1, 0.75
_WIDTHS = 1, 2, 3, 4, 5, 6, 8
_ALTERNATIVES: dict[str, tuple[Any, ...]] = {
    "seeding_scheme": ("lefthash", "selfhash", "simple_1", "minhash", "skipgram"),
    "select_green_tokens": (True, False),
    "f_scheme": ("time", "additive", "skip", "min"),
    "window_scheme": ("left", "self"),
    "gamma": _SHARES,
    "greenlist_ratio": _SHARES,
    "context_width": _WIDTHS,
    "prefix_length": _WIDTHS,
    "ngram": _WIDTHS,
    "ngram_len": _WIDTHS[1:],
}
# Models pad their vocabulary to a multiple of one of these.
_PADDINGS = 8, 64, 128
# Each scores as another dialect does, so trying it too would only take time.
_RENAMINGS = LmWatermarkingSelfhash, MarkLlmSweet, MarkLlmSynthId, SglangSynthId
_SHARED_FIELDS = {"tokenizer", "vocab_size", "device", "gpu", "ngram_len"}


def nearby_keys(key: EngineKey, changes: int) -> Iterator[EngineKey]:
    """The keys with this many settings changed. Another dialect, on its defaults, is one."""
    yield from _vary(key, changes)
    for sibling in _siblings(key):
        yield from _vary(sibling, changes - 1)


def _vary(key: EngineKey, changes: int) -> Iterator[EngineKey]:
    for settings in combinations(_alternatives(key), changes):
        for chosen in product(*settings):
            merged = {name: value for change in chosen for name, value in change.items()}
            yield from _built(key.dialect, key.given_fields() | merged)


def _alternatives(key: EngineKey) -> list[list[Change]]:
    """For each setting, its other values."""
    settings: list[list[Change]] = []
    if isinstance(key, TorchKey):
        # With no gpu, every known one is tried.
        devices = [name for name in ("cpu", "cuda") if name != key.device or key.gpu]
        settings.append([{"device": name, "gpu": None} for name in devices])
    if isinstance(key, VocabularyKey):
        settings.append([{"vocab_size": size} for size in _other_sizes(key)])
    for name, values in _ALTERNATIVES.items():
        if name in type(key).model_fields:
            settings.append([{name: value} for value in values if value != getattr(key, name)])
    return settings


def _other_sizes(key: VocabularyKey) -> list[int]:
    tokens = len(key.text_tokenizer())
    sizes = [tokens, model_facts(key.tokenizer).vocab_size or tokens]
    sizes += [tokens + -tokens % multiple for multiple in _PADDINGS]
    return [size for size in dict.fromkeys(sizes) if size != key.vocabulary]


def _siblings(key: EngineKey) -> Iterator[EngineKey]:
    """Every other dialect that can take this key's secret."""
    secret = getattr(key, key.secret_field())
    if isinstance(key, SglangGumbel):
        secret = int(key.key, 16)
    for dialect in DIALECTS:
        kind = key_class(dialect)
        if not issubclass(kind, EngineKey) or kind in _RENAMINGS or isinstance(key, kind):
            continue
        fields = {
            name: getattr(key, name, None) for name in _SHARED_FIELDS & kind.model_fields.keys()
        }
        secret_field = kind.secret_field()
        fields[secret_field] = secret
        if issubclass(kind, TorchKey):
            fields["device"] = fields["device"] or "cpu"
        if kind is SglangGumbel and isinstance(secret, int):
            fields[secret_field] = f"{secret:x}"
        schemes = ("simple_1", "selfhash") if kind is LmWatermarking else (None,)
        for scheme in schemes:
            yield from _built(dialect, fields | {"seeding_scheme": scheme})


def _built(dialect: str, fields: Mapping[str, Any]) -> Iterator[EngineKey]:
    """The key, if the dialect allows these fields."""
    table = {name: value for name, value in fields.items() if value is not None}
    with suppress(KeyringError):
        yield Keyring({"nearby": {"dialect": dialect, **table}}).select("nearby")
