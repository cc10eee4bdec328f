import json
from pathlib import Path

from typebench.adapters.base import Adapter
from typebench.adapters.support import (
    MYPY_STYLE_LINE,
    mypy_style_configuration,
    mypy_style_counts,
    tool_table,
    version_option,
)
from typebench.contracts.work import CheckConfig, Configuration


class ZubanAdapter(Adapter):
    name = "zuban"
    recorded_version = "0.11.1"
    # Earlier releases run only with a licence file.
    oldest_version = "0.0.15"
    diagnostic_line = MYPY_STYLE_LINE

    @classmethod
    def find_configuration(cls, folder: Path) -> Configuration | None:
        table = tool_table(folder, "zuban")
        return None if table is None else mypy_style_configuration("pyproject.toml", table)

    def _is_one_program(self) -> bool:
        """The first releases had zmypy and zubanls instead of subcommands."""
        return self.since("0.0.20") or bool(self.installation.executable)

    def server_command(self, config: CheckConfig) -> list[str]:
        if self._is_one_program():
            return super().server_command(config)
        return [str(Path(self.program()).with_name("zubanls"))]

    def config_files(self, config: CheckConfig) -> dict[str, str]:
        lines = [
            "[tool.zuban]" if self.since("0.0.22") else "[tool.mypy]",
            f'python_version = "{config.python_version}"',
            f'platform = "{config.platform}"',
            f"python_executable = {json.dumps(str(config.python), ensure_ascii=False)}",
            "check_untyped_defs = true",
        ]
        return {"pyproject.toml": "\n".join(lines)}

    def command(self, config: CheckConfig) -> list[str]:
        program = [self.program(), "check"]
        if not self._is_one_program():
            program = [str(Path(self.program()).with_name("zmypy"))]
        if config.configuration:
            version = version_option("--python-version", config)
            settings = [f"--python-executable={config.python}", *version]
        else:
            mode = "--mode=default" if self.since("0.5.0") else "--no-mypy-compatible"
            settings = [mode, "--config-file=pyproject.toml"]
        if not self._is_one_program():
            settings.append("--show-error-codes")
        return [*program, *settings, *config.targets]

    def variables(self, config: CheckConfig) -> dict[str, str]:
        return {"RAYON_NUM_THREADS": str(config.cores)}

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        return mypy_style_counts(stdout)
