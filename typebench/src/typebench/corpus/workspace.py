"""The packages that live with a project. They are read from disk, and never from an index."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from typebench.contracts.errors import TypebenchError
from typebench.corpus.layout import may_hold_projects, may_hold_requirements
from typebench.corpus.manifests import is_project, read_manifest, requirements
from typebench.corpus.manifests.manifest import UNNAMED, Manifest
from typebench.provision.resolver import parsed

# As deep as `libs/partners/name`.
_SEARCH_DEPTH = 3


@dataclass
class Needs:
    """A list of requirements, with the local ones followed to what they require in turn."""

    external: list[str] = field(default_factory=list)
    local: list[Manifest] = field(default_factory=list)
    # Local names whose folder is not there.
    absent: list[str] = field(default_factory=list)


def project_root(folder: Path, boundary: Path | None) -> Path:
    """A package's metadata and environment lie above it, but not above its repository."""

    def is_top(path: Path) -> bool:
        return path in (boundary, path.parent) or (path / ".git").exists()

    while (folder / "__init__.py").exists() and not (folder / "pyproject.toml").exists():
        if is_top(folder):
            break
        folder = folder.parent
    return folder.parent if folder.name == "src" and not is_top(folder) else folder


def _nested_projects(folder: Path, depth: int = _SEARCH_DEPTH) -> list[Path]:
    found: list[Path] = []
    with suppress(PermissionError):
        for child in sorted(folder.iterdir()) if depth else ():
            if child.is_dir() and not child.is_symlink() and may_hold_projects(child):
                if is_project(child):
                    found.append(child)
                found += _nested_projects(child, depth - 1)
    return found


class Workspace:
    """A project, with the members of its uv workspace or else the packages of its repository."""

    def __init__(
        self, folder: Path, boundary: Path | None = None, *, needs_manifests: bool = True
    ) -> None:
        """Nothing above `boundary` is looked at. By default that is the repository's top."""
        self._manifests: dict[Path, Manifest] = {}
        self._needs_manifests = needs_manifests
        self.project = self.manifest(project_root(folder.resolve(), boundary))
        above = [self.project.folder, *self.project.folder.parents]
        boundary = boundary or next((path for path in above if (path / ".git").exists()), None)
        self.above = above[: above.index(boundary) + 1] if boundary in above else above
        self.top = boundary or self.project.folder
        self.root = next(filter(self._lists_project, self._readable(self.above)), self.project)
        self.members: list[Manifest]
        if self.root.members is None:
            self.members = self._readable([self.top, *_nested_projects(self.top)])
        else:
            self.top = boundary or self.root.folder
            self.members = [self.root, *map(self.manifest, self.root.members)]
        # A name maps to None if it is declared to be local, and is nowhere to be found.
        self.local: dict[str, Path | None] = {}
        for manifest in (*self.members, self.project):
            self._learn(manifest)

    def manifest(self, folder: Path) -> Manifest:
        if folder not in self._manifests:
            try:
                self._manifests[folder] = read_manifest(folder)
            except TypebenchError:
                if self._needs_manifests:
                    raise
                self._manifests[folder] = Manifest(folder)
        return self._manifests[folder]

    def owners(self, tops: Iterable[Path]) -> list[Manifest]:
        """The project, and those inside it that hold these sources."""
        folder = self.project.folder
        inside = [path for top in tops for path in top.parents if folder in path.parents]
        owners = [self.project, *map(self.manifest, filter(is_project, dict.fromkeys(inside)))]
        if not any(owner.declared_in for owner in owners):
            # A repository may keep one list at its top, for a `backend` folder.
            outer = self._readable(path for path in self.above if path.is_relative_to(self.top))
            owners += [manifest for manifest in outer if manifest.declared_in][:1]
        if not any(owner.declared_in for owner in owners):
            self._adopt_requirements_from_below()
        for owner in owners:
            self._learn(owner)
        return owners

    def _adopt_requirements_from_below(self) -> None:
        """Some keep their only list with their deployment files, as `docker/requirements.txt`."""
        found = self.project.folder.glob("*/requirements.txt")
        files = [file for file in found if may_hold_requirements(file.parent)]
        if len(files) == 1:
            requirements.read_main(files[0], self.project)
            requirements.read_others(files[0].parent, self.project)

    def _readable(self, folders: Iterable[Path]) -> list[Manifest]:
        """A neighbour's broken file, or a template, is not this project's problem."""
        found: list[Manifest] = []
        for folder in folders:
            with suppress(TypebenchError, OSError):
                found.append(self.manifest(folder))
        return found

    def _lists_project(self, manifest: Manifest) -> bool:
        if manifest.members is None:
            return False
        return self.project.folder in (manifest.folder, *manifest.members)

    def _learn(self, manifest: Manifest) -> None:
        for name, folder in {**manifest.local, manifest.name: manifest.folder}.items():
            if name and (folder or name not in self.local):
                self.local[name] = folder

    def _local_folder(self, requirement: Requirement) -> Path | None:
        url = urlsplit(requirement.url or "")
        if url.scheme == "file" and not Path(unquote(url.path)).is_file():
            return Path(unquote(url.path))
        return self.local.get(canonicalize_name(requirement.name))

    def needs(self, lines: Iterable[str], python_version: str) -> Needs:
        target = {"python_version": python_version, "python_full_version": f"{python_version}.0"}
        needs = Needs()
        seen: set[str] = set()
        pending = list(lines)
        # The list grows as local packages are followed.
        for line in pending:
            if line in seen:
                continue
            seen.add(line)
            requirement = parsed(line)
            if requirement is None:
                needs.external.append(line)
                continue
            name = canonicalize_name(requirement.name)
            folder = self._local_folder(requirement)
            if not (folder or name in self.local):
                needs.external.append(line)
            elif requirement.marker and not requirement.marker.evaluate(target):
                self.local.setdefault(name, folder)
            elif folder and folder.is_dir():
                manifest = self.manifest(folder)
                self._learn(manifest)
                self.local[name] = folder
                needs.local += [] if manifest in needs.local else [manifest]
                pending += manifest.requirements
                for extra in sorted(requirement.extras):
                    pending += manifest.extras.get(canonicalize_name(extra), ())
            else:
                self.local.setdefault(name, None)
                needs.absent.append(str(folder) if name == UNNAMED else name)
        self.local.pop(UNNAMED, None)
        # A name may turn out to be local only after it was first met.
        if any(r and canonicalize_name(r.name) in self.local for r in map(parsed, needs.external)):
            return self.needs(pending, python_version)
        return needs
