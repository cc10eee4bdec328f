"""Type errors that every checker must report, and where in a file they go."""

import ast
import codecs
import re
import tokenize
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from typebench.adapters.base import Diagnostic

# Every checker's message names the declared type, so a plant cannot be confused with one of
# the project's own errors, or with the plant of an earlier edit.
MARK = "TypebenchPlanted"
ABSENT_MODULE = "typebench_absent_module"

_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import([^\n#]*)|import([^\n#]*))", re.M)


class Place(StrEnum):
    MODULE = "at module level"
    ANNOTATED = "in annotated functions"
    UNANNOTATED = "in unannotated functions"
    END = "at the end of files"


@dataclass(frozen=True)
class Plant:
    path: str
    line: int
    place: Place
    mark: str = MARK

    def is_reported_by(self, diagnostic: Diagnostic) -> bool:
        return diagnostic.line == self.line and self.mark in diagnostic.message


def _must_stay_on_top(start: list[tokenize.TokenInfo]) -> bool:
    """Whether a statement that starts so could be a docstring or a `__future__` import."""
    words = [token for token in start if token.string != "("]
    if not words or words[0].type == tokenize.STRING:
        return True
    return [word.string for word in words[:2]] in (["from"], ["from", "__future__"])


def _first_free_line(lines: list[bytes]) -> int:
    """How many lines must stay above a plant."""
    ignored = (tokenize.ENCODING, tokenize.COMMENT, tokenize.NL)
    statement: list[tokenize.TokenInfo] = []
    with suppress(SyntaxError, tokenize.TokenError, UnicodeDecodeError):
        for token in tokenize.tokenize(iter(lines).__next__):
            if token.type == tokenize.NEWLINE:
                statement = []
            elif token.type not in ignored:
                statement.append(token)
                if not _must_stay_on_top(statement):
                    return statement[0].start[0] - 1
    return len(lines)


def _lines(source: bytes) -> list[bytes]:
    return [line + b"\n" for line in source.removeprefix(codecs.BOM_UTF8).splitlines()]


def _insert(
    path: str, lines: list[bytes], at: int, block: Iterable[tuple[str, Place | None]], mark: str
) -> list[Plant]:
    plants: list[Plant] = []
    for offset, (text, place) in enumerate(block):
        lines.insert(at + offset, text.encode() + b"\n")
        if place:
            plants.append(Plant(path, at + offset + 1, place, mark))
    return plants


def plant_everywhere(files: dict[str, bytes]) -> tuple[dict[str, bytes], list[Plant]]:
    """Errors at the top of each file, which is always reachable, and one at its end."""
    planted: dict[str, bytes] = {}
    plants: list[Plant] = []
    for number, (path, source) in enumerate(files.items()):
        # Names differ between files, which may import each other's with a star.
        kind, name = f"_{MARK}{number}", f"_typebench_{number}"
        wrong = f": {kind} = 0"
        head: list[tuple[str, Place | None]] = [
            (f"class {kind}: ...", None),
            (f"{name}{wrong}", Place.MODULE),
        ]
        tail: list[tuple[str, Place | None]] = [("", None), (f"{name}_end{wrong}", Place.END)]
        if path.endswith(".py"):
            head += [
                (f"def {name}_annotated() -> None:", None),
                (f"    _wrong{wrong}", Place.ANNOTATED),
                (f"def {name}_unannotated():", None),
                (f"    _wrong{wrong}", Place.UNANNOTATED),
            ]
        if number == 0 and path.endswith(".py"):
            # A plugin may import this file, as Django's does, so it must still run.
            head += [(f"def {name}_import() -> None:", None), (f"    import {ABSENT_MODULE}", None)]
        elif number == 0:
            head.append((f"import {ABSENT_MODULE}", None))
        lines = _lines(source)
        plants += _insert(path, lines, _first_free_line(lines), head, MARK)
        plants += _insert(path, lines, len(lines), tail, MARK)
        planted[path] = b"".join(lines)
    return planted, plants


def plant_on_top(
    path: str, source: bytes, block: Iterable[tuple[str, Place | None]], mark: str
) -> tuple[bytes, list[Plant]]:
    """Insert lines as high in the file as they may go. Those that have a Place are plants."""
    lines = _lines(source)
    plants = _insert(path, lines, _first_free_line(lines), block, mark)
    return b"".join(lines), plants


def plant_edit(
    path: str, source: bytes, revision: int, *, annotated: bool = False
) -> tuple[bytes, Plant]:
    """An edit that changes the module's interface, and is unlike any other revision."""
    mark = f"{MARK}{revision}Edit"
    # The padding changes the size, for checkers that trust size and whole-second times.
    block: list[tuple[str, Place | None]] = [
        (f"class {mark}: ...  # {'-' * (revision % 50)}", None),
        (f"def typebench_edit_{revision}(){' -> None' if annotated else ''}:", None),
        (f"    _wrong: {mark} = 0", Place.ANNOTATED if annotated else Place.UNANNOTATED),
    ]
    if path.endswith(".pyi"):
        block[1:] = [(f"typebench_edit_{revision}: {mark} = 0", Place.MODULE)]
    edited, (plant,) = plant_on_top(path, source, block, mark)
    return edited, plant


def may_stop_early(source: bytes) -> bool:
    """Whether a checker may rightly find the end of this module unreachable."""
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Syntax newer than our own Python's.
        return bool(re.search(rb"^ {0,4}(?:assert|raise|sys\.exit)\b", source, re.MULTILINE))
    while pending:
        node = pending.pop()
        is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if is_call or isinstance(node, ast.Assert | ast.Raise | ast.While):
            return True
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            pending += ast.iter_child_nodes(node)
    return False


def importers(files: dict[str, bytes]) -> dict[str, list[str]]:
    """For each file, those that import it by name."""
    paths = {tuple(path.rpartition(".")[0].split("/")): path for path in files}
    found: dict[str, list[str]] = {path: [] for path in sorted(files)}
    for parts, path in paths.items():
        imported: set[tuple[str, ...]] = set()
        for origin, members, plain in _IMPORT.findall(files[path]):
            module = origin.decode()
            dots = len(module) - len(module.lstrip("."))
            base = (*(parts[:-dots] if dots else ()), *filter(None, module.split(".")))
            names = re.findall(rb"[\w.]+", members + plain)
            imported |= {base} | {(*base, *name.decode().split(".")) for name in names}
        for target in imported & paths.keys():
            found[paths[target]].append(path)
    return found


def most_imported(files: dict[str, bytes]) -> str:
    """The file that most others import. A package's `__init__` is the last resort."""
    found = importers(files)
    return max(found, key=lambda path: ("__init__." not in path, len(found[path])))
