"""The values that pass through the figure pipeline."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from pydantic import Field

from ehp_sn.core.arrays import Array
from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Definition
from ehp_sn.errors import require
from ehp_sn.figures.composition import FigureComposition
from ehp_sn.figures.selection import FigureSelection, ResolvedFigureSelection

FigureData = Mapping[str, Any]


@runtime_checkable
class FigureSource(Protocol):
    """An artifact, or a snapshot of one in the making."""

    @property
    def kind(self) -> str: ...
    @property
    def definition(self) -> str: ...
    @property
    def fingerprint(self) -> str: ...
    @property
    def attributes(self) -> Mapping[str, Any]: ...
    @property
    def array_names(self) -> Sequence[str]: ...
    def array(self, name: str) -> Array: ...


Sources = Mapping[str, FigureSource]


@dataclass(frozen=True)
class SourceRole:
    """What a source must be and hold. A `definition` with no version means any version, and none
    means any definition."""

    kind: str
    definition: str | None = None
    arrays: tuple[str, ...] = ()

    def objection(self, source: object) -> str | None:
        if not isinstance(source, FigureSource):
            return f"an artifact, not a {type(source).__name__}"
        names = (None, source.definition, source.definition.rpartition("/")[0])
        if source.kind != self.kind or self.definition not in names:
            wanted = f"{self.kind} of {self.definition or 'any definition'}"
            return f"the {wanted}, not the {source.kind} of {source.definition}"
        missing = [name for name in self.arrays if name not in source.array_names]
        return f"the stored arrays {', '.join(missing)}" if missing else None


@dataclass(frozen=True)
class FigureInputContract:
    roles: Mapping[str, SourceRole]

    def fits(self, source: FigureSource) -> bool:
        """Whether `source` alone is enough."""
        return [role.objection(source) for role in self.roles.values()] == [None]

    def bind(self, sources: Sources | FigureSource) -> Sources:
        names = ", ".join(self.roles)
        if not isinstance(sources, Mapping):
            message = f"This figure has several sources. Name them: {names}."
            require(len(self.roles) == 1, message, "incompatible_input")
            sources = dict.fromkeys(self.roles, sources)
        message = f"This figure needs exactly the sources {names}."
        require(sources.keys() == self.roles.keys(), message, "incompatible_input")
        for name, role in self.roles.items():
            objection = role.objection(sources[name])
            require(
                not objection, f"As {name}, this figure needs {objection}.", "incompatible_input"
            )
        return sources


@dataclass(frozen=True)
class FigureSpec(Definition):
    """`prepare` copies out what is shown, and `compose` arranges it. Neither computes science.

    `candidates` gives the IDs and scores that `selection` chooses from.
    """

    kind = "figure"
    contract: FigureInputContract
    prepare: Callable[[Sources, tuple[int, ...], Mapping[str, Any]], FigureData]
    compose: Callable[[FigureData], FigureComposition]
    candidates: Callable[[Sources], tuple[Array, Array]] | None = None
    selection: FigureSelection = field(default_factory=FigureSelection)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    preparation_version: int = 1
    visual_version: int = 1


@dataclass(frozen=True)
class FigureRequest:
    """Scientific choices for one occurrence of a figure. Presentation is in `RenderContext`."""

    selection: FigureSelection | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class FigureProjection:
    spec: FigureSpec
    sources: Mapping[str, str]
    selection: ResolvedFigureSelection
    data: FigureData
    identity: str


class RenderContext(Settings):
    """The default width is two journal columns; 3.4 inches is one."""

    format: Literal["svg", "pdf", "png"] = "svg"
    width_inches: float = Field(7.0, ge=1, le=40)
    dpi: int = Field(200, ge=10, le=1200)
    font_points: float = Field(8.0, ge=2, le=40)


@dataclass(frozen=True)
class RenderedFigure:
    ref: str
    caption: str
    format: str
    content: bytes = field(repr=False)
    projection_identity: str
    identity: str

    def _repr_svg_(self) -> str | None:
        return self.content.decode() if self.format == "svg" else None

    def _repr_png_(self) -> bytes | None:
        return self.content if self.format == "png" else None


def array_figure(
    ref: str,
    description: str,
    role: SourceRole,
    compose: Callable[[FigureData], FigureComposition],
    selection: FigureSelection | None = None,
) -> FigureSpec:
    """A figure of one source's stored arrays, which `compose` gets by full and by last name.

    It also gets the source's `summary` and the selected `ids`. The candidates are the first
    array's rows (only the traced ones, if traces are used), and its values are their scores.
    """

    def prepare(
        sources: Sources, ids: tuple[int, ...], parameters: Mapping[str, Any]
    ) -> FigureData:
        source = sources["source"]
        arrays = {name: source.array(name) for name in role.arrays}
        short = {name.rpartition("/")[2]: array for name, array in arrays.items()}
        return arrays | short | {"summary": source.attributes.get("summary"), "ids": ids}

    def candidates(sources: Sources) -> tuple[Array, Array]:
        source = sources["source"]
        traced = [len(source.array(name)) for name in role.arrays if name.startswith("traces/")]
        first = source.array(role.arrays[0])[: min(traced, default=None)]
        return np.arange(len(first)), first if first.ndim == 1 else np.zeros(len(first))

    contract = FigureInputContract({"source": role})
    choose = candidates if selection else None
    return FigureSpec(
        ref, description, contract, prepare, compose, choose, selection or FigureSelection()
    )
