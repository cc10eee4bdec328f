"""The standard tables of pyproject.toml, and those of uv, PDM and setuptools."""

from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from typebench.contracts.storage import read_toml
from typebench.corpus.manifests.manifest import Manifest
from typebench.corpus.manifests.requirements import anchored, read_lines

# The settings that change what a requirement resolves to.
_UV_SETTINGS = (
    "constraint-dependencies",
    "exclude-dependencies",
    "exclude-newer",
    "extra-index-url",
    "index",
    "index-strategy",
    "index-url",
    "override-dependencies",
    "prerelease",
)


def read(file: Path, manifest: Manifest) -> None:
    def listed(lines: list[str]) -> list[str]:
        return [anchored(line, file.parent) for line in lines]

    document = read_toml(file)
    project = document.get("project", {})
    tool = document.get("tool", {})
    manifest.name = str(project.get("name", ""))
    manifest.requires_python = str(project.get("requires-python", ""))
    if "project" in document and "dependencies" not in project.get("dynamic", ()):
        manifest.offer(file.name, listed(project.get("dependencies", ())))
    for name, lines in project.get("optional-dependencies", {}).items():
        manifest.extras[name] = listed(lines)
    groups = document.get("dependency-groups", {})
    for name in groups:
        manifest.groups[name] = listed(_expanded(name, groups))
    older_groups = dict(tool.get("pdm", {}).get("dev-dependencies", {}))
    if "dev-dependencies" in tool.get("uv", {}):
        older_groups["dev"] = tool["uv"]["dev-dependencies"]
    for name, environment in tool.get("hatch", {}).get("envs", {}).items():
        older_groups.setdefault(name, environment.get("dependencies", ()))
    for name, lines in older_groups.items():
        manifest.groups.setdefault(name, []).extend(listed(lines))
    _read_dynamic(tool.get("setuptools", {}).get("dynamic", {}), manifest)
    _read_uv(tool.get("uv", {}), manifest)
    for source in tool.get("pdm", {}).get("source", ()):
        manifest.add_index(source["name"], source["url"])


def read_uv_toml(file: Path, manifest: Manifest) -> None:
    _read_uv(read_toml(file), manifest)


def _expanded(name: str, groups: dict[str, list[Any]]) -> list[str]:
    """A group of PEP 735, with the groups that it includes."""
    by_name = {canonicalize_name(group): items for group, items in groups.items()}
    return [
        line
        for item in by_name[canonicalize_name(name)]
        for line in ([item] if isinstance(item, str) else _expanded(item["include-group"], groups))
    ]


def _read_dynamic(dynamic: dict[str, Any], manifest: Manifest) -> None:
    def from_files(entry: dict[str, Any]) -> list[str]:
        names = [entry["file"]] if isinstance(entry["file"], str) else entry["file"]
        folder = manifest.folder
        return [line for name in names for line in read_lines(folder / name, folder)]

    if "dependencies" in dynamic:
        manifest.offer("pyproject.toml", from_files(dynamic["dependencies"]))
    for name, entry in dynamic.get("optional-dependencies", {}).items():
        manifest.extras[name] = from_files(entry)


def _read_uv(table: dict[str, Any], manifest: Manifest) -> None:
    folder = manifest.folder
    manifest.uv_settings |= {key: table[key] for key in _UV_SETTINGS if key in table}
    for index in table.get("index", ()):
        if "://" not in index["url"]:
            index["url"] = (folder / index["url"]).resolve().as_uri()
    if (workspace := table.get("workspace")) is not None:
        members, excluded = (
            {path.resolve() for glob in workspace.get(key, ()) for path in _matching(folder, glob)}
            for key in ("members", "exclude")
        )
        manifest.members = sorted(filter(Path.is_dir, members - excluded))
    for name, given in table.get("sources", {}).items():
        sources = given if isinstance(given, list) else [given]
        path = next(((folder / s["path"]).resolve() for s in sources if "path" in s), None)
        if path and path.is_file():
            manifest.uv_settings.setdefault("sources", {})[name] = {"path": str(path)}
        elif path or any(source.get("workspace") for source in sources):
            manifest.local[canonicalize_name(name)] = path
        else:
            # uv is given one flat list, in which extras and groups no longer exist.
            plain = [s for s in sources if not s.keys() & {"extra", "group"}] or sources[:1]
            kept = [{k: v for k, v in s.items() if k not in ("extra", "group")} for s in plain]
            manifest.uv_settings.setdefault("sources", {})[name] = kept


def _matching(folder: Path, glob: str) -> list[Path]:
    return list(folder.glob(glob)) if set(glob) & set("*?[") else [folder / glob]
