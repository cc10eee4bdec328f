import json
import re
from pathlib import Path

from typebench.adapters.base import Adapter
from typebench.adapters.support import (
    find_count,
    glob_patterns,
    has_line,
    own_or_pyproject,
    version_option,
)
from typebench.contracts.outcome import RawRun
from typebench.contracts.taxonomy import ResultClass
from typebench.contracts.work import CheckConfig, Configuration


class PyreflyAdapter(Adapter):
    name = "pyrefly"
    recorded_version = "1.5.3"
    # Earlier previews count dependencies among the files that they checked.
    oldest_version = "0.14.1"
    unresolved_codes = ("missing-import", "import-error")
    diagnostic_line = re.compile(
        r"^ ?(?:(?:ERROR|WARN) )?(?P<path>[^:\n]+\.pyi?):(?P<line>\d{1,9}):[\d:-]+ "
        # Early releases put the code after the further lines of a long message.
        r"(?P<message>.*?)(?:(?:\n  .*)* \[(?P<code>[\w-]+)\])?$",
        re.MULTILINE,
    )

    @classmethod
    def find_configuration(cls, folder: Path) -> Configuration | None:
        file, table = own_or_pyproject(folder, "pyrefly")
        if table is None:
            return None
        table = {key.replace("_", "-"): value for key, value in table.items()}
        return Configuration(
            file,
            targets=tuple(table.get("project-includes", ())),
            excluded=glob_patterns(table.get("project-excludes")),
            sets_python_version="python-version" in table,
        )

    def config_files(self, config: CheckConfig) -> dict[str, str]:
        if not self.since("0.19.1"):
            # Their keys kept changing, so these releases are given options instead.
            return {"pyrefly.toml": ""}
        python = json.dumps(str(config.python), ensure_ascii=False)
        lines = [
            # With no configuration the preset is "basic", which passes `x: int = "one"`.
            'preset = "default"',
            f'python-version = "{config.python_version}"',
            f'python-platform = "{config.platform}"',
            f"{self._interpreter_setting()} = {python}",
            'search-path = ["."]',
            "check-unannotated-defs = true",
            "use-ignore-files = false",
            "disable-project-excludes-heuristics = true",
        ]
        return {"pyrefly.toml": "\n".join(lines)}

    def _interpreter_setting(self) -> str:
        return "python-interpreter-path" if self.since("0.37.0") else "python-interpreter"

    def command(self, config: CheckConfig) -> list[str]:
        if not self.since("0.19.1"):
            settings = [
                f"--python-version={config.python_version}",
                f"--python-platform={config.platform}",
                "--search-path=.",
                *(f"--site-package-path={folder}" for folder in config.site_packages),
            ]
        elif config.configuration:
            version = version_option("--python-version", config)
            settings = [f"--{self._interpreter_setting()}={config.python}", *version]
        else:
            settings = ["--config=pyrefly.toml"]
        return [
            self.program(),
            "check",
            *settings,
            *(["--output-format=min-text"] if self.since("0.19.1") else []),
            *(["--summary=full"] if self.since("0.25.1") else []),
            f"--threads={config.cores}",
            *config.targets,
        ]

    def server_command(self, config: CheckConfig) -> list[str]:
        return [self.program(), "lsp", f"--threads={config.cores}"]

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        # Early summaries read "errors shown: 4, modules: 3" or "4 errors shown, 3 modules".
        errors = find_count(r"^ ?INFO (?:errors shown: |(?=\S+ error))#", stderr)
        warnings = find_count(r"^ ?INFO \S+ errors? \(.*?# warning", stderr) or 0
        files = find_count(
            r"^ ?INFO (?:errors .*modules: |(?:\S+ error.*?, )?(?=\S+ module))#", stderr
        )
        if errors and not self.since("0.42.1"):
            # These releases count their warning about settings that came later.
            errors -= has_line(r" *WARN .*: Extra keys found in config", stderr)
        return None if errors is None else errors + warnings, files

    def complaint(self, raw: RawRun) -> ResultClass | None:
        lost = has_line(r" ?WARN (?:[^:\n]*: )?Failed to query interpreter", raw.stderr)
        return ResultClass.FAILED_ENV if lost else None
