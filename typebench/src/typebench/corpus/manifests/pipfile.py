"""Pipenv's file."""

from pathlib import Path
from typing import Any

from typebench.contracts.storage import read_toml
from typebench.corpus.manifests.manifest import Manifest
from typebench.corpus.manifests.requirements import anchored


def _requirement(name: str, given: str | dict[str, Any], folder: Path) -> str:
    rule = given if isinstance(given, dict) else {"version": given}
    name += f"[{','.join(rule['extras'])}]" if rule.get("extras") else ""
    marker = f" ; {rule['markers']}" if "markers" in rule else ""
    if "git" in rule:
        revision = f"@{rule['ref']}" if "ref" in rule else ""
        return f"{name} @ git+{rule['git'].removeprefix('git+')}{revision}{marker}"
    if "path" in rule or "file" in rule:
        place = rule.get("file") or f"file:{rule['path']}"
        return anchored(f"{name} @ {place}{marker}", folder)
    version = rule.get("version", "*")
    return f"{name}{'' if version == '*' else version}{marker}"


def read(file: Path, manifest: Manifest) -> None:
    def listed(section: str) -> list[str]:
        rules = document.get(section, {})
        return [_requirement(name, rule, file.parent) for name, rule in rules.items()]

    document = read_toml(file)
    manifest.offer(file.name, listed("packages"))
    manifest.groups.setdefault("dev", []).extend(listed("dev-packages"))
    if version := document.get("requires", {}).get("python_version"):
        manifest.requires_python = manifest.requires_python or f"=={version}.*"
    for source in document.get("source", ()):
        manifest.add_index(source["name"], source["url"])
