"""Cached virtual environments, made with uv."""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from uv import find_uv_bin

from typebench.contracts.errors import TypebenchError
from typebench.contracts.outcome import excerpt
from typebench.contracts.progress import Progress
from typebench.contracts.scratch import scratch_folder
from typebench.contracts.work import Interpreter

OUR_PYTHON = f"3.{sys.version_info.minor}"
NEWEST_PYTHON = "3.15"
_DESCRIBE = "import sys, json; print(json.dumps([sys.executable, sys.version_info[:2], sys.path]))"


def cache_dir() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TYPEBENCH_CACHE") or base / "typebench").absolute()


def run_helper(argv: Sequence[str | Path], purpose: str, cwd: Path | None = None) -> bytes:
    """Run uv, git or an interpreter, outside any measurement."""
    try:
        return subprocess.run(
            argv, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, check=True
        ).stdout
    except subprocess.CalledProcessError as error:
        cause = excerpt(error.stderr.decode(errors="replace")) or f"exit {error.returncode}"
    except OSError as error:
        cause = str(error)
    raise TypebenchError(f"Could not {purpose}:\n{cause}")


def cached(
    kind: str, key: object, build: Callable[[Path], None], progress: Progress, what: str
) -> Path:
    """The folder that `build` filled for this key. A half-built one is never reused."""
    digest = hashlib.sha256(repr((key, sys.version, sys.base_prefix)).encode()).hexdigest()
    folder = cache_dir() / kind / digest[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            progress.note(f"Installing {what} (once)")
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            (folder / "complete").touch()
    return folder


def run_uv(arguments: Sequence[str | Path], purpose: str, cwd: Path) -> bytes:
    """`cwd` is never the user's project, so uv reads none of its configuration."""
    plainly = ["--color=never", "--no-progress", "--no-python-downloads"]
    return run_helper([find_uv_bin(), *plainly, *arguments], purpose, cwd)


def target_option(version: str) -> str:
    """Stands for the version's last release, since a package may ask for 3.14.2 or later."""
    return f"--python-version={version}.99"


@cache
def find_python(version: str) -> Path:
    """An installed interpreter of this version, or else ours. Checkers only read its packages."""
    if version != OUR_PYTHON:
        with suppress(TypebenchError, IndexError), scratch_folder() as scratch:
            # pyenv's shims answer only for the version that the folder asks for.
            (scratch / ".python-version").write_text(version)
            search = ["python", "list", f"cpython@{version}", "--only-installed"]
            found = json.loads(run_uv([*search, "--output-format=json"], "find Python", scratch))
            ask = [scratch / found[0]["path"], "-I", "-c", "import sys; print(sys.executable)"]
            return Path(os.fsdecode(run_helper(ask, "run Python", scratch).strip())).resolve()
    return Path(sys.executable)


def create(
    prefix: Path,
    requirements: Sequence[str],
    what: str,
    *,
    pins: Sequence[str] = (),
    options: Sequence[str] = (),
    python: Path | None = None,
) -> None:
    venv = ["venv", "--no-project", "--python", python or sys.executable, prefix]
    run_uv(venv, "make a venv", prefix.parent)
    if requirements:
        (prefix / "requirements.txt").write_text("\n".join(requirements))
        (prefix / "pins.txt").write_text("\n".join(pins))
        install = ["pip", "install", "--quiet", "--python=bin/python", *options]
        run_uv(
            [*install, "--requirement=requirements.txt", "--constraint=pins.txt"],
            f"install {what}. Check the name, the version and the network",
            prefix,
        )


def release_version(name: str, version: str, python_version: str = OUR_PYTHON) -> str:
    """`version`, with `latest` spelt out as the newest release for that Python."""
    if version.lower() != "latest":
        return version
    with scratch_folder() as scratch:
        (scratch / "wanted.in").write_text(name)
        resolve = ["pip", "compile", "wanted.in", "--output-file=found.txt", "--universal"]
        resolve += [f"--python={sys.executable}", target_option(python_version)]
        resolve += ["--fork-strategy=fewest", "--no-deps", "--no-header", "--refresh"]
        run_uv(
            resolve, f"find the newest release of {name}. Check the name and the network", scratch
        )
        return (scratch / "found.txt").read_text().partition("==")[2].split()[0]


def site_packages(prefix: Path) -> Path:
    return next(prefix.glob("lib/python*/site-packages"))


def installed(search_path: Sequence[Path]) -> list[str]:
    found = metadata.distributions(path=[str(folder) for folder in search_path])
    return sorted({f"{package.name}=={package.version}" for package in found}, key=str.lower)


def describe(python: Path) -> Interpreter:
    """Four checkers carry on, and exit 0, without a working interpreter. So we try it first."""
    purpose = f"run the interpreter {python}. Repair it, or give another with --python"
    answer = run_helper([python, "-I", "-B", "-c", _DESCRIBE], purpose)
    try:
        executable, (major, minor), search_path = json.loads(answer.splitlines()[-1])
    except (ValueError, IndexError):
        raise TypebenchError(f"{python} is not a Python interpreter. Give one.") from None
    return Interpreter(Path(executable), f"{major}.{minor}", tuple(map(Path, search_path)))
