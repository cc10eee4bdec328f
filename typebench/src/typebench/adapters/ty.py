import json
import re
from pathlib import Path

from typebench.adapters.base import Adapter, Diagnostic
from typebench.adapters.support import (
    find_count,
    glob_patterns,
    has_line,
    last_line,
    own_or_pyproject,
    version_option,
)
from typebench.contracts.outcome import RawRun
from typebench.contracts.taxonomy import ResultClass
from typebench.contracts.work import CheckConfig, Configuration

_LOCATION = r"(?P<path>[^:\n]+\.pyi?):(?P<line>\d{1,9}):\d+:"
_RULE = r"\w+\[(?P<code>[\w-]+)\]"
# How the first releases began a diagnostic.
_RULE_FIRST = re.compile(r"^(\w+\[[\w-]+\]) ([^:\n]+:\d+:\d+:)", re.MULTILINE)


class TyAdapter(Adapter):
    name = "ty"
    recorded_version = "1.5.0"
    oldest_version = "0.0.0a8"
    unresolved_codes = ("import-not-found", "unresolved-import")
    diagnostic_line = re.compile(rf"^{_LOCATION} {_RULE} (?P<message>.*)$", re.MULTILINE)

    @classmethod
    def find_configuration(cls, folder: Path) -> Configuration | None:
        file, table = own_or_pyproject(folder, "ty")
        if table is None:
            return None
        return Configuration(
            file,
            targets=tuple(table.get("src", {}).get("include", ())),
            excluded=glob_patterns(table.get("src", {}).get("exclude")),
            sets_python_version="python-version" in table.get("environment", {}),
        )

    def config_files(self, config: CheckConfig) -> dict[str, str]:
        lines = [
            "[environment]",
            f"python = {json.dumps(str(self._environment(config)), ensure_ascii=False)}",
            f'python-version = "{config.python_version}"',
            f'python-platform = "{config.platform}"',
        ]
        if self.since("0.0.1a10"):
            # Staging keeps dist and venv only where they are packages.
            lines += [
                "[src]",
                "respect-ignore-files = false",
                'exclude = ["!**/dist/", "!**/venv/"]',
            ]
        return {"ty.toml": "\n".join(lines)}

    def _environment(self, config: CheckConfig) -> Path:
        """The first releases took an environment's folder, and not its interpreter."""
        return config.python if self.since("0.0.1a10") else config.python.parents[1]

    def command(self, config: CheckConfig) -> list[str]:
        settings = ["--no-respect-ignore-files"]
        if config.configuration:
            version = version_option("--python-version", config)
            settings = [f"--python={self._environment(config)}", *version]
        elif self.since("0.0.1a10"):
            settings = ["--config-file=ty.toml"]
        return [
            self.program(),
            "check",
            *settings,
            "--output-format=concise",
            *(["--no-progress"] if self.since("0.0.1a25") else []),
            "--verbose",  # for the file count
            *config.targets,
        ]

    def diagnostics(self, stdout: str) -> list[Diagnostic]:
        return super().diagnostics(_RULE_FIRST.sub(r"\2 \1", stdout))

    def variables(self, config: CheckConfig) -> dict[str, str]:
        return {"TY_MAX_PARALLELISM": str(config.cores)}

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        diagnostics = find_count(r"^Found # diagnostic", last_line(stdout))
        if last_line(stdout) == "All checks passed!":
            diagnostics = 0
        return diagnostics, find_count(r"^INFO Indexed # file", stderr)

    def complaint(self, raw: RawRun) -> ResultClass | None:
        panicked = has_line(r"(?:[^:\n]+(?::\d+)*: )?\w+\[panic\]", raw.stdout)
        return ResultClass.FAILED_CRASH if panicked else None
