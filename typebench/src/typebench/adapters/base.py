"""What the engine needs to know about a checker. Nothing else may know its details."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from packaging.version import InvalidVersion, Version

from typebench.contracts.outcome import RawRun, classify_default
from typebench.contracts.taxonomy import ResultClass, Scenario
from typebench.contracts.work import CheckConfig, Configuration

# Checkers quote the user's strings and file names, so every pattern that judges a run is tied to
# the start of a line. These are Rust's, Python's and mypy's.
_CRASH = re.compile(
    r"^(?:thread '.*panicked at |Traceback \(most recent call last\):$"
    r"|(?:[^:\n]*:(?:\d+:)? )?error: INTERNAL ERROR --)",
    re.MULTILINE,
)
_QUOTED = re.compile(r"""["`']([\w.]+)["`']""")


@dataclass(frozen=True)
class Installation:
    """A checker in an environment (`prefix`), or a local `executable`."""

    spec: str
    version: str
    prefix: Path = Path()
    executable: Path | None = None
    packages: tuple[str, ...] = ()
    # What the user added to the command line.
    arguments: tuple[str, ...] = ()
    # What was asked of uv, so that it can be installed again for another Python.
    requirements: tuple[str, ...] = ()


@dataclass(frozen=True)
class Diagnostic:
    path: str
    line: int
    code: str
    message: str


@dataclass(frozen=True)
class Position:
    """Lines and columns count from 1."""

    path: str
    line: int
    column: int


@dataclass(frozen=True)
class Daemon:
    """The commands of a checker that stays running and answers a client of its own."""

    # It stays in the foreground, and writes `ready_file` once it listens.
    serve: list[str]
    ready_file: Path
    check: list[str]
    recheck: list[str]
    definition: Callable[[Position], list[str]]
    definitions_in: Callable[[str], list[Position]]


class Adapter(ABC):
    name: ClassVar[str]
    recorded_version: ClassVar[str]
    # The oldest release that the adapter can drive.
    oldest_version: ClassVar[str] = "0"
    # The options that start worker processes, where the checker's default is to start none.
    worker_options: ClassVar[tuple[str, ...]] = ()
    # Installed beside the checker.
    companions: ClassVar[tuple[str, ...]] = ()
    has_cache: ClassVar[bool] = False
    has_server: ClassVar[bool] = True
    # Only the stub does not, so only the stub is excused the proof of work.
    reads_sources: ClassVar[bool] = True
    unresolved_codes: ClassVar[tuple[str, ...]] = ("import-not-found",)
    # Exit codes for a bad flag, configuration or environment.
    refusal_codes: ClassVar[tuple[int, ...]] = (2,)
    # Matches a diagnostic line, with groups path, line, code and message.
    diagnostic_line: ClassVar[re.Pattern[str]]

    def __init__(self, installation: Installation) -> None:
        self.installation = installation

    @abstractmethod
    def command(self, config: CheckConfig) -> list[str]:
        """The command that checks `config.targets`."""

    @abstractmethod
    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        """The counts of diagnostics and files. None for one that the output lacks."""

    @classmethod
    def find_configuration(cls, folder: Path) -> Configuration | None:
        """The project's own settings for this checker, if it has any."""
        return None

    def since(self, version: str) -> bool:
        """Whether this is that release or a later one. A build without a number counts as new."""
        try:
            ours = Version(self.installation.version)
        except InvalidVersion:
            return True
        return ours >= Version(version) or ours == Version("0")

    def finishing_command(self) -> list[str]:
        """What to run in the checker's new environment, if its wheel is not the whole checker."""
        return []

    def offers_workers(self) -> bool:
        """False if the user's own arguments settle it."""
        given = self.installation.arguments
        return bool(self.worker_options) and not any(
            word.startswith(self.worker_options) for word in given
        )

    def config_files(self, config: CheckConfig) -> dict[str, str]:
        """Files to write in the source root, for both the command and the server."""
        return {}

    def variables(self, config: CheckConfig) -> dict[str, str]:
        return {}

    def server_command(self, config: CheckConfig) -> list[str]:
        return [self.program(), "server"]

    def server_settings(self, config: CheckConfig) -> dict[str, object]:
        """Answers to the server's `workspace/configuration` requests, by section."""
        return {}

    def daemon(self, config: CheckConfig) -> Daemon | None:
        return None

    def program(self) -> str:
        return str(self.installation.executable or self.installation.prefix / "bin" / self.name)

    def offers(self, scenario: Scenario) -> bool:
        if scenario is Scenario.LOOP:
            return self.reads_sources
        if scenario.uses_server:
            # Extra arguments are for the command line, and a server would ignore them.
            return self.has_server and not self.installation.arguments
        return self.has_cache or not scenario.uses_cache

    def diagnostics(self, stdout: str) -> list[Diagnostic]:
        return [
            Diagnostic(match["path"], int(match["line"]), match["code"] or "", match["message"])
            for match in self.diagnostic_line.finditer(stdout)
        ]

    def unresolved_module(self, diagnostic: Diagnostic) -> str | None:
        quoted = diagnostic.code in self.unresolved_codes and _QUOTED.search(diagnostic.message)
        return quoted[1] if quoted else None

    def complaint(self, raw: RawRun) -> ResultClass | None:
        """A failure that this checker admits only in its output."""
        return None

    def classify(self, raw: RawRun) -> ResultClass:
        """No checker's exit code is enough: several exit 0 having checked nothing."""
        by_exit = classify_default(raw)
        refused = by_exit is ResultClass.FAILED_CRASH and raw.exit_code in self.refusal_codes
        if by_exit.failed and not refused:
            return by_exit
        if _CRASH.search(raw.stderr):
            return ResultClass.FAILED_CRASH
        if complaint := self.complaint(raw):
            return complaint
        diagnostics, files = self.parse(raw.stdout, raw.stderr, raw.exit_code)
        if refused or not files or diagnostics is None:
            return ResultClass.FAILED_ENV
        if diagnostics:
            return ResultClass.DIAGNOSTICS
        return ResultClass.CLEAN if raw.exit_code == 0 else ResultClass.FAILED_CRASH
