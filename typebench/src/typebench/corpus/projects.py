"""From a ProjectSpec to the sources and interpreter that every checker gets."""

import hashlib
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import ProjectInfo
from typebench.contracts.progress import SILENT, Progress
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.scratch import scratch_folder
from typebench.contracts.storage import validated
from typebench.contracts.work import Project
from typebench.corpus import git
from typebench.corpus.catalog import CORPUS, PYTHON_VERSION
from typebench.corpus.configured import (
    describe_configuration,
    find_configurations,
    follow_configurations,
)
from typebench.corpus.environment import ChosenEnvironment, choose_environment, existing
from typebench.corpus.imports import imported_modules
from typebench.corpus.isolation import isolate
from typebench.corpus.releases import install_corpus_project, unpack_release
from typebench.corpus.sources import Sources, choose_sources, read_libraries
from typebench.corpus.workspace import Workspace
from typebench.provision import environments


def locate(text: str, python_version: str | None = None) -> ProjectSpec:
    """A corpus name, a release or a folder, as a user types it. `./click` is the folder.

    `NAME==latest` is the newest release for `python_version`, or for any Python.

    >>> locate("Flask==3.1.0").pypi
    'Flask==3.1.0'
    """
    if text.lower() in CORPUS:
        return ProjectSpec(name=text.lower())
    folder = Path(text).expanduser().resolve()
    if (release := re.fullmatch(r"(\w[\w.-]*)(\[[\w,-]+\])?==(\S+)", text)) and not folder.is_dir():
        version = environments.release_version(
            release[1], release[3], python_version or environments.NEWEST_PYTHON
        )
        fields = {"name": release[1].lower(), "pypi": f"{release[1]}{release[2] or ''}=={version}"}
        return validated(ProjectSpec, fields, "the project")
    if not text or not folder.is_dir():
        raise TypebenchError(
            f"{text!r} is neither a folder nor a corpus project ({', '.join(CORPUS)}). "
            "For a release on PyPI, write NAME==VERSION or NAME==latest."
        )
    return ProjectSpec(name=folder.name or "root", path=str(folder))


def check_exists(spec: ProjectSpec) -> None:
    if spec.path and not Path(spec.path).is_dir():
        raise TypebenchError(f"{spec.path} is not a folder. Correct the path of {spec.name}.")
    if not (spec.path or spec.pypi or spec.git or spec.name in CORPUS):
        raise TypebenchError(
            f"{spec.name!r} is not a corpus project ({', '.join(CORPUS)}). "
            "Give it a path, pypi or git."
        )


def prepare(
    spec: ProjectSpec, progress: Progress = SILENT, pins: Sequence[str] | None = None
) -> Project:
    """Read the project's sources and find or install its environment, running none of its code.

    `pins` holds the dependencies at the versions of an earlier run.

        print(prepare(locate("click")).info.lines)
    """
    check_exists(spec)
    if spec.pypi:
        folder = unpack_release(spec.pypi, spec.python_version, progress)
        extras = re.findall(r"[\w.-]+", "".join(re.findall(r"\[.*\]", spec.pypi)))
        spec = spec.model_copy(update={"extras": [*spec.extras, *extras]})
        return _from_folder(spec, _Tree(spec.pypi or "", folder, top=folder), progress, pins)
    if not (spec.path or spec.git):
        return _from_corpus(spec, progress)
    if not spec.commit:
        return _from_folder(spec, _Tree("folder", Path(spec.path or "").resolve()), progress, pins)
    with scratch_folder() as scratch:
        if spec.path:
            working_tree = git.top_of(Path(spec.path))
            top = scratch / working_tree.name
            commit = git.export(working_tree, spec.commit, top)
            git.add_unversioned(working_tree, top)
            folder = top / Path(spec.path).resolve().relative_to(working_tree)
        else:
            working_tree = None
            folder = top = scratch / "checkout"
            commit = git.export(git.clone(spec.git or "", spec.commit, progress), spec.commit, top)
        if not folder.is_dir():
            raise TypebenchError(f"{spec.path} is not in commit {commit}. Pick a later one.")
        tree = _Tree(f"commit {commit}", folder, top, working_tree)
        return _from_folder(spec, tree, progress, pins)


@dataclass(frozen=True)
class _Tree:
    origin: str
    folder: Path
    # For a copy: its top, and the user's working tree, where a `.venv` may be.
    top: Path | None = None
    working_tree: Path | None = None


def _from_corpus(spec: ProjectSpec, progress: Progress) -> Project:
    if spec.as_configured or spec.extras or spec.groups:
        raise TypebenchError(
            f"The corpus's {spec.name} has a fixed environment and no configuration. For "
            "--as-configured, --extra and --group, give a checkout of it."
        )
    spec = spec.model_copy(update={"python_version": spec.python_version or PYTHON_VERSION})
    prefix = install_corpus_project(spec.name, spec.python_version or "", progress)
    named = spec.sources or CORPUS[spec.name].packages
    sources = choose_sources(prefix / "source", named, spec.exclude, tests=spec.tests)
    environment = existing(spec, Path(spec.python or prefix), spec.python or "the corpus lock")
    files, notes = sources.read()
    info = _describe(CORPUS[spec.name].release, sources, files, environment, notes)
    libraries = read_libraries([sources.folder] if spec.sources else [], files)
    return Project(info, files, environment.interpreter, spec.allow_unresolved, libraries)


def _from_folder(
    spec: ProjectSpec, tree: _Tree, progress: Progress, pins: Sequence[str] | None
) -> Project:
    workspace = Workspace(tree.folder, tree.top, needs_manifests=not spec.python)
    sources = choose_sources(
        tree.folder,
        spec.sources,
        spec.exclude,
        tests=spec.tests,
        nested_tests=spec.as_configured,
        members=workspace.root.members or (),
    )
    owners = workspace.owners(sources.tops)
    homes = [manifest.folder for manifest in (*owners, workspace.root)]
    home, configurations = find_configurations(homes, strict=spec.as_configured)
    own_layout = None
    if spec.as_configured:
        if home is None:
            raise TypebenchError(
                f"{spec.name} configures no checker. Leave out --as-configured, or give the "
                "folder that holds the configuration."
            )
        own_layout = follow_configurations(spec, sources, home, configurations)
    files, notes = sources.read()

    working_tree = tree.working_tree or workspace.top
    modules = {module for source in files.values() for module in imported_modules(source)}
    environment = choose_environment(
        spec, workspace, owners, modules, working_tree=working_tree, pins=pins, progress=progress
    )
    info = _describe(tree.origin, sources, files, environment, notes)
    info.as_configured = spec.as_configured
    info.configurations = {name: describe_configuration(c) for name, c in configurations.items()}

    isolated = isolate(environment.interpreter, working_tree)
    local = [workspace.top / path for path in (*isolated.import_roots, *isolated.projects)]
    # What --source leaves out can still be imported.
    local += environment.local + ([owner.folder for owner in owners] if spec.sources else [])
    base = home if own_layout else tree.folder
    return Project(
        info,
        files,
        isolated.interpreter,
        spec.allow_unresolved,
        libraries=read_libraries(local, files),
        origins={name: os.path.relpath(path, base) for name, path in sources.paths.items()},
        own_layout=own_layout,
    )


def _describe(
    origin: str,
    sources: Sources,
    files: dict[str, bytes],
    environment: ChosenEnvironment,
    notes: list[str],
) -> ProjectInfo:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(b"%b\0%d\0%b" % (os.fsencode(name), len(content), content))
    return ProjectInfo(
        origin=origin,
        sources=[sources.relative(top) for top in sources.tops],
        files=len(files),
        lines=sum(len(content.splitlines()) for content in files.values()),
        digest=digest.hexdigest(),
        python_version=environment.python_version,
        platform=sys.platform,
        environment=environment.description,
        environment_is_declared=environment.is_declared,
        packages=environments.installed(environment.interpreter.search_path),
        notes=notes + environment.notes,
    )
