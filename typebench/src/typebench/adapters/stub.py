"""Drives the fake checker, which can end in every class of result on demand."""

import sys
from pathlib import Path

from typebench.adapters.base import Adapter, Installation
from typebench.adapters.support import coerce_count, json_object
from typebench.contracts.outcome import RawRun, classify_default
from typebench.contracts.taxonomy import ResultClass
from typebench.contracts.work import CheckConfig

_FAKE_CHECKER = Path(__file__).parents[1] / "_internal" / "fake_checker.py"


class StubAdapter(Adapter):
    """`state_file` counts the runs, for `fail_after_runs`.

    >>> StubAdapter(exit_code=1, diagnostics=3).parse('{"diagnostics": 3, "files": 1}', "", 1)
    (3, 1)
    """

    name = "stub"
    recorded_version = "0"
    has_server = False
    reads_sources = False

    def __init__(
        self,
        *,
        exit_code: int = 0,
        diagnostics: int = 0,
        files: int = 1,
        sleep: float = 0.0,
        signal: int | None = None,
        fail_after_runs: int | None = None,
        state_file: str | None = None,
        missing_binary: bool = False,
    ) -> None:
        python = _FAKE_CHECKER.with_name("missing") if missing_binary else Path(sys.executable)
        super().__init__(Installation("stub", self.recorded_version, executable=python))
        self._flags = {
            "--exit-code": exit_code,
            "--diagnostics": diagnostics,
            "--files": files,
            "--sleep": sleep,
            "--signal": signal,
            "--fail-after-runs": fail_after_runs,
            "--state-file": state_file,
        }

    def command(self, config: CheckConfig) -> list[str]:
        flags = [f"{flag}={value}" for flag, value in self._flags.items() if value is not None]
        return [self.program(), "-I", "-S", str(_FAKE_CHECKER), *flags]

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        summary = json_object(stdout)
        return coerce_count(summary.get("diagnostics")), coerce_count(summary.get("files"))

    def classify(self, raw: RawRun) -> ResultClass:
        return classify_default(raw)
