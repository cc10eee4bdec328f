"""From sources to a projection, and from a projection to bytes."""

from collections.abc import Mapping
from importlib.metadata import version
from types import MappingProxyType
from typing import Any

import numpy as np

from ehp_sn.core.digests import digest
from ehp_sn.errors import require
from ehp_sn.figures.selection import ResolvedFigureSelection
from ehp_sn.figures.spec import (
    FigureProjection,
    FigureRequest,
    FigureSource,
    FigureSpec,
    RenderContext,
    RenderedFigure,
    Sources,
)


def frozen(value: Any) -> Any:
    """A deep copy that cannot be changed. Anything but plain data is refused."""
    if isinstance(value, np.ndarray):
        copy = value.copy()
        copy.flags.writeable = False
        return copy
    if isinstance(value, Mapping):
        return MappingProxyType({key: frozen(item) for key, item in value.items()})
    if isinstance(value, (list, tuple)):
        return tuple(map(frozen, value))
    plain = value is None or isinstance(value, str | int | float | np.generic)
    require(plain, f"Figure data must be arrays and plain values, not {type(value).__name__}.")
    return value


def prepare_figure(
    spec: FigureSpec, sources: Sources | FigureSource, request: FigureRequest | None = None
) -> FigureProjection:
    """Check the sources, resolve the selection, and copy out what the figure shows."""
    request = request or FigureRequest()
    bound = spec.contract.bind(sources)
    unknown = ", ".join(request.parameters.keys() - spec.parameters.keys())
    require(not unknown, f"{spec.ref} has no parameter {unknown}.", "unknown_field")
    parameters = {**spec.parameters, **request.parameters}
    selection = ResolvedFigureSelection()
    if spec.candidates:
        selection = (request.selection or spec.selection).resolve(*spec.candidates(bound))
    fingerprints = {role: source.fingerprint for role, source in bound.items()}
    identity = digest([spec.ref, spec.preparation_version, fingerprints, selection.ids, parameters])
    data = frozen(spec.prepare(bound, selection.ids, parameters))
    return FigureProjection(spec, frozen(fingerprints), selection, data, identity)


def render_figure_projection(
    projection: FigureProjection, context: RenderContext | None = None
) -> RenderedFigure:
    """Draw a projection at the size and in the format of `context`."""
    from ehp_sn.figures.drawing import draw

    spec = projection.spec
    context = context or RenderContext()
    composition = spec.compose(projection.data)
    backend = f"matplotlib {version('matplotlib')}"
    identity = digest([projection.identity, spec.visual_version, context.model_dump(), backend])
    content = draw(composition, context)
    return RenderedFigure(
        spec.ref, composition.caption, context.format, content, projection.identity, identity
    )


def render_figure(
    spec: FigureSpec,
    sources: Sources | FigureSource,
    request: FigureRequest | None = None,
    context: RenderContext | None = None,
) -> RenderedFigure:
    """`prepare_figure`, then `render_figure_projection`. `draw` finds the spec by its name."""
    return render_figure_projection(prepare_figure(spec, sources, request), context)
