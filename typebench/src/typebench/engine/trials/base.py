"""One checker, set up in a private copy of the project and ready to be run repeatedly."""

import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from typebench.adapters.base import Adapter
from typebench.contracts.errors import TypebenchError
from typebench.contracts.models import Proof
from typebench.contracts.taxonomy import ResultClass, Route, Scenario, ThreadMode, Timer
from typebench.contracts.work import CheckConfig, Project
from typebench.engine.memory.peak import Peak
from typebench.engine.proof.planting import Plant, most_imported, plant_edit
from typebench.provision.checkers import install_for
from typebench.provision.environments import site_packages
from typebench.provision.overlay import build_overlay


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
    instructions: int | None = None
    route: Route | None = None
    importer_s: float | None = None
    definition_s: float | None = None

    def short_of_work(self, reason: str) -> "Observation":
        return replace(self, result_class=ResultClass.FAILED_ENV, detail=reason)


class Trial(ABC):
    def __init__(
        self, adapter: Adapter, project: Project, conditions: Conditions, scratch: Path
    ) -> None:
        self.adapter = adapter
        self.project = project
        self.conditions = conditions
        self.scratch = scratch
        layout = project.own_layout
        configuration = layout.configurations.get(adapter.name) if layout else None
        # The checked files, under the paths that they have in this checker's copy.
        self.files = project.files
        self._layout = layout if configuration else None
        targets = tuple(sorted({path.split("/")[0] for path in project.files}))
        if layout and layout.unchecked:
            targets = tuple(sorted(project.files))
        if layout and configuration:
            self.files = {
                path: layout.files.get(path, project.files[name])
                for name, path in project.origins.items()
            }
            targets = layout.targets[adapter.name]
        python = project.interpreter.executable
        if project.needs_overlay or configuration:
            python = self._overlay("venv")
        hosts_plugins = (
            configuration and configuration.plugins and adapter.installation.requirements
        )
        self.config = CheckConfig(
            root=scratch / "project",
            targets=targets,
            python=python,
            python_version=project.info.python_version,
            platform=project.info.platform,
            cores=conditions.cores,
            cache_dir=scratch / "home",
            keep_cache=conditions.scenario.uses_cache,
            configuration=configuration,
            plugin_host=scratch / "host/bin/python" if hosts_plugins else None,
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

    @property
    def may_skip_work(self) -> bool:
        """Whether the user chose the checker's settings, so that doing less is no fault."""
        return bool(self.project.own_layout or self.adapter.installation.arguments)

    def offers_workers(self) -> bool:
        return False

    def use_workers(self, workers: bool) -> None:
        self.config = replace(self.config, workers=workers)

    def stage(self, files: dict[str, bytes]) -> None:
        shutil.rmtree(self.config.root, ignore_errors=True)
        if self._layout:
            files = self._layout.files | files
        else:
            settings = self.adapter.config_files(self.config)
            files = files | {name: text.encode() for name, text in settings.items()}
            files |= self.project.own_layout.unchecked if self.project.own_layout else {}
        for name, content in files.items():
            path = self.config.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        if self.config.plugin_host and not self.config.plugin_host.exists():
            self._build_plugin_host()
        self.forget()

    def _overlay(self, name: str, first: Sequence[Path] = ()) -> Path:
        """In its own layout the copy is installed in editable form, as the project is in CI."""
        roots = self._layout.import_roots if self._layout else ()
        return build_overlay(
            self.scratch / name,
            self.project.interpreter,
            files=self.project.libraries,
            folders=[self.scratch / "project" / root for root in roots],
            first=first,
        )

    def _build_plugin_host(self) -> None:
        """A plugin imports the project's packages, so the checker must run on their Python."""
        interpreter, info = self.project.interpreter, self.project.info
        if info.environment_is_declared and interpreter.version != info.python_version:
            raise TypebenchError(
                f"Its plugins need Python {info.python_version}, which was not found. Install it, "
                f"for instance with `uv python install {info.python_version}`."
            )
        checker = install_for(interpreter.executable, self.adapter).installation
        self._overlay("host", first=[site_packages(checker.prefix)])

    def cited(self, text: str) -> str:
        """A checker's words, with the user's paths in place of the copy's."""
        origins = {} if self._layout else self.project.origins
        text = text.replace(f"{self.config.root}/", "")
        return re.sub(r"[\w./-]+\.pyi?\b", lambda path: origins.get(path[0], path[0]), text)

    def forget(self) -> None:
        """Empty the checker's cache, home and temporary folder, which are all one."""
        shutil.rmtree(self.config.cache_dir, ignore_errors=True)
        self.config.cache_dir.mkdir()

    def variables(self) -> dict[str, str]:
        """None of the user's own: MYPYPATH or NODE_OPTIONS would change one checker's work."""
        bytecode = {"PYTHONDONTWRITEBYTECODE": "1"}
        if self.config.plugin_host:
            # What plugins import is compiled once, and outside the user's environment.
            bytecode = {"PYTHONPYCACHEPREFIX": str(self.scratch / "bytecode")}
        return {
            "PATH": f"{self.config.python.parent}{os.pathsep}{os.defpath}",
            "HOME": str(self.config.cache_dir),
            "TMPDIR": str(self.config.cache_dir),
            "NO_COLOR": "1",
            "PYTHONUTF8": "1",
            **bytecode,
            **self.adapter.variables(self.config),
        }

    def next_edit(self) -> tuple[bytes, Plant]:
        """The most imported file, with an error that no earlier run has seen."""
        self._revision += 1
        path = self._edited_path = self._edited_path or most_imported(self.project.files)
        if self._layout:
            path = self.project.origins[path]
        return plant_edit(path, self.files[path], self._revision, annotated=self.may_skip_work)
