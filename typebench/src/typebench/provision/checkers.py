"""From what a user types (`ty`, `ty==1.5.0`, a wheel, an executable) to a working adapter."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from typebench.adapters import ADAPTERS
from typebench.adapters.base import Adapter, Installation
from typebench.adapters.stub import StubAdapter
from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import SILENT, Progress
from typebench.provision import environments


@dataclass(frozen=True)
class CheckerSpec:
    tool: str
    version: str
    file: Path | None = None

    def __str__(self) -> str:
        return f"{self.tool}@{self.file}" if self.file else f"{self.tool}=={self.version}"


def parse_spec(text: str, base: Path = Path()) -> CheckerSpec:
    """A checker as a user names it. Relative paths start from `base`.

    >>> str(parse_spec("TY == 1.4.0"))
    'ty==1.4.0'
    """
    text = text.strip()
    if release := re.fullmatch(r"([\w-]+)(?:\s*==\s*([\w.!+-]+))?", text):
        tool = release[1].lower()
        if tool == StubAdapter.name:
            return CheckerSpec(tool, StubAdapter.recorded_version)
        if tool in ADAPTERS:
            version = release[2] or ADAPTERS[tool].recorded_version
            return CheckerSpec(tool, environments.release_version(tool, version))
    tool, _, path = text.partition("@")
    if tool not in ADAPTERS:
        tool, path = "", text
    file = Path(os.path.abspath(base / Path(path).expanduser()))
    if not file.is_file():
        raise TypebenchError(
            f"Unknown tool {text!r}. Give one of {', '.join(ADAPTERS)}, alone or as NAME==VERSION, "
            "or the path of a wheel or an executable."
        )
    name, version = _identify(file)
    if (tool := tool or name) not in ADAPTERS:
        raise TypebenchError(f"Cannot tell which checker {file} is. Write it as NAME@{path}.")
    return CheckerSpec(tool, version, file)


def _identify(file: Path) -> tuple[str, str]:
    if file.suffix == ".whl":
        try:
            name, version, *_ = parse_wheel_filename(file.name)
        except InvalidWheelFilename as error:
            raise TypebenchError(f"{error}. Keep the name that the wheel was built with.") from None
        return name, str(version)
    answer = environments.run_helper([file, "--version"], f"run {file} --version")
    found = re.search(r"([\w-]+) v?(\d[\w.+-]*)", answer.decode(errors="replace"))
    return (found[1].lower(), found[2]) if found else ("", "unknown")


def install(spec: CheckerSpec, progress: Progress = SILENT, pins: Sequence[str] = ()) -> Adapter:
    """Install the checker into the cache, once, and return the adapter that runs it.

    `pins` holds the checker's own dependencies at the versions of an earlier run.
    """
    if spec.tool == StubAdapter.name:
        return StubAdapter()
    adapter = ADAPTERS[spec.tool]
    requirement = str(spec)
    digests: tuple[str, ...] = ()
    if spec.file:
        with spec.file.open("rb") as file:
            digests = (f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}",)
        if spec.file.suffix != ".whl":
            return adapter(
                Installation(str(spec), spec.version, executable=spec.file, packages=digests)
            )
        requirement = f"{spec.tool} @ {spec.file.as_uri()}"
    requirements = [requirement, *adapter.companions]
    pins = [pin for pin in pins if "==" in pin]

    def build(prefix: Path) -> None:
        # Without bytecode, a checker written in Python would compile itself on every run.
        options = ["--compile-bytecode"]
        environments.create(prefix, requirements, str(spec), pins=pins, options=options)

    key = (requirements, digests, pins)
    prefix = environments.cached("checkers", key, build, progress, str(spec))
    packages = (*environments.installed([environments.site_packages(prefix)]), *digests)
    return adapter(Installation(str(spec), spec.version, prefix, packages=packages))
