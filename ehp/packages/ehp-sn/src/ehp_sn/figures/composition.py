"""What a figure shows: panels of marks. A mark's `colour` indexes a colour-blind-safe palette."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from ehp_sn.errors import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, then black, grey and white.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7",
    "#56B4E9", "#000000", "#8C8C8C", "#FFFFFF",
)  # fmt: skip
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, GREY, WHITE = range(9)


@dataclass(frozen=True)
class Image:
    """A raster, row 0 at the top. NaN is left blank. `colour_bar` labels its scale."""

    values: ArrayLike
    colour_bar: str = ""
    scale: Literal["sequential", "diverging", "mask"] = "sequential"
    limits: tuple[float, float] = (0, 1)
    centred: bool = False


@dataclass(frozen=True)
class Line:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: int = BLUE
    style: Literal["-", "--", ":", "-."] = "-"
    marker: str = ""


@dataclass(frozen=True)
class Points:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    colour: int = BLUE
    marker: str = "o"
    size: ArrayLike = 12


@dataclass(frozen=True)
class Bars:
    x: ArrayLike
    height: ArrayLike
    width: float
    label: str = ""
    colour: int = BLUE


@dataclass(frozen=True)
class Rule:
    """A horizontal reference line."""

    y: float
    label: str = ""
    colour: int = BLACK
    style: Literal["--", ":", "-."] = "--"


@dataclass(frozen=True)
class Labels:
    x: ArrayLike
    y: ArrayLike
    texts: Sequence[str]
    colour: int = BLACK


@dataclass(frozen=True)
class Arrows:
    """`starts` and `ends` are [arrows, 2]."""

    starts: ArrayLike
    ends: ArrayLike
    colour: int = GREY


# For anything else, such as error bars, contours or a log scale: a function that draws on the Axes.
Painter = Callable[["Axes"], object]
Mark = Image | Line | Points | Bars | Rule | Labels | Arrows | Painter


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    marks: Sequence[Mark]
    y_limits: tuple[float, float] | None = None
    x_names: Sequence[str] = ()
    legend: Literal["inside", "below"] = "inside"
    frame: bool = True


@dataclass(frozen=True)
class FigureComposition:
    """`layout` has one string for each row: "aab" gives panel a two columns and panel b one.

    `aspect` is height over width. For one journal column or a phone the panels are restacked,
    unless `narrow` gives another composition for that.
    """

    layout: Sequence[str]
    panels: dict[str, Panel]
    caption: str
    aspect: float = 0.4
    row_heights: Sequence[float] | None = None
    narrow: "FigureComposition | None" = None

    def __post_init__(self) -> None:
        placed = set("".join(self.layout)) - {"."}
        require(placed == self.panels.keys(), "The layout must place every panel, and no other.")
        require(len(set(map(len, self.layout))) == 1, "Layout rows must have one length.")
