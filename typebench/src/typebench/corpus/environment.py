"""Finds or builds the environment that a project declares, without writing to its folder."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.version import Version

from typebench.contracts.progress import Progress
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.work import Interpreter
from typebench.corpus.layout import Layout
from typebench.corpus.manifests.locks import Lock, read_lock
from typebench.corpus.manifests.manifest import Manifest
from typebench.corpus.python_version import allows, candidate_versions, pinned_version
from typebench.corpus.selection import named_requirements, narrowed, needed_additions
from typebench.corpus.workspace import Workspace
from typebench.provision import resolver
from typebench.provision.environments import describe, installed

_ADDITIONS_SHOWN = 12


@dataclass
class ChosenEnvironment:
    interpreter: Interpreter
    # How it was chosen, for the user.
    description: str
    python_version: str
    is_declared: bool = False
    # The folders of the local packages that the sources depend on.
    local: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def existing(spec: ProjectSpec, place: Path, description: str) -> ChosenEnvironment:
    interpreter = describe(place / "bin" / "python" if place.is_dir() else place)
    return ChosenEnvironment(interpreter, description, spec.python_version or interpreter.version)


def choose_environment(
    spec: ProjectSpec,
    workspace: Workspace,
    owners: Sequence[Manifest],
    modules: Collection[str],
    *,
    working_tree: Path,
    pins: Sequence[str] | None,
    progress: Progress,
) -> ChosenEnvironment:
    """`owners` declare the checked sources, which import `modules`."""
    manifests = [*owners, *([] if workspace.root in owners else [workspace.root])]
    ranges = [manifest.requires_python for manifest in owners]
    folders = [path for path in workspace.above if path.is_relative_to(workspace.top)]
    folders += [owner.folder for owner in owners]
    pinned = pinned_version(folders)
    versions = [spec.python_version] if spec.python_version else candidate_versions(ranges, pinned)
    lines = [line for owner in owners for line in owner.requirements] + spec.dependencies
    lines += named_requirements(manifests, spec.extras, spec.groups)
    needs = workspace.needs(lines, versions[0])
    local = [manifest.folder for manifest in needs.local]
    notes = [f"Not found, and never fetched since it is local: {name}" for name in needs.absent]
    is_chosen_by_user = bool(spec.extras or spec.groups)

    chosen = None
    if spec.python:
        chosen = existing(spec, Path(spec.python), f"{spec.python}, as given")
    elif not (spec.dependencies or is_chosen_by_user):
        homes = [working_tree / m.folder.relative_to(workspace.top) for m in manifests]
        chosen = _own_environment(spec, homes, ranges, notes)
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    declares = lines or pinned or any(ranges) or any(m.extras or m.groups for m in manifests)
    if not chosen and not declares and active and spec.path:
        chosen = existing(spec, Path(active), "the active environment (nothing is declared)")
    if chosen:
        chosen.local, chosen.notes = local, notes
        return chosen

    def external(listed: list[str]) -> list[str]:
        followed = workspace.needs(listed, versions[0])
        optional_local.extend(manifest.folder for manifest in followed.local)
        return [line for line in followed.external if line not in needs.external]

    optional_local: list[Path] = []
    additions = [] if is_chosen_by_user else needed_additions(manifests, modules, external)
    if pins is not None:
        additions = narrowed(additions, pins)
    local += [folder for folder in optional_local if _supplies(folder, modules)]
    lock = read_lock(manifest.folder for manifest in manifests)
    # The root comes last, as its settings are the ones that uv would follow.
    settled_by = [*needs.local, *manifests]
    request = resolver.Request(
        required=needs.external,
        python_versions=versions,
        additions=additions,
        preferred=lock.pins or _pinned_lines(manifests),
        pins=list(pins or ()),
        excluded=sorted({*workspace.local, *lock.local}),
        uv_settings=_uv_settings(settled_by, lock),
        options=list(dict.fromkeys(line for m in settled_by for line in m.options)),
    )
    python, outcome = resolver.install(request, f"the dependencies of {spec.name}", progress)
    interpreter = describe(python)
    return ChosenEnvironment(
        interpreter,
        _description(spec, owners, lock, outcome),
        outcome.python_version,
        is_declared=any(owner.declared_in for owner in owners),
        local=local,
        notes=notes + _departures(lock, outcome, installed(interpreter.search_path)),
    )


def _own_environment(
    spec: ProjectSpec, folders: Sequence[Path], ranges: Sequence[str], notes: list[str]
) -> ChosenEnvironment | None:
    for place in (folder / name for folder in folders for name in (".venv", "venv", "env")):
        if (place / "pyvenv.cfg").is_file():
            found = existing(spec, place, f"the project's {place.name}")
            if spec.python_version or allows(ranges, found.interpreter.version):
                return found
            version = found.interpreter.version
            notes.append(f"{place.name} is not used: the project does not allow Python {version}")
    return None


def _supplies(folder: Path, modules: Collection[str]) -> bool:
    return any(top.stem in modules for top in Layout().tops(folder))


def _pinned_lines(manifests: Sequence[Manifest]) -> list[str]:
    """Beside a pyproject.toml, requirements.txt is usually its lock."""
    lines = [line for m in manifests for line in m.groups.get("requirements", ())]
    return [line for line in lines if "==" in line and resolver.parsed(line)]


def _uv_settings(manifests: Sequence[Manifest], lock: Lock) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    sources: dict[str, object] = {}
    indexes: dict[str, object] = {}
    for manifest in manifests:
        settings |= manifest.uv_settings
        for name, source in manifest.uv_settings.get("sources", {}).items():
            sources[resolver.name_of(name)] = source
        for index in manifest.uv_settings.get("index", ()):
            indexes[index.get("name", index["url"])] = index
    return settings | {"sources": sources | lock.commits, "index": list(indexes.values())}


def _description(
    spec: ProjectSpec, owners: Sequence[Manifest], lock: Lock, outcome: resolver.Outcome
) -> str:
    files = [owner.declared_in for owner in owners] + [lock.file]
    files += ["the suite file"] if spec.dependencies else []
    added = [f"extra {name}" for name in spec.extras if name]
    added += [f"group {name}" for name in spec.groups if name] + outcome.added
    if not (any(files) or added):
        return "empty (no dependencies are declared)"
    added = list(dict.fromkeys(added))
    if len(added) > _ADDITIONS_SHOWN:
        added[_ADDITIONS_SHOWN:] = [f"and {len(added) - _ADDITIONS_SHOWN} more"]
    origin = " and ".join(dict.fromkeys(filter(None, files))) or "the project"
    return f"installed from {origin}" + (f", with {', '.join(added)}" if added else "")


def _departures(lock: Lock, outcome: resolver.Outcome, packages: Sequence[str]) -> list[str]:
    """Where the environment is not what the project declares."""

    def release(pin: str) -> tuple[str, Version]:
        name, _, version = pin.split(" ;")[0].partition("==")
        return resolver.name_of(name), Version(version)

    locked = set(map(release, lock.pins))
    names = {name for name, _ in locked}
    moved = [pin for pin in packages if release(pin) not in locked and release(pin)[0] in names]
    return [
        f"{text}: {', '.join(dict.fromkeys(items))}"
        for text, items in (
            (f"Not as in {lock.file}, which does not fit the requirements", moved),
            ("Not installed, as they cannot be resolved with the rest", outcome.conflicting),
            (
                "Not installed, as they do not build here (--python takes your own environment)",
                outcome.unbuildable,
            ),
        )
        if items
    ]
