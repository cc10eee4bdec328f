import configparser
import os
import re
from dataclasses import replace
from pathlib import Path

from typebench.adapters.base import Adapter, Daemon, Diagnostic, Position
from typebench.adapters.support import (
    MYPY_STYLE_LINE,
    mypy_style_configuration,
    mypy_style_counts,
    tool_table,
    version_option,
)
from typebench.contracts.storage import read_text
from typebench.contracts.work import CheckConfig, Configuration


def _from_ini(file: Path) -> Configuration | None:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(read_text(file) if file.is_file() else "")
    return mypy_style_configuration(file.name, parser["mypy"]) if "mypy" in parser else None


# So that a daemon does not outlive a typebench that was killed outright.
_DAEMON_IDLE_S = 120


def _definitions_in(stdout: str) -> list[Position]:
    places = re.findall(r"([^:\s]+):(\d+):(\d+):\w+", stdout)
    return [Position(path, int(line), int(column)) for path, line, column in places]


class MypyAdapter(Adapter):
    name = "mypy"
    recorded_version = "2.5.0"
    oldest_version = "1.0.0"
    worker_options = ("-n", "--num-workers")
    has_cache = True
    has_server = False
    # Before 1.6 one code served for missing modules and for missing stubs.
    unresolved_codes = ("import-not-found", "import")
    diagnostic_line = MYPY_STYLE_LINE

    @classmethod
    def find_configuration(cls, folder: Path) -> Configuration | None:
        table = tool_table(folder, "mypy")
        return (
            _from_ini(folder / "mypy.ini")
            or _from_ini(folder / ".mypy.ini")
            or (None if table is None else mypy_style_configuration("pyproject.toml", table))
            or _from_ini(folder / "setup.cfg")
        )

    def offers_workers(self) -> bool:
        return self.since("2.0") and super().offers_workers()

    def command(self, config: CheckConfig) -> list[str]:
        cache = [f"--cache-dir={config.cache_dir / 'mypy'}"]
        if config.configuration:
            program = [str(config.plugin_host), "-m", "mypy"] if config.plugin_host else []
            return [
                *(program or [self.program()]),
                f"--config-file={config.configuration.file}",
                f"--python-executable={config.python}",
                *version_option("--python-version", config),
                *("--no-pretty", "--show-error-codes", "--error-summary"),
                *cache,
                *config.targets,
            ]
        # Workers share their results through the cache.
        if not (config.workers or config.keep_cache):
            cache = ["--no-incremental", f"--cache-dir={os.devnull}"]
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
            *([f"--num-workers={config.cores}"] if config.workers else []),
            *config.targets,
        ]

    def unresolved_module(self, diagnostic: Diagnostic) -> str | None:
        is_missing = diagnostic.message.startswith("Cannot find implementation")
        return super().unresolved_module(diagnostic) if is_missing else None

    def daemon(self, config: CheckConfig) -> Daemon | None:
        dmypy = Path(self.program()).with_name("dmypy")
        if not dmypy.exists():
            return None
        status = config.cache_dir / "dmypy.json"
        client = [str(dmypy), f"--status-file={status}"]
        # It has no workers and cannot follow imports silently. It never reports on site-packages.
        flags = [
            word
            for word in self.command(replace(config, cores=1, keep_cache=True))[1:]
            if word not in (*config.targets, "--follow-imports=silent")
        ]
        inspect = [*client, "inspect", "--show=definition", "--limit=1"]
        return Daemon(
            serve=[*client, "daemon", f"--timeout={_DAEMON_IDLE_S}", "--", *flags],
            ready_file=status,
            check=[*client, "check", *config.targets],
            recheck=[*client, "recheck"],
            definition=lambda use: [*inspect, f"{use.path}:{use.line}:{use.column}"],
            definitions_in=_definitions_in,
        )

    def parse(self, stdout: str, stderr: str, exit_code: int) -> tuple[int | None, int | None]:
        return mypy_style_counts(stdout)
