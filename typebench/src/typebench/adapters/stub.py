"""Drives the fake checker, which can end in every class of result on demand."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from typebench.adapters.base import Adapter, Installation
from typebench.adapters.support import coerce_count, json_object
from typebench.contracts.config import CheckConfig
from typebench.contracts.outcome import RawRun, classify_default
from typebench.contracts.taxonomy import ResultClass

_FAKE_CHECKER = Path(__file__).parents[1] / "_internal" / "fake_checker.py"


@dataclass
class StubSettings:
    exit_code: int = 0
    diagnostics: int = 0
    files: int = 1
    sleep: float = 0.0
    signal: int | None = None
    fail_after_runs: int | None = None
    state_file: str | None = None


class StubAdapter(Adapter):
    """Takes the fields of StubSettings as keywords."""

    name = "stub"
    recorded_version = "0"
    has_server = False
    reads_sources = False

    def __init__(self, *, missing_binary: bool = False, **settings: Any) -> None:
        python = _FAKE_CHECKER.with_name("missing") if missing_binary else Path(sys.executable)
        super().__init__(Installation("stub", self.recorded_version, executable=python))
        self.settings = StubSettings(**settings)

    def command(self, config: CheckConfig) -> list[str]:
        flags = [
            f"--{name.replace('_', '-')}={value}"
            for name, value in vars(self.settings).items()
            if value is not None
        ]
        return [self.program(), "-I", "-S", str(_FAKE_CHECKER), *flags]

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        summary = json_object(stdout)
        return coerce_count(summary.get("diagnostics")), coerce_count(summary.get("files"))

    def classify(self, raw: RawRun) -> ResultClass:
        return classify_default(raw)
