import os

from typebench.adapters.base import Adapter
from typebench.adapters.support import MYPY_STYLE_LINE, mypy_style_counts
from typebench.contracts.work import CheckConfig


class MypyAdapter(Adapter):
    name = "mypy"
    recorded_version = "2.5.0"
    has_cache = True
    has_server = False
    diagnostic_line = MYPY_STYLE_LINE

    def command(self, config: CheckConfig) -> list[str]:
        # Workers arrived in 2.0, and they share results through the cache.
        parallel = config.cores > 1 and not self.installation.version.startswith(("0.", "1."))
        cache = ["--no-incremental", f"--cache-dir={os.devnull}"]
        if parallel or config.keep_cache:
            cache = [f"--cache-dir={config.cache_dir / 'mypy'}"]
        return [
            self.program(),
            "--config-file=",
            f"--python-version={config.python_version}",
            f"--platform={config.platform}",
            f"--python-executable={config.python}",
            "--check-untyped-defs",
            "--follow-imports=silent",
            "--explicit-package-bases",
            *cache,
            *([f"--num-workers={config.cores}"] if parallel else []),
            *config.targets,
        ]

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        return mypy_style_counts(stdout)
