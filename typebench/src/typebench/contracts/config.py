"""The work that every checker is given."""

from dataclasses import dataclass
from pathlib import Path

from typebench.contracts.models import ProjectInfo


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    version: str
    search_path: tuple[Path, ...]


@dataclass(frozen=True)
class Project:
    """Sources held in memory, so that no checker ever runs inside the user's folder."""

    info: ProjectInfo
    files: dict[str, bytes]
    interpreter: Interpreter
    allow_unresolved: bool = False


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
