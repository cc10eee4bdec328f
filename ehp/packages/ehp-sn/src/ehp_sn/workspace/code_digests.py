"""Digests of the code that computes an artifact. Nothing is imported to make them.

A digest covers a module's syntax tree without its prose, so comments, docstrings, descriptions,
error messages and formatting can change freely.
"""

import ast
import hashlib
import marshal
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

from ehp_sn.core.packages import PROVIDER_GROUP
from ehp_sn.core.progress import console
from ehp_sn.definitions import Definition

# From a module's name to its digest.
CodeDigests = dict[str, str]
# Text that is assigned or passed under one of these names is prose.
PROSE_NAMES = {
    "description",
    "departures",
    "_departures",
    "message",
    "remedy",
    "meaning",
    "__version__",
}
# The second argument of each of these is a description or a message.
DESCRIBED = {
    "Substrate", "Task", "Model", "Analysis", "FigureSpec", "array_figure", "LeakProbe",
    "require", "EhpError",
}  # fmt: skip


class _Parsed(NamedTuple):
    digest: str
    imports: tuple[str, ...]


def _is_text(node: ast.AST | None) -> bool:
    if isinstance(node, ast.Tuple | ast.List):
        return all(_is_text(item) or isinstance(item, ast.Starred) for item in node.elts)
    is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_string or isinstance(node, ast.JoinedStr)


def _prose_in(node: ast.AST) -> list[ast.AST]:
    """The children of `node` that only people read."""
    match node:
        case ast.Assign([ast.Name(name)], text) | ast.keyword(str(name), text):
            return [text] if name.lower() in PROSE_NAMES and _is_text(text) else []
        case ast.Call(ast.Name(name), [_, text, *_]) if name in DESCRIBED and _is_text(text):
            return [text]
        case ast.Raise(ast.Call(_, arguments)):
            return list(filter(_is_text, arguments))
    children = ast.iter_child_nodes(node)
    return [child for child in children if isinstance(child, ast.Expr) and _is_text(child.value)]


def _outline(node: object, prose: set[ast.AST]) -> object:
    """Nested lists without empty fields, which `ast.dump` writes differently in each Python."""
    if isinstance(node, list):
        return [_outline(item, prose) for item in node if item not in prose]
    if not isinstance(node, ast.AST):
        return node
    if node in prose:
        return "prose"
    fields = [(name, _outline(value, prose)) for name, value in ast.iter_fields(node)]
    return [type(node).__name__, *(field for field in fields if field[1] not in (None, []))]


@lru_cache(maxsize=1024)
def _parse(source: bytes, package: str) -> _Parsed:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        # The fault is reported when the file runs.
        return _Parsed(hashlib.sha256(source).hexdigest(), ())
    imports: list[str] = []
    prose: set[ast.AST] = set()
    for node in ast.walk(tree):
        prose.update(_prose_in(node))
        if isinstance(node, ast.Import):
            imports += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                imports += (f"{base}.{alias.name}" for alias in node.names)
    outline = ascii(_outline(tree, prose))
    return _Parsed(hashlib.sha256(outline.encode()).hexdigest(), tuple(imports))


def file_code(path: Path) -> str:
    """The digest of one file that is run afresh on each use, such as a binding."""
    return _parse(path.read_bytes(), "").digest


def release_0_2_digest(path: Path) -> str:
    """What runs that began under release 0.2 or earlier recorded for their binding."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


# Each imported module as it was first seen, beside the spec that a reload would replace.
_running: dict[str, tuple[object, _Parsed]] = {}


@cache
def _warn_of_edit(module: str, digest: str) -> None:
    console.print(f"{module} was edited after Python loaded it. Restart to use the new code.")


def _module(name: str, file: Path) -> _Parsed:
    """The code that will run: a file that was edited after its import has no effect yet."""
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    on_disk = _parse(file.read_bytes(), package)
    if name not in sys.modules:
        return on_disk
    loaded = sys.modules[name].__spec__ or sys.modules[name]
    if name not in _running or _running[name][0] is not loaded:
        _running[name] = loaded, on_disk
    if _running[name][1].digest != on_disk.digest:
        _warn_of_edit(name, on_disk.digest)
    return _running[name][1]


@cache
def _provider_packages() -> set[str]:
    return {point.module.partition(".")[0] for point in entry_points(group=PROVIDER_GROUP)}


def _files(name: str) -> Iterator[tuple[str, Path]]:
    """The modules along a dotted name, if it leads into a provider or the user's own code."""
    module, *inner = name.split(".")
    if module in {"ehp_sn", "__main__", *sys.stdlib_module_names}:
        return
    spec = None
    with suppress(ValueError):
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


def _follow(imports: Iterable[str]) -> CodeDigests:
    """Other installed libraries are known by their versions, in the provenance."""
    digests: CodeDigests = {}
    pending = list(imports)
    seen: set[str] = set()
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        for module, file in _files(name):
            if module not in digests:
                parsed = _module(module, file)
                digests[module] = parsed.digest
                pending += parsed.imports
    return dict(sorted(digests.items()))


def imported_code(path: Path) -> CodeDigests:
    """Each provider's or user's module that the file imports, however indirectly."""
    return _follow(_parse(path.read_bytes(), "").imports)


def _notebook_code(definition: Definition) -> CodeDigests:
    """Functions that were typed into a notebook or a prompt have no file to read."""
    digests: CodeDigests = {}
    for name, function in vars(definition).items():
        if isinstance(function, FunctionType) and "__file__" not in function.__globals__:
            digests[f"{definition.ref} {name}"] = hashlib.sha256(
                marshal.dumps(function.__code__, 2)
            ).hexdigest()
    return digests


def definition_code(*definitions: Definition) -> CodeDigests:
    """The modules that hold these definitions and their functions, and all that those import."""
    digests: CodeDigests = {}
    imports: list[str] = []
    for name in {name for definition in definitions for name in definition.modules}:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and file.endswith(".py") and name.partition(".")[0] != "ehp_sn":
            parsed = _module(name, Path(file))
            digests[name] = parsed.digest
            imports += parsed.imports
    for definition in definitions:
        digests |= _notebook_code(definition)
    return dict(sorted((digests | _follow(imports)).items()))


@cache
def _matches(root: Path, pattern: str) -> list[Path]:
    files = list(root.glob(pattern))
    if not files:
        raise FileNotFoundError(root / pattern)
    return files


def framework_code(*patterns: str) -> CodeDigests:
    """The framework's own files that match, such as `engine/*.py`, without what they import."""
    root = Path(sys.modules["ehp_sn"].__path__[0])
    digests: CodeDigests = {}
    for file in sorted(file for pattern in patterns for file in _matches(root, pattern)):
        name = ".".join(file.relative_to(root.parent).with_suffix("").parts)
        name = name.removesuffix(".__init__")
        digests[name] = _module(name, file).digest
    return digests


def changed_modules(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [module for module, digest in before.items() if now.get(module) != digest]
