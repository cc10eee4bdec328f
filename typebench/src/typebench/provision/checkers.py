"""From what a user types (`ty`, `ty==1.5.0`, a wheel, an executable) to a working adapter."""

import hashlib
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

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
    arguments: tuple[str, ...] = ()

    @property
    def build(self) -> str:
        return f"{self.tool}@{self.file}" if self.file else f"{self.tool}=={self.version}"

    def __str__(self) -> str:
        return f"{self.build} {shlex.join(self.arguments)}".rstrip()


def label_for(tool: str, version: str, spec: str) -> str:
    """`ty 1.5.0`, followed by any extra arguments."""
    return f"{tool} {version} {_split(spec)[1]}".rstrip()


def _split(text: str, base: Path = Path()) -> tuple[str, str]:
    """The checker and its arguments, which start at the first option outside a file's name."""
    breaks = [*(match.start() for match in re.finditer(r"\s+--?[A-Za-z]", text)), len(text)]
    paths = [(at, os.path.expanduser(re.sub(r"^\w+@", "", text[:at]))) for at in breaks]
    at = next((at for at, path in paths if os.path.isfile(base / path)), breaks[0])
    return text[:at].strip(), text[at:].strip()


def parse_spec(text: str, base: Path = Path()) -> CheckerSpec:
    """A checker as a user names it. Relative paths start from `base`.

    >>> str(parse_spec("TY == 1.4.0 --error-on-warning"))
    'ty==1.4.0 --error-on-warning'
    """
    build, arguments = _split(text.strip(), base)
    try:
        return replace(_parse_build(build, base), arguments=tuple(shlex.split(arguments)))
    except ValueError as error:
        raise TypebenchError(f"Cannot read the arguments of {text!r}: {error}.") from None


def _require_supported(tool: str, version: str) -> None:
    oldest = ADAPTERS[tool].oldest_version
    try:
        is_too_old = Version(version) < Version(oldest)
    except InvalidVersion:
        raise TypebenchError(f"{version!r} is not a version. Write {tool}=={oldest}.") from None
    if is_too_old:
        raise TypebenchError(f"{tool} {version} is too old. The oldest supported is {oldest}.")


def _parse_build(text: str, base: Path) -> CheckerSpec:
    if release := re.fullmatch(r"([\w-]+)(?:\s*==\s*([\w.!+-]+))?", text):
        tool = release[1].lower()
        if tool == StubAdapter.name:
            return CheckerSpec(tool, StubAdapter.recorded_version)
        if tool in ADAPTERS:
            version = release[2] or ADAPTERS[tool].recorded_version
            version = environments.release_version(tool, version)
            _require_supported(tool, version)
            return CheckerSpec(tool, version)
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
    kind = ADAPTERS[spec.tool]
    installation = Installation(str(spec), spec.version, arguments=spec.arguments)
    requirement = spec.build
    digests: tuple[str, ...] = ()
    if spec.file:
        with spec.file.open("rb") as file:
            digests = (f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}",)
        if spec.file.suffix != ".whl":
            return kind(replace(installation, executable=spec.file, packages=digests))
        requirement = f"{spec.tool} @ {spec.file.as_uri()}"
    installation = replace(installation, requirements=(requirement, *kind.companions))
    return _install(kind, installation, digests, [pin for pin in pins if "==" in pin], progress)


def install_for(python: Path, adapter: Adapter) -> Adapter:
    """The same checker, at the same versions, installed for another interpreter."""
    packages = adapter.installation.packages
    digests = tuple(entry for entry in packages if "==" not in entry)
    pins = [entry for entry in packages if "==" in entry]
    return _install(type(adapter), adapter.installation, digests, pins, SILENT, python.resolve())


def _install(
    kind: type[Adapter],
    installation: Installation,
    digests: tuple[str, ...],
    pins: list[str],
    progress: Progress,
    python: Path | None = None,
) -> Adapter:
    requirements = list(installation.requirements)
    what = f"{kind.name}=={installation.version}"

    def build(prefix: Path) -> None:
        # Without bytecode, a checker written in Python would compile itself on every run.
        options = ["--compile-bytecode"]
        environments.create(prefix, requirements, what, pins=pins, options=options, python=python)
        if command := kind(replace(installation, prefix=prefix)).finishing_command():
            environments.run_helper(command, f"install {what}. Check the network", prefix)

    key = (requirements, digests, pins, python)
    prefix = environments.cached("checkers", key, build, progress, what)
    packages = (*environments.installed([environments.site_packages(prefix)]), *digests)
    return kind(replace(installation, prefix=prefix, packages=packages))
