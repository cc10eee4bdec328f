"""Reading mazes from JSON Lines. Start, goal and solution marks are dropped; walls are kept."""

import gzip
import itertools
import json
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ehp_research.sampling import ALL
from ehp_sn.contracts import Domain, RasterTopology
from ehp_sn.core.arrays import Array
from ehp_sn.definitions import Build
from ehp_sn.errors import EhpError, require
from ehp_sn.store.records import Chunk, chunked

MAX_SIDE = 128
MAX_LINE_CHARACTERS = 1 << 20
# Characters, and the token numbers of HRM's data sets.
_PASSABLE: dict[object, bool] = {
    "#": False,
    1: False,
    **dict.fromkeys([*" .SGEOsgeo*", 2, 3, 4, 5], True),
}


def _raster(maze: Any) -> Array:
    if isinstance(maze, str) and "\n" in maze:
        maze = maze.strip("\r\n").splitlines()
    elif isinstance(maze, str) or all(isinstance(c, int) or len(c) == 1 for c in maze):
        side = math.isqrt(len(maze))
        if side * side != len(maze) or not side:
            raise ValueError("a maze given as one flat sequence must be square")
        maze = [maze[start : start + side] for start in range(0, len(maze), side)]
    if len({len(row) for row in maze}) != 1:
        raise ValueError("its rows differ in length")
    if max(len(maze), len(maze[0])) > MAX_SIDE:
        raise ValueError(f"it is over {MAX_SIDE} cells a side")
    if unknown := {cell for row in maze for cell in row} - _PASSABLE.keys():
        known = "use # or 1 for a wall, and one of ' .SGEo*' or 2 to 5 for a free cell"
        raise ValueError(f"{min(map(repr, unknown))} is not a cell; {known}")
    raster = np.array([[_PASSABLE[cell] for cell in row] for row in maze])
    if not raster.any():
        raise ValueError("it has no free cell")
    return raster


def _rows(source: Path, field: str) -> Iterator[tuple[str, int, Array]]:
    """Each maze with its source split and line. In a folder, a file's name gives the split."""
    endings = (".jsonl", ".jsonl.gz")
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    for path in (p for p in files if p == source or p.name.lower().endswith(endings)):
        number = 0
        split = "source" if path == source else path.name.partition(".")[0]
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        try:
            with opener(path, "rt", encoding="utf-8-sig") as file:
                while line := file.readline(MAX_LINE_CHARACTERS):
                    number += 1
                    if len(line) == MAX_LINE_CHARACTERS:
                        raise ValueError("the line is over a million characters")
                    if not line.strip():
                        continue
                    row = json.loads(line)
                    if not isinstance(row, dict) or field not in row:
                        raise ValueError(f"it is not an object with {field!r}; set source_field")
                    yield str(row.get("split", split)), number, _raster(row[field])
        except UnicodeDecodeError as error:
            message = f"{path} is not UTF-8, which JSON Lines requires. Save it as UTF-8."
            raise EhpError("parse_error", message) from error
        except (ValueError, TypeError, OSError, EOFError, RecursionError, zlib.error) as error:
            message = f"{path}, line {max(number, 1)}: {error}. Each line must hold one JSON maze."
            raise EhpError("parse_error", message) from error


def import_mazes(source: Path, field: str, limits: dict[str, int], connected_only: bool) -> Build:
    """Identical rasters are merged. The lineage maps every source row to its topology."""
    topologies: dict[tuple[tuple[int, ...], bytes], int] = {}
    lineage: list[dict[str, Any]] = []
    splits: dict[int, set[str]] = defaultdict(set)
    for split, line, raster in itertools.islice(_rows(source, field), limits.get("rows") or None):
        key = (raster.shape, np.packbits(raster).tobytes())
        index = None
        if key not in topologies and 0 < limits.get("topologies", 0) <= len(topologies):
            break
        if not connected_only or RasterTopology(Domain(*raster.shape), raster.ravel()).connected:
            index = topologies.setdefault(key, len(topologies))
            splits[index].add(split)
        lineage.append({"split": split, "line": line, "topology": index})
    message = f"{source} holds no usable maze. Give a .jsonl or .jsonl.gz file, or their folder."
    require(topologies, message, "input_missing")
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
