"""One checker, set up in a private copy of the project and ready to be run repeatedly."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from typebench.adapters.base import Adapter
from typebench.contracts.models import Proof
from typebench.contracts.taxonomy import ResultClass, Scenario, ThreadMode, Timer
from typebench.contracts.work import CheckConfig, Project
from typebench.engine.memory.peak import Peak
from typebench.engine.proof.planting import Plant, most_imported, plant_edit
from typebench.provision.overlay import build_overlay

MAX_DETAIL_CHARACTERS = 2000


@dataclass(frozen=True)
class Conditions:
    """What all the checkers of one comparison share."""

    scenario: Scenario
    cores: int
    # Empty where nothing is to be pinned.
    cpus: Sequence[int]
    timeout: float

    @property
    def thread_mode(self) -> ThreadMode:
        return ThreadMode.PINNED if self.cpus else ThreadMode.ALL_CORES


@dataclass(frozen=True)
class Observation:
    result_class: ResultClass
    wall_s: float = 0.0
    cpu_s: float | None = None
    exit_code: int | None = None
    diagnostics: int | None = None
    files: int | None = None
    detail: str | None = None
    pinned_cpus: tuple[int, ...] | None = None
    peak: Peak | None = None
    proof: Proof | None = None
    delivery: Literal["push", "pull"] | None = None

    def short_of_work(self, reason: str) -> "Observation":
        return replace(self, result_class=ResultClass.FAILED_ENV, detail=reason)


def excerpt(text: str) -> str:
    """Causes are printed first by some programs and last by others."""
    text, half = text.strip(), MAX_DETAIL_CHARACTERS // 2
    return text if len(text) <= 2 * half else f"{text[:half]}\n[...]\n{text[-half:]}"


class Trial(ABC):
    def __init__(
        self, adapter: Adapter, project: Project, conditions: Conditions, scratch: Path
    ) -> None:
        self.adapter = adapter
        self.project = project
        self.conditions = conditions
        self.scratch = scratch
        python = project.interpreter.executable
        if project.needs_overlay:
            python = build_overlay(scratch / "venv", project.interpreter, files=project.libraries)
        self.config = CheckConfig(
            root=scratch / "project",
            targets=tuple(sorted({path.split("/")[0] for path in project.files})),
            python=python,
            python_version=project.info.python_version,
            platform=project.info.platform,
            cores=conditions.cores,
            cache_dir=scratch / "home",
            keep_cache=conditions.scenario.uses_cache,
        )
        self._revision = 0
        self._edited_path = ""

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def probe(self) -> Observation:
        """An untimed run that carries the proof of work."""

    @abstractmethod
    def time(self, timer: Timer) -> Observation: ...

    @abstractmethod
    def measure_memory(self) -> Observation:
        """An untimed run that carries peak memory."""

    def stage(self, files: dict[str, bytes]) -> None:
        shutil.rmtree(self.config.root, ignore_errors=True)
        settings = self.adapter.config_files(self.config)
        for name, content in (files | {n: text.encode() for n, text in settings.items()}).items():
            path = self.config.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self.forget()

    def forget(self) -> None:
        """Empty the checker's cache, home and temporary folder, which are all one."""
        shutil.rmtree(self.config.cache_dir, ignore_errors=True)
        self.config.cache_dir.mkdir()

    def variables(self) -> dict[str, str]:
        """None of the user's own: MYPYPATH or NODE_OPTIONS would change one checker's work."""
        return {
            "PATH": f"{self.config.python.parent}{os.pathsep}{os.defpath}",
            "HOME": str(self.config.cache_dir),
            "TMPDIR": str(self.config.cache_dir),
            "NO_COLOR": "1",
            "PYTHONUTF8": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            **self.adapter.variables(self.config),
        }

    def next_edit(self) -> tuple[bytes, Plant]:
        """The most imported file, with an error that no earlier run has seen."""
        self._revision += 1
        path = self._edited_path = self._edited_path or most_imported(self.project.files)
        return plant_edit(path, self.project.files[path], self._revision)
