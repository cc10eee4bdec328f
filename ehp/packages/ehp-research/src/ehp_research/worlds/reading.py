"""A world from a small file: a drawing, or a table of edges."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np

from ehp_research.worlds.world import COLUMNS, World, refusal
from ehp_sn.core.arrays import Array
from ehp_sn.errors import EhpError, require

MAX_FILE_BYTES = 16 << 20
MAX_SIDE = 128
WALLS = "#X█"
CELLS = WALLS + ". SG"
SYNONYMS = {"source": "from", "target": "to", "relation": "action"}


def _inhabited(grid: Array) -> Array:
    """The free cells that are the maze, and not the blank paper around or between its walls."""
    from scipy import ndimage

    blank = " " if (grid == ".").any() else ""
    labelled: Any = ndimage.label(~np.isin(grid, [*WALLS, blank]))
    regions = labelled[0]
    marked = set(regions[np.isin(grid, ["S", "G"])].tolist())
    everywhere = set(range(1, labelled[1] + 1))
    outside = {*regions[[0, -1]].flat, *regions[:, [0, -1]].flat}
    kept = everywhere if blank else marked or everywhere - outside or everywhere
    if len(kept) != 1:
        places = [np.argwhere(regions == region)[0] + 1 for region in sorted(kept)[:2]]
        apart = " and ".join(f"row {row}, column {column}" for row, column in places)
        raise refusal(f"No path joins {apart}. Open a wall." if kept else "It has no free cell.")
    return regions == kept.pop()


def _drawing(lines: list[str]) -> World:
    rows = [line.upper() for line in lines]
    drawn = [index for index, row in enumerate(rows) if row.strip() and set(row) <= set(CELLS)]
    # Words above the drawing are its title.
    first = next((i for i, row in enumerate(rows) if i in drawn or re.search("##|^ *#.*#", row)), 0)
    for number, row in enumerate(rows[first:], first + 1):
        if unknown := set(row) - set(CELLS):
            raise refusal(
                f"Line {number} has {min(unknown)!r}. Draw with # for a wall, a dot or a space for "
                "a free cell, S and G; or give a table with the header from,action,to."
            )
    rows = [row.rstrip() for row in rows[first:] if row.strip()]
    if not rows:
        raise refusal("It is empty.")
    margin = min(len(row) - len(row.lstrip()) for row in rows)
    width = max(map(len, rows))
    if max(len(rows), width - margin) > MAX_SIDE:
        raise refusal(f"A drawing is at most {MAX_SIDE} cells a side.")
    grid = np.array([list(row.ljust(width)[margin:]) for row in rows])
    if (grid == "S").sum() > 1:
        raise refusal("It has more than one S. Mark one start, or none for a random one.")
    passable = _inhabited(grid)
    if passable.sum() < 2:
        raise refusal("It needs two free cells side by side.")
    return World.from_raster(passable, grid == "S", grid == "G")


def _header(line: str) -> tuple[str, list[str]] | None:
    """The separator and the column names, if this line is the header of a table of edges."""
    for separator in ",;\t ":
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        names = [SYNONYMS.get(name := cell.strip().lower(), name) for cell in cells]
        if {"from", "action", "to"} <= set(names):
            return separator, names
    return None


def _table(lines: list[str], header_line: int, separator: str, names: list[str]) -> World:
    if unknown := set(names) - {*COLUMNS, "back", ""}:
        raise refusal(f"{min(unknown)!r} is no column. Use {', '.join(COLUMNS)} and back.")
    edges: list[tuple[str, str, str]] = []
    positions: dict[Hashable, tuple[float, float]] = {}
    marked: dict[str, set[str]] = {"start": set(), "goal": set()}
    body = io.StringIO("\n".join(lines[header_line:]))
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    for cells in reader:
        where = f"Line {header_line + reader.line_num}"
        if any(cell.strip() for cell in cells[len(names) :]):
            raise refusal(f"{where} has more cells than the header.")
        row = {name: cell.strip() for name, cell in zip(names, cells, strict=False) if cell.strip()}
        if not row:
            continue
        if "from" not in row or ("to" in row) != ("action" in row):
            raise refusal(f"{where} needs from, action and to; or from alone, to describe a node.")
        node = row["from"]
        if "to" in row:
            edges.append((node, row["to"], row["action"]))
            edges += [(row["to"], node, row["back"])] if "back" in row else []
        if "x" in row or "y" in row:
            try:
                x, y = (float(row.get(axis, "").replace(",", ".")) for axis in "xy")
            except ValueError as error:
                raise refusal(f"{where} needs numbers for x and y.") from error
            if positions.setdefault(node, (x, y)) != (x, y):
                raise refusal(f"{where} moves {node!r}. x and y are the position of `from`.")
        for mark in row.get("mark", "").lower().split():
            if mark not in marked:
                raise refusal(f"{where} has the mark {mark!r}. Write start or goal.")
            marked[mark].add(node)
    if len(marked["start"]) > 1:
        raise refusal("It has more than one start. Mark one, or none for a random one.")
    start = min(marked["start"], default=None)
    return World.from_edges(edges, positions=positions, start=start, goals=marked["goal"])


def parse_world(text: str) -> World:
    """From a drawing of # . S and G, or from a table with the header `from,action,to`.

    parse_world("G...G\\n##.##\\n##S##")
    """
    # This also undoes an editor's no-break spaces, and its ellipses for three dots.
    lines = re.split(r"\r\n|\r|\n", unicodedata.normalize("NFKC", text.lstrip("\ufeff")))
    try:
        for number, line in enumerate(lines, 1):
            if line.strip() and (header := _header(line)):
                return _table(lines, number, *header)
    except csv.Error as error:
        raise refusal(f"The table cannot be read: {error}. Check its quotes.") from error
    return _drawing(lines)


def read_world(path: str | Path) -> World:
    """`parse_world` on a text file in any common encoding."""
    from charset_normalizer import from_path

    path = Path(path).expanduser()
    require(path.is_file(), f"{path} is not a file. Check the path.", "input_missing")
    message = f"{path} is over 16 MiB, so it is no world. Check the path."
    require(path.stat().st_size <= MAX_FILE_BYTES, message, "parse_error")
    # To the library, a dense drawing in block characters looks too noisy to be UTF-8.
    decoded = from_path(path, threshold=math.inf, cp_isolation=["utf_8"]).best()
    decoded = decoded or from_path(path).best()
    require(decoded is not None, f"{path} is not text. Save it as text or CSV.", "parse_error")
    try:
        return parse_world(str(decoded))
    except EhpError as error:
        raise EhpError("parse_error", f"{path}: {error}") from error
