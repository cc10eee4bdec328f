"""Where a rendered figure goes. A sink never changes what the figure is."""

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ehp_sn.core.files import write_atomically
from ehp_sn.core.references import parse_reference
from ehp_sn.errors import require
from ehp_sn.figures.spec import RenderedFigure
from ehp_sn.store.artifact import require_outside_artifacts
from ehp_sn.store.commit import Stage


class FigureSink(Protocol):
    def deliver(self, figure: RenderedFigure) -> None: ...


def _file_name(figure: RenderedFigure) -> str:
    return f"{parse_reference(figure.ref).name}.{figure.format}"


def export_file(path: Path, content: bytes) -> None:
    """Write a user's file, anywhere but inside a committed artifact."""
    require_outside_artifacts(path)
    write_atomically(path, content)


@dataclass
class EphemeralSink:
    """Keeps figures in memory, as for a notebook."""

    figures: list[RenderedFigure] = field(default_factory=list)

    def deliver(self, figure: RenderedFigure) -> None:
        self.figures.append(figure)


@dataclass(frozen=True)
class ExportSink:
    path: Path

    def deliver(self, figure: RenderedFigure) -> None:
        export_file(self.path, figure.content)


@dataclass(frozen=True)
class TelemetrySink:
    """Keeps only the latest picture of each figure."""

    folder: Path

    def deliver(self, figure: RenderedFigure) -> None:
        export_file(self.folder / _file_name(figure), figure.content)


@dataclass(frozen=True)
class StagedArtifactSink:
    """Adds a figure to an artifact before its commit, without affecting its fingerprint."""

    stage: Stage

    def deliver(self, figure: RenderedFigure) -> None:
        self.stage.path(f"figures/{_file_name(figure)}", semantic=False).write_bytes(figure.content)


@dataclass
class ReportSink:
    """Collects figures as data URIs, so that a report is one file."""

    entries: list[tuple[RenderedFigure, str]] = field(default_factory=list)

    def deliver(self, figure: RenderedFigure) -> None:
        require(figure.format != "pdf", "A report takes SVG or PNG figures.")
        media = "svg+xml" if figure.format == "svg" else "png"
        encoded = base64.b64encode(figure.content).decode()
        self.entries.append((figure, f"data:image/{media};base64,{encoded}"))
