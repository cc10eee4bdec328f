"""Imported mazes: their walls alone, or also their own starts, goals, solutions and splits."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ehp_research.sampling import ALL, OWN_SPLITS
from ehp_research.substrates.maze_files import GOAL, PATH, START, WALL, MazeRow, read_mazes
from ehp_sn.contracts import Domain, RasterTopology
from ehp_sn.core.arrays import Array
from ehp_sn.definitions import Build
from ehp_sn.errors import require
from ehp_sn.store.records import Chunk, chunked

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def _require_some(found: object, source: Path) -> None:
    message = f"{source} holds no usable maze. Give a .jsonl, .jsonl.gz or .csv file, or a folder."
    require(found, message, "input_missing")


def _is_connected(raster: Array) -> bool:
    return RasterTopology(Domain(*raster.shape), raster.ravel()).connected


def import_mazes(source: Path, field: str, limits: dict[str, int], connected_only: bool) -> Build:
    """Identical rasters are merged. The lineage maps every source row to its topology."""
    topologies: dict[tuple[tuple[int, ...], bytes], int] = {}
    lineage: list[dict[str, Any]] = []
    splits: dict[int, set[str]] = defaultdict(set)
    for row in itertools.islice(read_mazes(source, field, False), limits.get("rows") or None):
        raster = row.maze != WALL
        key = (raster.shape, np.packbits(raster).tobytes())
        index = None
        if key not in topologies and 0 < limits.get("topologies", 0) <= len(topologies):
            break
        if not connected_only or _is_connected(raster):
            index = topologies.setdefault(key, len(topologies))
            splits[index].add(row.split)
        lineage.append({"split": row.split, "line": row.line, "topology": index})
    _require_some(topologies, source)
    keys = list(topologies)
    extents = np.array([shape for shape, _ in keys], np.int16)
    height, width = extents.max(0).tolist()

    def chunks() -> Iterator[Chunk]:
        for indices in chunked(len(keys)):
            passable = np.zeros((len(indices), height, width), bool)
            for canvas, index in zip(passable, indices.tolist(), strict=True):
                (rows, columns), bits = keys[index]
                cells = np.unpackbits(np.frombuffer(bits, np.uint8), count=rows * columns)
                canvas[:rows, :columns] = cells.reshape(rows, columns)
            yield Chunk(ALL, {"passable": passable, "extent": extents[indices]})

    shared = [index for index, names in splits.items() if len(names) > 1]
    attributes = {"height": height, "width": width, "shared_across_source_splits": len(shared)}
    return Build(attributes, chunks(), len(keys), {"lineage": {"rows": lineage, "shared": shared}})


def _split_index(row: MazeRow) -> int:
    """-1 for a single file that names no split, in its rows or in its own name."""
    unnamed = row.split == "source"
    words = re.findall("[a-z]+", (row.path.name if unnamed else row.split).lower())
    found = {_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS}
    message = f"{row.path}, line {row.line}: its split must be one of {', '.join(OWN_SPLITS)}."
    require(len(found) == 1 or unnamed, f"{message} Rename it.", "parse_error")
    return OWN_SPLITS.index(found.pop()) if len(found) == 1 else -1


def _marked(row: MazeRow) -> Array:
    """The maze with its start, its goal and any route."""
    where = f"{row.path}, line {row.line}"
    ends = [int((row.maze == token).sum()) for token in (START, GOAL)]
    message = f"{where}: keep_cases needs one start and one goal, not {ends[0]} and {ends[1]}."
    require(ends == [1, 1], f"{message} Mark them S and G.", "parse_error")
    if row.solution is None:
        return row.maze
    message = f"{where}: its solution has other walls than its maze. Correct or remove it."
    require(np.array_equal(row.solution == WALL, row.maze == WALL), message, "parse_error")
    return np.where(
        np.isin(row.maze, (START, GOAL)), row.maze, row.solution * (row.solution == PATH)
    )


def import_cases(source: Path, field: str, limit: int, connected_only: bool) -> Build:
    """One record for each source row. Its lineage gives each record's split and line."""
    rows = read_mazes(source, field, True)
    usable = (row for row in rows if not connected_only or _is_connected(row.maze != WALL))
    kept = list(itertools.islice(usable, limit or None))
    _require_some(kept, source)
    extents = np.array([row.maze.shape for row in kept], np.int16)
    height, width = extents.max(0).tolist()

    def chunks() -> Iterator[Chunk]:
        for indices in chunked(len(kept)):
            own = [kept[index] for index in indices]
            passable = np.zeros((len(own), height, width), bool)
            marks = np.zeros(passable.shape, np.uint8)
            for index, row in enumerate(own):
                cells = (index, *map(slice, row.maze.shape))
                passable[cells] = row.maze != WALL
                marks[cells] = _marked(row)
            arrays = {
                "passable": passable,
                "extent": extents[indices],
                "start": marks == START,
                "goal": marks == GOAL,
                "route": marks == PATH,
                "source_split": np.array([_split_index(row) for row in own], np.int8),
            }
            yield Chunk(ALL, arrays)

    lineage = [
        {"split": row.split, "line": row.line, "topology": index} for index, row in enumerate(kept)
    ]
    attributes = {"height": height, "width": width, "posed": True}
    return Build(attributes, chunks(), len(kept), {"lineage": {"rows": lineage}})
