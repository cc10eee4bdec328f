"""vLLM's Gumbel watermark: uniforms from Philox, the same on every device."""

import os
from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from wmtrace.core.arrays import MASK32, Bools, Floats, Ints, Unsigned
from wmtrace.core.errors import InputError, KeyringError
from wmtrace.dialects.base import Integer, Width
from wmtrace.dialects.families.engine_rules import EngineRule, gamma_p_below
from wmtrace.dialects.families.gumbel import GumbelKey
from wmtrace.inputs.reading import read_text
from wmtrace.stats.nulls import Exponentials
from wmtrace.stats.repeats import fingerprint_rows


class VllmKey(GumbelKey):
    key: Annotated[Integer, Field(ge=0, lt=2**64)]
    context_width: Width = 4
    # Accepted so that the engine's configuration can be pasted whole. They have no effect.
    prf: Literal["philox"] = "philox"
    deduplicate_contexts: Literal["none", "single_turn", "all"] = "single_turn"
    deduplicate_contexts_max_history: int | None = 8192
    allow_target_only_watermarking: bool = False
    enforce: bool = False

    @classmethod
    def spell_out(cls, fields: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        fields = super().spell_out(fields, folder)
        if (key_file := fields.pop("key_file", None)) is not None:
            if fields.get("key") is not None:
                raise KeyringError("fields 'key' and 'key_file' are both set. Keep one.")
            fields["key"] = _read_key(folder / os.path.expanduser(str(key_file)))
        return fields

    @classmethod
    def fresh_secret(cls, random: Random) -> dict[str, Any]:
        return {"key": random.getrandbits(63)}

    @property
    def published(self) -> bool:
        return self.key == 42

    @property
    def context_length(self) -> int:
        return self.context_width

    @property
    def engine_rule(self) -> EngineRule:
        return gamma_p_below(0.01, self.null.variance)

    def windows(self, tokens: Ints) -> Ints:
        padding = np.full(self.context_width, MASK32, dtype=np.int64)
        return super().windows(np.concatenate([padding, tokens]))

    def seeds(self, windows: Ints) -> Unsigned:
        return fingerprint_rows(windows[:, :-1])

    def counted_by_engine(self, tokens: Ints, windows: Ints, seeds: Unsigned) -> Bools:
        from wmtrace.stats.previous import previous_equal

        return previous_equal(seeds) < 0


class VllmGumbel(VllmKey):
    dialect: ClassVar[str] = "vllm-gumbel"
    ignored_fields: ClassVar[frozenset[str]] = frozenset(("alpha",))

    algorithm: Literal["gumbel"] = "gumbel"

    @property
    def null(self) -> Exponentials:
        return Exponentials()

    def scores(self, windows: Ints, seeds: Unsigned) -> Floats:
        return gumbel_scores(self.key, windows)


def _read_key(path: Path) -> str:
    try:
        digits = read_text(path, max_bytes=2**20).strip()
    except InputError as error:
        raise KeyringError(f"field 'key_file' cannot be read: {error}") from None
    if not digits.isdecimal():
        raise KeyringError("field 'key_file' must name a file that holds one decimal integer.")
    return digits


def gumbel_scores(key: int, windows: Ints) -> Floats:
    from wmtrace.prng.vllm_uniforms import vllm_uniforms

    width = windows.shape[1] - 1
    context = np.empty((width + -width % 4, len(windows)), dtype=np.uint64)
    context[:width] = windows.T[:-1]
    for row in range(width, len(context)):
        context[row] = MASK32 - row % 4
    uniforms = vllm_uniforms(np.uint64(key), context, width, windows[:, -1].astype(np.uint64))
    return -np.log1p(-uniforms.astype(np.float64))
