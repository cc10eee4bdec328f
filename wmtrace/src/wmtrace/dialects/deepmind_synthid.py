"""DeepMind's synthid-text since June 2025: no table. Earlier releases are transformers-synthid."""

import hashlib
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from wmtrace.core.arrays import Ints, Unsigned
from wmtrace.dialects.families.devices import AnyDeviceKey
from wmtrace.dialects.families.synthid import SynthIdKey


class DeepMindSynthId(SynthIdKey, AnyDeviceKey):
    dialect: ClassVar[str] = "deepmind-synthid"

    @cached_property
    def first_hash(self) -> int:
        digest = hashlib.sha256(np.array(self.keys, dtype="<i8").tobytes()).digest()
        return int.from_bytes(digest, "big") % (2**63 - 1)

    def g_values(self, seeds: Unsigned, tokens: Ints) -> NDArray[np.uint8]:
        from wmtrace.prng.synthid_hash import hashed_bits

        return hashed_bits(seeds.view(np.int64), tokens, self.layer_keys)
