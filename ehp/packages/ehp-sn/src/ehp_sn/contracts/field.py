"""categorical-field/v1: one symbol at every position. A field knows no topology."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from ehp_sn.contracts.domain import Domain
from ehp_sn.core.arrays import Array
from ehp_sn.errors import require


@dataclass(frozen=True)
class Vocabulary:
    """Two vocabularies match by identity; an equal size is not enough."""

    identity: str
    cardinality: int

    def __post_init__(self) -> None:
        require(self.identity, "A vocabulary needs an identity.")
        require(self.cardinality >= 1, "A vocabulary needs at least one symbol.")


@dataclass(frozen=True, eq=False)
class CategoricalField:
    contract: ClassVar[str] = "categorical-field/v1"
    domain: Domain
    vocabulary: Vocabulary
    observation_id: Array

    def __post_init__(self) -> None:
        symbols = self.observation_id
        size = self.domain.size
        limit = self.vocabulary.cardinality
        message = f"observation_id must be {size} integers, not {symbols.shape} of {symbols.dtype}."
        require(symbols.shape == (size,) and symbols.dtype.kind in "iu", message)
        inside = symbols.min() >= 0 and symbols.max() < limit
        require(inside, f"Observation IDs must be at least 0 and below {limit}.")

    @classmethod
    def from_record(cls, record: Mapping[str, Array], attributes: Mapping[str, Any]) -> Self:
        domain = Domain(attributes["height"], attributes["width"])
        vocabulary = Vocabulary(attributes["vocabulary"], attributes["symbols"])
        return cls(domain, vocabulary, record["observation_id"].ravel())
