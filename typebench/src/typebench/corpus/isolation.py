"""Keeps the working tree out of an environment in which the project is installed."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from typebench.contracts.work import Interpreter


@dataclass(frozen=True)
class Isolated:
    interpreter: Interpreter
    # What the environment took from the tree, relative to it: folders on its search path, and
    # the projects that were installed, in editable form or as a copy.
    import_roots: list[Path]
    projects: list[Path]


def isolate(interpreter: Interpreter, tree: Path) -> Isolated:
    """The interpreter without anything that came from `tree`."""
    inside = [path for path in interpreter.editable_paths if path.resolve().is_relative_to(tree)]
    hidden = set(inside)
    projects: list[Path] = []
    for folder in interpreter.site_packages:
        for record in folder.glob("*.dist-info/direct_url.json"):
            with suppress(ValueError, KeyError, TypeError):
                url = urlsplit(json.loads(record.read_bytes())["url"])
                origin = Path(unquote(url.path)).resolve()
                if url.scheme == "file" and origin.is_relative_to(tree) and origin.suffix != ".whl":
                    projects.append(origin.relative_to(tree))
                    files = metadata.Distribution.at(record.parent).files or ()
                    hidden |= {folder / file for file in files if file.suffix in (".py", ".pyi")}
    search_path = tuple(path for path in interpreter.search_path if path not in inside)
    return Isolated(
        replace(interpreter, search_path=search_path, hidden=frozenset(hidden)),
        import_roots=[path.resolve().relative_to(tree) for path in inside],
        projects=projects,
    )
