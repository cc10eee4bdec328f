"""Package metadata, setup.cfg, and whatever setup.py spells out. It is never run."""

import ast
import configparser
import re
import warnings
from email import message_from_string
from pathlib import Path

from typebench.contracts.storage import read_text
from typebench.corpus.manifests.manifest import Manifest
from typebench.corpus.manifests.requirements import anchored, read_lines

_EXTRA_MARKER = re.compile(r"""\bextra *== *["']([^"']+)["']""")


def read_metadata(file: Path, manifest: Manifest) -> None:
    """PKG-INFO, or the METADATA of a wheel."""
    fields = message_from_string(read_text(file))
    manifest.name = manifest.name or fields.get("Name", "")
    manifest.requires_python = manifest.requires_python or fields.get("Requires-Python", "")
    required: list[str] = []
    extras: dict[str, list[str]] = {}
    for line in map(str, fields.get_all("Requires-Dist") or ()):
        names = _EXTRA_MARKER.findall(line)
        for name in names:
            # The rest of the marker must stay, so the test for the extra is made a true one.
            extras.setdefault(name, []).append(_EXTRA_MARKER.sub('python_version >= "3"', line))
        if not names:
            required.append(line)
    # Before version 2.2 a source archive's metadata could leave its requirements out.
    if required or extras or not (file.parent / "setup.py").exists():
        manifest.offer(file.name, required)
    manifest.extras = extras | manifest.extras


def read_setup_cfg(file: Path, manifest: Manifest) -> None:
    def listed(value: str) -> list[str]:
        if value.strip().startswith("file:"):
            names = value.strip().removeprefix("file:").split(",")
            files = [file.parent / name.strip() for name in names]
            return [line for other in files for line in read_lines(other, file.parent)]
        return [anchored(line, file.parent) for line in value.splitlines() if line]

    parser = configparser.ConfigParser(
        interpolation=None, inline_comment_prefixes="#", strict=False
    )
    parser.read_string(read_text(file))
    manifest.name = manifest.name or parser.get("metadata", "name", fallback="")
    python = parser.get("options", "python_requires", fallback="")
    manifest.requires_python = manifest.requires_python or python
    if parser.has_option("options", "install_requires"):
        manifest.offer(file.name, listed(parser["options"]["install_requires"]))
    if parser.has_section("options.extras_require"):
        for name, value in parser["options.extras_require"].items():
            manifest.extras.setdefault(name, listed(value))


def read_setup_py(file: Path, manifest: Manifest) -> None:
    """The arguments of `setup()` that are literals, or the names of literals."""
    with warnings.catch_warnings(action="ignore"):
        try:
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
        except SyntaxError:
            # It may be for a newer Python than ours, which matters only if it is all we have.
            if manifest.declared_in:
                return
            raise
    named: dict[str, ast.expr] = {}
    for node in nodes:
        if isinstance(node, ast.Assign):
            name = ast.unparse(node.targets[0])
            # `reqs = reqs + [...]` is an addition, and nearly always under a condition.
            if name not in (each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)):
                named[name] = node.value

    def value_of(node: ast.expr | None) -> ast.expr | None:
        return named.get(node.id) if isinstance(node, ast.Name) else node

    def strings(node: ast.expr | None) -> list[str]:
        match value_of(node):
            case ast.Constant(str(text)):
                return [line.strip() for line in text.splitlines() if line.strip()]
            case ast.List(items) | ast.Tuple(items):
                return [text for item in items for text in strings(item)]
            case ast.BinOp(left, ast.Add(), right):
                return strings(left) + strings(right)
            case _:
                return []

    arguments = {
        keyword.arg: keyword.value
        for node in nodes
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("setup", "dict"))
        for keyword in node.keywords
    }
    manifest.name = manifest.name or "".join(strings(arguments.get("name")))
    python = "".join(strings(arguments.get("python_requires")))
    manifest.requires_python = manifest.requires_python or python
    if lines := strings(arguments.get("install_requires")):
        manifest.offer(file.name, [anchored(line, file.parent) for line in lines])
    if isinstance(extras := value_of(arguments.get("extras_require")), ast.Dict):
        for key, value in zip(extras.keys, extras.values, strict=True):
            lines = [anchored(line, file.parent) for line in strings(value)]
            manifest.extras.setdefault("".join(strings(key)), lines)
