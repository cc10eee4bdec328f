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
class Project:
    """Sources held in memory, so that no checker ever runs inside the user's folder."""

    info: ProjectInfo
    files: dict[str, bytes]
    interpreter: Interpreter
    allow_unresolved: bool = False
    # Local packages that the sources may import. They are seen as installed, and not checked.
    libraries: dict[str, bytes] = field(default_factory=dict)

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
