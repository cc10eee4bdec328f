"""The work that every checker is given."""

from dataclasses import dataclass, field
from itertools import dropwhile
from pathlib import Path

from typebench.contracts.models import ProjectInfo


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    version: str
    search_path: tuple[Path, ...]
    # Installed files and folders that checkers must not see, as they lead to the working tree.
    hidden: frozenset[Path] = frozenset()

    @property
    def site_packages(self) -> list[Path]:
        return [p for p in self.search_path if p.name.endswith("-packages") and p.is_dir()]

    @property
    def editable_paths(self) -> list[Path]:
        """What `.pth` files added. The standard library comes before the first site-packages."""
        added = dropwhile(lambda path: not path.name.endswith("-packages"), self.search_path)
        return [path for path in added if not path.name.endswith("-packages") and path.is_dir()]


@dataclass(frozen=True)
class Configuration:
    """What typebench needs to know of a project's own settings for one checker."""

    file: str
    # The paths, globs or dotted names that it checks when its command line names none.
    targets: tuple[str, ...] = ()
    # Regular expressions, searched for in relative paths.
    excluded: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    sets_python_version: bool = False


@dataclass(frozen=True)
class OwnLayout:
    """The project's folder as it is, for the checkers that it configures."""

    files: dict[str, bytes]
    # By checker.
    configurations: dict[str, Configuration]
    # What to name on each one's command line: nothing where its configuration names the files.
    targets: dict[str, tuple[str, ...]]
    # The folders that the sources are imported from.
    import_roots: tuple[str, ...]
    # Modules that no configuration checks. The other checkers may import them from their copy.
    unchecked: dict[str, bytes]


@dataclass(frozen=True)
class Project:
    """Sources held in memory, so that no checker ever runs inside the user's folder."""

    info: ProjectInfo
    files: dict[str, bytes]
    interpreter: Interpreter
    allow_unresolved: bool = False
    # Local packages that the sources may import. They are seen as installed, and not checked.
    libraries: dict[str, bytes] = field(default_factory=dict)
    # Where the user keeps each of `files`.
    origins: dict[str, str] = field(default_factory=dict)
    # Set for a run as configured.
    own_layout: OwnLayout | None = None

    @property
    def needs_overlay(self) -> bool:
        return bool(self.libraries or self.interpreter.hidden)


@dataclass(frozen=True)
class CheckConfig:
    """One checker's task. Commands run in `root`, and `targets` are relative to it."""

    root: Path
    targets: tuple[str, ...]
    python: Path
    python_version: str
    platform: str
    cores: int
    cache_dir: Path
    keep_cache: bool = False
    # Whether to start worker processes, in a checker whose default is not to.
    workers: bool = False
    # The project's own, where the checker is to follow it instead of typebench's.
    configuration: Configuration | None = None
    # An interpreter that has both the checker and the project's packages, for plugins.
    plugin_host: Path | None = None

    @property
    def site_packages(self) -> list[Path]:
        return sorted(self.python.parents[1].glob("lib/python*/*-packages"))
