import json

from typebench.adapters.base import Adapter
from typebench.adapters.support import MYPY_STYLE_LINE, mypy_style_counts
from typebench.contracts.work import CheckConfig


class ZubanAdapter(Adapter):
    name = "zuban"
    recorded_version = "0.11.1"
    diagnostic_line = MYPY_STYLE_LINE

    def config_files(self, config: CheckConfig) -> dict[str, str]:
        lines = [
            "[tool.zuban]",
            f'python_version = "{config.python_version}"',
            f'platform = "{config.platform}"',
            f"python_executable = {json.dumps(str(config.python), ensure_ascii=False)}",
            "check_untyped_defs = true",
        ]
        return {"pyproject.toml": "\n".join(lines)}

    def command(self, config: CheckConfig) -> list[str]:
        return [
            self.program(),
            "check",
            "--mode=default",
            "--config-file=pyproject.toml",
            *config.targets,
        ]

    def variables(self, config: CheckConfig) -> dict[str, str]:
        return {"RAYON_NUM_THREADS": str(config.cores)}

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        return mypy_style_counts(stdout)
