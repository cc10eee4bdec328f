"""Reading mazes from JSON Lines and CSV, as grids of the token numbers of HRM's data sets."""

import csv
import gzip
import io
import json
import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ehp_sn.core.arrays import Array
from ehp_sn.core.settings import Tree
from ehp_sn.errors import EhpError, require

MAX_SIDE = 128
MAX_LINE_CHARACTERS = 1 << 20
MAX_CSV_BYTES = 1 << 30
WALL, FREE, START, GOAL, PATH = range(1, 6)
_SPELLINGS = {WALL: "#", FREE: " .", START: "Ss", GOAL: "GgEe", PATH: "Oo*"}
_TOKENS: dict[object, int] = {
    cell: token for token, spellings in _SPELLINGS.items() for cell in (token, *spellings)
}
# The published Maze-Hard files call the maze a question, and its solution an answer.
_QUESTION = "question"
_SOLUTIONS = ("labels", "answer")


class MazeRow(NamedTuple):
    """`solution` is the row's solved maze, if it has one and that was asked for."""

    path: Path
    line: int
    split: str
    maze: Array
    solution: Array | None


def _grid(maze: Any) -> Array:
    if isinstance(maze, str) and "\n" in maze:
        maze = maze.strip("\r\n").splitlines()
    elif isinstance(maze, str) or all(isinstance(c, int) or len(c) == 1 for c in maze):
        side = math.isqrt(len(maze))
        if side * side != len(maze) or not side:
            cells = f"{len(maze)} cells, counting spaces"
            raise ValueError(f"a maze given as one flat sequence must be square, not {cells}")
        maze = [maze[start : start + side] for start in range(0, len(maze), side)]
    if len({len(row) for row in maze}) != 1:
        raise ValueError("its rows differ in length")
    if max(len(maze), len(maze[0])) > MAX_SIDE:
        raise ValueError(f"it is over {MAX_SIDE} cells a side")
    if unknown := {cell for row in maze for cell in row} - _TOKENS.keys():
        known = "use # or 1 for a wall, and one of ' .SGEo*' or 2 to 5 for a free cell"
        raise ValueError(f"{min(map(repr, unknown))} is not a cell; {known}")
    grid = np.array([[_TOKENS[cell] for cell in row] for row in maze], np.uint8)
    if not (grid > WALL).any():
        raise ValueError("it has no free cell")
    return grid


def _json_records(path: Path, field: str) -> Iterator[tuple[int, Tree]]:
    number = 0
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE_CHARACTERS):
                number += 1
                if len(line) == MAX_LINE_CHARACTERS:
                    raise ValueError("the line is over a million characters")
                if not line.strip():
                    continue
                record = json.loads(line)
                if not isinstance(record, dict) or not record.keys() & {field, _QUESTION}:
                    raise ValueError(f"it is not an object with {field!r}; set source_field")
                yield number, record
    except UnicodeDecodeError as error:
        message = f"{path} is not UTF-8, which JSON Lines requires. Save it as UTF-8."
        raise EhpError("parse_error", message) from error
    except (ValueError, OSError, EOFError, RecursionError, zlib.error) as error:
        message = f"{path}, line {max(number, 1)}: {error}. Each line must hold one JSON maze."
        raise EhpError("parse_error", message) from error


def _csv_records(path: Path, field: str) -> Iterator[tuple[int, Tree]]:
    """The header is the first line that names the mazes' column, and it gives the separator."""
    from charset_normalizer import from_path

    message = f"{path} is over 1 GiB. Split it, or convert it to JSON Lines."
    require(path.stat().st_size <= MAX_CSV_BYTES, message, "parse_error")
    lines = io.StringIO(str(from_path(path).best() or ""), newline=None)
    headers = (
        (number, separator, [name.strip(' "\n\ufeff').lower() for name in line.split(separator)])
        for number, line in enumerate(lines, 1)
        for separator in ",;\t"
    )
    header = next((each for each in headers if {field.lower(), _QUESTION} & {*each[2]}), None)
    if header is None:
        message = f"{path} has no column {field!r} or {_QUESTION!r}. Set source_field."
        raise EhpError("parse_error", message)
    number, separator, names = header
    names = [field if name == field.lower() else name for name in names]
    reader = csv.reader(lines, delimiter=separator)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                record = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
                yield number + reader.line_num, record
    except csv.Error as error:
        message = f"{path}, line {number + reader.line_num}: {error}. Check its quotes."
        raise EhpError("parse_error", message) from error


def _files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    files = sorted(path for path in source.iterdir() if not path.name.startswith("."))
    json_lines = [path for path in files if path.name.lower().endswith((".jsonl", ".jsonl.gz"))]
    return json_lines or [path for path in files if path.suffix.lower() == ".csv"]


def read_mazes(source: Path, field: str, with_solutions: bool) -> Iterator[MazeRow]:
    """A row's split is its `split` or, in a folder, the name of its file."""
    for path in _files(source):
        named = "source" if path == source else path.name.partition(".")[0]
        records = _csv_records if path.suffix.lower() == ".csv" else _json_records
        for line, record in records(path, field):
            solved = [record[name] for name in _SOLUTIONS if with_solutions and record.get(name)]
            try:
                maze = _grid(record[field if field in record else _QUESTION])
                solution = _grid(solved[0]) if solved else None
            except (ValueError, TypeError) as error:
                message = f"{path}, line {line}: {error}. Each row must hold one maze."
                raise EhpError("parse_error", message) from error
            yield MazeRow(path, line, str(record.get("split", named)), maze, solution)
