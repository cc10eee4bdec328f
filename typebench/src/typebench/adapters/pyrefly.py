import json
import re

from typebench.adapters.base import Adapter
from typebench.adapters.support import find_count, has_line
from typebench.contracts.outcome import RawRun
from typebench.contracts.taxonomy import ResultClass
from typebench.contracts.work import CheckConfig


class PyreflyAdapter(Adapter):
    name = "pyrefly"
    recorded_version = "1.5.3"
    unresolved_codes = ("missing-import",)
    diagnostic_line = re.compile(
        r"^ ?(?:ERROR|WARN) (?P<path>[^:\n]+\.pyi?):(?P<line>\d{1,9}):[\d:-]+ "
        r"(?P<message>.*?)(?: \[(?P<code>[\w-]+)\])?$",
        re.MULTILINE,
    )

    def config_files(self, config: CheckConfig) -> dict[str, str]:
        lines = [
            # With no configuration the preset is "basic", which passes `x: int = "one"`.
            'preset = "default"',
            f'python-version = "{config.python_version}"',
            f'python-platform = "{config.platform}"',
            f"python-interpreter-path = {json.dumps(str(config.python), ensure_ascii=False)}",
            'search-path = ["."]',
            "check-unannotated-defs = true",
            "use-ignore-files = false",
            "disable-project-excludes-heuristics = true",
        ]
        return {"pyrefly.toml": "\n".join(lines)}

    def command(self, config: CheckConfig) -> list[str]:
        return [
            self.program(),
            "check",
            "--config=pyrefly.toml",
            "--output-format=min-text",
            "--summary=full",
            f"--threads={config.cores}",
            *config.targets,
        ]

    def server_command(self, config: CheckConfig) -> list[str]:
        return [self.program(), "lsp", f"--threads={config.cores}"]

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        errors = find_count(r"^ ?INFO # error", stderr)
        warnings = find_count(r"^ ?INFO \S+ errors? \(.*?# warning", stderr) or 0
        files = find_count(r"^ ?INFO # module", stderr)
        return None if errors is None else errors + warnings, files

    def complaint(self, raw: RawRun) -> ResultClass | None:
        lost = has_line(r" ?WARN (?:[^:\n]*: )?Failed to query interpreter", raw.stderr)
        return ResultClass.FAILED_ENV if lost else None
