"""ambient-domain/v1: positions, and nothing about what is at them."""

from dataclasses import dataclass
from typing import ClassVar

from ehp_sn.errors import require


@dataclass(frozen=True)
class Domain:
    """A rectangle whose position IDs run row by row. Equal areas do not make equal domains."""

    contract: ClassVar[str] = "ambient-domain/v1"
    height: int
    width: int

    def __post_init__(self) -> None:
        whole = type(self.height) is int and type(self.width) is int
        require(whole and min(self.shape) >= 1, f"{self} needs whole sides of at least 1.")

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def size(self) -> int:
        return self.height * self.width

    def position(self, row: int, column: int) -> int:
        inside = 0 <= row < self.height and 0 <= column < self.width
        require(inside, f"Row {row}, column {column} is outside {self}.")
        return row * self.width + column

    def coordinates(self, position: int) -> tuple[int, int]:
        require(0 <= position < self.size, f"Position {position} is outside {self}.")
        return divmod(position, self.width)

    def require_same(self, other: "Domain") -> None:
        message = f"Cannot combine {self} with {other}. Build both at one height and width."
        require(self == other, message, "incompatible_input")
