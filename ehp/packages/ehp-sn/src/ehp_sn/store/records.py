"""Records in bulk: one array file for each split and channel, written a chunk at a time."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
from numpy.lib.format import write_array_header_1_0

from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.progress import track
from ehp_sn.errors import require
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.commit import Stage

CHUNK_RECORDS = 2048


@dataclass(frozen=True)
class Chunk:
    """Consecutive records of one split. `parents` gives each one's row in a parent, by role."""

    split: str
    arrays: Arrays
    parents: Arrays = field(default_factory=dict)


def chunked(count: int) -> Iterator[Array]:
    """The indices 0 to count - 1, in pieces small enough to bound a builder's memory."""
    for start in range(0, count, CHUNK_RECORDS):
        yield np.arange(start, min(start + CHUNK_RECORDS, count))


def _write_header(file: BinaryIO, like: Array, rows: int) -> None:
    # NumPy pads this header so that the row count can grow without moving the data.
    file.seek(0)
    header = {"descr": like.dtype.str, "fortran_order": False, "shape": (rows, *like.shape[1:])}
    write_array_header_1_0(file, header)


def write_records(stage: Stage, chunks: Iterable[Chunk], label: str, total: int | None) -> None:
    counts: dict[str, int] = {}
    files: dict[tuple[str, str], BinaryIO] = {}
    layout: Arrays = {}
    with ExitStack() as stack, track(label, total) as advance:
        index = stack.enter_context(stage.path("index.jsonl").open("w", newline="\n"))
        for chunk in chunks:
            split = chunk.split
            first = counts.get(chunk.split, 0)
            rows = len(next(iter(chunk.arrays.values())))
            layout = layout or {name: array[:0].copy() for name, array in chunk.arrays.items()}
            require(chunk.arrays.keys() == layout.keys(), "Every chunk needs the same channels.")
            for name, array in chunk.arrays.items():
                like = layout[name]
                same = array.shape == (rows, *like.shape[1:]) and array.dtype == like.dtype
                require(same and not like.dtype.hasobject, f"{name} changed its shape or type.")
                if (split, name) not in files:
                    path = stage.path(f"records/{split}/{name}.npy")
                    files[split, name] = stack.enter_context(path.open("wb"))
                    _write_header(files[split, name], like, 0)
                files[split, name].write(array.tobytes())
            # One template for the chunk: encoding each line as JSON cost more than making a maze.
            parents = ",".join(f"{json.dumps(role)}:%d" for role in chunk.parents)
            line = f'{{"id":"{split}/%d","split":"{split}","row":%d,"parents":{{{parents}}}}}\n'
            numbers = range(first, first + rows)
            columns = (numbers, numbers, *(rows.tolist() for rows in chunk.parents.values()))
            index.writelines(line % values for values in zip(*columns, strict=True))
            counts[split] = first + rows
            advance(rows, "")
        for (split, name), file in files.items():
            _write_header(file, layout[name], counts[split])
    require(counts, "The build made no records. Ask for at least one.", "invalid_value")
    stage.attributes["splits"] = counts


class Records:
    """The records of a substrate or corpus."""

    def __init__(self, artifact: Artifact) -> None:
        artifact.require_kind("substrate", "corpus")
        self.artifact = artifact
        self.attributes = artifact.attributes
        self.splits: dict[str, int] = artifact.attributes["splits"]

    def load(self, split: str, channels: Iterable[str] | None = None) -> Arrays:
        message = f"{self.artifact} has no {split} records. Its splits: {', '.join(self.splits)}."
        require(split in self.splits, message, "input_missing")
        prefix = f"records/{split}/"
        if channels is None:
            stored = self.artifact.array_names
            channels = [name.removeprefix(prefix) for name in stored if name.startswith(prefix)]
        return {name: self.artifact.array(prefix + name) for name in channels}
