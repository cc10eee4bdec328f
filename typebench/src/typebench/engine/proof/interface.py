"""An edit whose effect shows in two files: the edited one, and one that imports it."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from typebench.adapters.base import Position
from typebench.engine.proof.planting import (
    MARK,
    Place,
    Plant,
    importers,
    most_imported,
    plant_edit,
    plant_on_top,
)

_FUNCTION = "typebench_shared"
_USE = "_typebench_use: int = "


@dataclass(frozen=True)
class Importer:
    """Its source is the same in every revision. Only the error that it causes changes."""

    source: bytes
    plant: Plant
    use: Position


@dataclass(frozen=True)
class InterfaceEdit:
    path: str
    source: bytes
    plant: Plant
    definition_line: int
    importer: Importer | None

    @property
    def files(self) -> dict[str, bytes]:
        files = {self.path: self.source}
        if self.importer:
            files[self.importer.plant.path] = self.importer.source
        return files


def choose_files(files: dict[str, bytes]) -> tuple[str, str | None]:
    """The most imported file, and the middle one by size of those that import it.

    Where none does, any other file is made to. A lone file has no importer, and nor has a
    script whose name no import can spell.
    """
    edited = most_imported(files)
    if not PurePosixPath(edited).stem.isidentifier():
        return edited, None
    for paths in (importers(files)[edited], files):
        others = [path for path in paths if path != edited and path.endswith(".py")]
        if others:
            others.sort(key=lambda path: (len(files[path]), path))
            return edited, others[len(others) // 2]
    return edited, None


def plant_interface(
    files: dict[str, bytes],
    edited: str,
    importer: str | None,
    revision: int,
    *,
    annotated: bool = False,
) -> InterfaceEdit:
    """Each revision gives a function a new return type and moves it, so no stale answer passes."""
    mark = f"{MARK}{revision}Shared"
    # An empty line would cancel the one byte by which each edit grows.
    padding: list[tuple[str, Place | None]] = [("# moved", None)] * (revision % 2)
    block = [
        (f"class {mark}: ...", None),
        *padding,
        (f"def {_FUNCTION}() -> {mark}: raise NotImplementedError", Place.MODULE),
    ]
    shared, (definition,) = plant_on_top(edited, files[edited], block, mark)
    source, plant = plant_edit(edited, shared, revision, annotated=annotated)
    # The second block goes above the first.
    definition_line = definition.line + source.count(b"\n") - shared.count(b"\n")
    if importer is None:
        return InterfaceEdit(edited, source, plant, definition_line, None)

    module = edited.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")
    block = [(f"from {module} import {_FUNCTION}", None), (f"{_USE}{_FUNCTION}()", Place.MODULE)]
    importing, (broken,) = plant_on_top(importer, files[importer], block, mark)
    use = Position(importer, broken.line, column=len(_USE) + 2)
    return InterfaceEdit(edited, source, plant, definition_line, Importer(importing, broken, use))
