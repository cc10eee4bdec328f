"""The dependencies that a project declares. None of its code is run to find them."""

import ast
import configparser
import re
from collections.abc import Callable
from email import message_from_string
from pathlib import Path

from typebench.contracts.errors import TypebenchError
from typebench.contracts.storage import read_text, read_toml


def _requirement_lines(file: Path, seen: frozenset[Path] = frozenset()) -> list[str]:
    """Local paths such as `-e .` are skipped: installing one writes to the project."""
    lines: list[str] = []
    for line in re.sub(r"\\\r?\n", " ", read_text(file)).splitlines():
        line = re.sub(r"(^|\s)(#|--hash).*", "", line).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line):
            if (other := (file.parent / included[1]).resolve()) not in seen:
                lines += _requirement_lines(other, seen | {other})
        elif re.match(r"\w|--(extra-)?index-url|-i\s", line) and "file:" not in line:
            lines.append(line)
    return lines


def _standard(file: Path) -> list[str]:
    return list(map(str, read_toml(file).get("project", {}).get("dependencies", ())))


def _poetry(file: Path) -> list[str]:
    """Names alone, as Poetry has its own syntax for versions."""
    table = read_toml(file).get("tool", {}).get("poetry", {}).get("dependencies", {})
    return [
        name
        for name, rule in table.items()
        if name != "python" and not (isinstance(rule, dict) and rule.keys() & {"optional", "path"})
    ]


def _metadata(file: Path) -> list[str]:
    listed = message_from_string(read_text(file)).get_all("Requires-Dist") or ()
    return [line for line in map(str, listed) if not re.search(r"\bextra *==", line)]


def _setup_cfg(file: Path) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#")
    parser.read_string(read_text(file))
    lines = parser.get("options", "install_requires", fallback="").splitlines()
    return [line for line in lines if line and not line.startswith("file:")]


def _setup_py(file: Path) -> list[str]:
    """The strings of `install_requires`, if it is a list or the name of one."""
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    named = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            value = named.get(ast.unparse(node.value), node.value)
            items = value.elts if isinstance(value, ast.List | ast.Tuple) else ()
            return [str(item.value) for item in items if isinstance(item, ast.Constant)]
    return []


_READERS: tuple[tuple[str, Callable[[Path], list[str]]], ...] = (
    ("pyproject.toml", _standard),
    ("requirements.txt", _requirement_lines),
    ("PKG-INFO", _metadata),
    ("pyproject.toml", _poetry),
    ("setup.cfg", _setup_cfg),
    ("setup.py", _setup_py),
)


def declared(folder: Path) -> tuple[list[str], str]:
    """The project's requirements, and the file that gives them."""
    for name, read in _READERS:
        try:
            if (folder / name).is_file() and (requirements := read(folder / name)):
                return requirements, name
        except (AttributeError, SyntaxError, TypeError, ValueError, configparser.Error) as error:
            raise TypebenchError(
                f"The dependencies in {folder / name} cannot be read ({error}). Correct the file, "
                "or name an environment with --python."
            ) from None
    return [], ""
