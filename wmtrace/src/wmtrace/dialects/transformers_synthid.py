"""transformers' `SynthIDTextWatermarkingConfig`: g-values come from a table of coin flips."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from wmtrace.core.arrays import Bools, Ints, Unsigned
from wmtrace.core.errors import UntestableError
from wmtrace.dialects.base import Integer, Seed
from wmtrace.dialects.families.devices import TorchKey
from wmtrace.dialects.families.synthid import SynthIdKey

_DEFAULT_TABLE_SIZE = 2**16


class TransformersSynthId(SynthIdKey, TorchKey):
    dialect: ClassVar[str] = "transformers-synthid"

    sampling_table_seed: Seed = 0
    sampling_table_size: Annotated[Integer, Field(ge=2, le=2**24)] = _DEFAULT_TABLE_SIZE
    debug_mode: bool = False

    @property
    def first_hash(self) -> int:
        return 1

    @property
    def largest_draw(self) -> int:
        return self.sampling_table_size

    @property
    def rate(self) -> float:
        ones = int(np.count_nonzero(self._table))
        if ones in (0, len(self._table)):
            raise UntestableError("the key's table is constant. Raise sampling_table_size.")
        return ones / len(self._table)

    @property
    def layers_are_independent(self) -> bool:
        # Layers read one table at fixed offsets, so a small table's chance patterns link them.
        size = self.sampling_table_size
        offsets = {key % size for key in self.keys}
        return size >= _DEFAULT_TABLE_SIZE and len(offsets) == len(self.keys)

    def g_values(self, seeds: Unsigned, tokens: Ints) -> NDArray[np.uint8]:
        from wmtrace.prng.synthid_hash import table_bits

        return table_bits(seeds.view(np.int64), tokens, self.layer_keys, self._table)

    def g_values_of_every_hash(self) -> Iterator[NDArray[np.uint8]]:
        """Layer by layer, for a table of 2**n entries, which sees only a hash's low n bits."""
        from wmtrace.prng.synthid_hash import MULTIPLIER

        doubled = np.tile(self._table.view(np.uint8), 2)
        for key in self.keys:
            yield doubled[key * MULTIPLIER % len(self._table) :][: len(self._table)]

    @cached_property
    def _table(self) -> Bools:
        return self.generator.coin_flips(self.sampling_table_seed, self.sampling_table_size)
