"""Digests of the source files that decide an experiment's numbers. Nothing is imported."""

import ast
import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec, resolve_name
from pathlib import Path

from ehp_sn.discovery import PROVIDER_GROUP


def source_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def imported_modules(path: Path) -> dict[str, str]:
    """The digest of each provider's or user's module that `path` imports, however indirectly.

    The framework and other installed libraries are known by their versions, in the provenance.
    """
    digests: dict[str, str] = {}
    pending = [(path, "")]
    while pending:
        file, package = pending.pop()
        for name in _imports(file.read_bytes(), package):
            for module, found in _files(name):
                if module not in digests:
                    digests[module] = source_digest(found)
                    is_package = found.stem == "__init__"
                    pending.append((found, module if is_package else module.rpartition(".")[0]))
    return dict(sorted(digests.items()))


def changed_modules(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [module for module, digest in before.items() if now.get(module) != digest]


@lru_cache(maxsize=1024)
def _imports(source: bytes, package: str) -> tuple[str, ...]:
    names: list[str] = []
    # Whatever is wrong with the file is reported when it runs.
    with suppress(SyntaxError, ValueError, ImportError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                names += (f"{base}.{alias.name}" for alias in node.names)
    return tuple(names)


@cache
def _provider_packages() -> set[str]:
    return {point.module.partition(".")[0] for point in entry_points(group=PROVIDER_GROUP)}


def _files(name: str) -> Iterator[tuple[str, Path]]:
    """The modules along a dotted name, if it leads into a provider or the user's own code."""
    module, *inner = name.split(".")
    if module in {"ehp_sn", "__main__", *sys.stdlib_module_names}:
        return
    spec = find_spec(module)
    place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), ""))
    installed = {"site-packages", "dist-packages"} & set(Path(place or "").parts)
    if installed and module not in _provider_packages():
        return
    while spec:
        if spec.origin and spec.origin.endswith(".py"):
            yield module, Path(spec.origin)
        if not (inner and spec.submodule_search_locations):
            return
        module += f".{inner[0]}"
        spec = PathFinder.find_spec(inner.pop(0), spec.submodule_search_locations)
