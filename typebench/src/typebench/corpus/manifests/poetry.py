"""Poetry's tables. Its own library translates ranges such as `^0.1.18`."""

from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from typebench.contracts.storage import read_toml
from typebench.corpus.manifests.manifest import Manifest


def read(file: Path, manifest: Manifest) -> None:
    if not (table := read_toml(file).get("tool", {}).get("poetry")):
        return
    manifest.name = manifest.name or str(table.get("name", ""))
    main = dict(table.get("dependencies", {}))
    if python := main.pop("python", None):
        manifest.requires_python = manifest.requires_python or _python_range(python)
    optional = {
        canonicalize_name(name): _requirements({name: main.pop(name)}, manifest)
        for name, rule in list(main.items())
        if isinstance(rule, dict) and rule.get("optional")
    }
    # Even where `[project]` lists them, this table says which are local.
    required = _requirements(main, manifest)
    if "dependencies" in table:
        manifest.offer(file.name, required)
    for extra, names in table.get("extras", {}).items():
        lines = [line for name in names for line in optional.get(canonicalize_name(name), ())]
        manifest.extras[extra] = lines
    groups = [("dev", table.get("dev-dependencies", {}))]
    groups += [(name, group.get("dependencies")) for name, group in table.get("group", {}).items()]
    for name, rules in groups:
        if rules:
            manifest.groups.setdefault(name, []).extend(_requirements(rules, manifest))
    for source in table.get("source", ()):
        if "url" in source:
            explicit = source.get("priority") == "explicit"
            manifest.add_index(source["name"], source["url"], explicit=explicit)


def _python_range(rule: str) -> str:
    from poetry.core.constraints.version import parse_constraint

    # A union, such as `~2.7 || ^3.6`, has no standard spelling, so its last range stands for it.
    last = str(parse_constraint(rule).flatten()[-1])
    return "" if last == "*" else f"=={last}" if last[0].isdigit() else last


def _requirements(rules: dict[str, Any], manifest: Manifest) -> list[str]:
    # A slow import, which only Poetry's users need to wait for.
    from poetry.core.factory import Factory

    lines: list[str] = []
    for name, given in rules.items():
        for rule in given if isinstance(given, list) else [given]:
            rule = dict(rule) if isinstance(rule, dict) else {"version": rule}
            rule.pop("optional", None)
            if "path" in rule and not (manifest.folder / rule["path"]).is_file():
                folder = (manifest.folder / rule.pop("path")).resolve()
                manifest.local[canonicalize_name(name)] = folder
            if rule.get("source", "pypi").lower() != "pypi":
                sources = manifest.uv_settings.setdefault("sources", {})
                sources[name] = {"index": rule.pop("source")}
            rule.setdefault("version", "*")
            dependency = Factory.create_dependency(name, rule, root_dir=manifest.folder)
            lines.append(dependency.to_pep_508())
    return lines
