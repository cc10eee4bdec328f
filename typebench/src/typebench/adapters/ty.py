import json
import re

from typebench.adapters.base import Adapter
from typebench.adapters.support import find_count, has_line, last_line
from typebench.contracts.outcome import RawRun
from typebench.contracts.taxonomy import ResultClass
from typebench.contracts.work import CheckConfig


class TyAdapter(Adapter):
    name = "ty"
    recorded_version = "1.5.0"
    unresolved_codes = ("import-not-found", "unresolved-import")
    diagnostic_line = re.compile(
        r"^(?P<path>[^:\n]+\.pyi?):(?P<line>\d{1,9}):\d+: \w+\[(?P<code>[\w-]+)\] (?P<message>.*)$",
        re.MULTILINE,
    )

    def config_files(self, config: CheckConfig) -> dict[str, str]:
        lines = [
            "[environment]",
            f"python = {json.dumps(str(config.python), ensure_ascii=False)}",
            f'python-version = "{config.python_version}"',
            f'python-platform = "{config.platform}"',
            "[src]",
            "respect-ignore-files = false",
            # Staging keeps these two only where they are packages.
            'exclude = ["!**/dist/", "!**/venv/"]',
        ]
        return {"ty.toml": "\n".join(lines)}

    def command(self, config: CheckConfig) -> list[str]:
        return [
            self.program(),
            "check",
            "--config-file=ty.toml",
            "--output-format=concise",
            "--no-progress",
            "--verbose",  # for the file count
            *config.targets,
        ]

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
