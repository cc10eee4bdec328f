"""A source for figures that is not a committed artifact."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ehp_sn.core.arrays import Array
from ehp_sn.core.digests import array_digest, digest
from ehp_sn.errors import require
from ehp_sn.figures.pipeline import frozen


@dataclass(frozen=True)
class FigureSnapshot:
    """Read-only copies of arrays. It holds no model, optimiser, sampler or generator."""

    kind: str
    definition: str
    fingerprint: str
    attributes: Mapping[str, Any]
    arrays: Mapping[str, Array]

    @classmethod
    def of(
        cls,
        definition: str,
        attributes: Mapping[str, Any],
        arrays: Mapping[str, Array],
        kind: str = "run",
    ) -> Self:
        plain = all(isinstance(array, np.ndarray) for array in arrays.values())
        require(plain, "A snapshot takes NumPy arrays. Detach and convert tensors first.")
        held = frozen(attributes)
        content = [definition, attributes, {name: array_digest(a) for name, a in arrays.items()}]
        return cls(kind, definition, digest(content), held, frozen(arrays))

    @property
    def array_names(self) -> list[str]:
        return list(self.arrays)

    def array(self, name: str) -> Array:
        return self.arrays[name]
