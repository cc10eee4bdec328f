"""Has uv resolve and install a project's third-party requirements, for the target Python."""

import json
import re
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import tomli_w
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from typebench.contracts.errors import TypebenchError
from typebench.contracts.progress import Progress
from typebench.provision import environments

NO_SOLUTION = "No solution found"
# A failure of the package's own build, as against one of the network.
_BUILD_FAILED = re.compile(
    r"Failed to (?:download and )?build\s+`([\w.-]+).*?"
    r"(?:The build backend\s+returned an\s+error|is\s+not\s+compatible\s+with)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Addition:
    """Requirements to add if they fit, unless all that is `wanted` of them is there already."""

    label: str
    requirements: list[str]
    wanted: list[str]


@dataclass(frozen=True)
class Request:
    required: list[str]
    # The first for which `required` can be resolved is taken.
    python_versions: list[str]
    additions: list[Addition] = field(default_factory=list)
    # From a lock file: kept wherever the requirements allow it.
    preferred: list[str] = field(default_factory=list)
    # From an earlier measurement: kept, or else the install fails.
    pins: list[str] = field(default_factory=list)
    # Never installed, even if a dependency asks for them.
    excluded: list[str] = field(default_factory=list)
    uv_settings: dict[str, Any] = field(default_factory=dict)
    options: list[str] = field(default_factory=list)


@dataclass
class Outcome:
    python_version: str = ""
    added: list[str] = field(default_factory=list)
    conflicting: list[str] = field(default_factory=list)
    unbuildable: list[str] = field(default_factory=list)


def parsed(line: str) -> Requirement | None:
    """None for a bare URL, or a mistake that uv will explain."""
    try:
        return Requirement(line)
    except InvalidRequirement:
        return None


def name_of(line: str) -> str:
    requirement = parsed(line)
    return canonicalize_name(requirement.name) if requirement else ""


def install(request: Request, what: str, progress: Progress) -> tuple[Path, Outcome]:
    """The environment's interpreter, and what went into it. Both are cached."""

    def build(prefix: Path) -> None:
        outcome = _Installer(request, prefix, what).run()
        (prefix / "outcome.json").write_text(json.dumps(asdict(outcome)))

    def built(key: object) -> tuple[Path, Outcome]:
        prefix = environments.cached("projects", key, build, progress, what)
        outcome = Outcome(**json.loads((prefix / "outcome.json").read_text()))
        return prefix / "venv/bin/python", outcome

    python, outcome = built(request)
    # The target Python may have been installed, or removed, since then.
    available = environments.find_python(outcome.python_version).resolve()
    return (python, outcome) if python.resolve() == available else built((request, available))


class _Installer:
    """Works in a folder that holds one generated project, so uv never sees the user's."""

    def __init__(self, request: Request, folder: Path, what: str) -> None:
        self._request = request
        self._folder = folder
        self._outcome = Outcome()
        self._lines = list(request.required)
        # The names that `_lines` resolve to.
        self._present: set[str] = set()
        self._purpose = (
            f"install {what}. Check the network, choose with --python-version, --extra, --group "
            "and, among several packages, --source, or name an environment with --python"
        )

    def run(self) -> Outcome:
        self._folder.mkdir()
        (self._folder / "pins.txt").write_text("\n".join(self._request.pins))
        self._present = self._resolve_for_some_python(self._lines)
        # There are often dozens of single requirements, so they are tried together first.
        for are_single, batch in groupby(
            self._request.additions, lambda a: len(a.requirements) == 1
        ):
            additions = list(batch)
            for together in [additions] if are_single else [[one] for one in additions]:
                self._add(together)
        if self._outcome.conflicting:
            self._resolve(self._lines)
        environments.create(self._folder / "venv", (), "", python=self._python)
        if self._present:
            options = ("--python=venv/bin/python", "--constraint=resolved.txt")
            self._uv(self._lines, "install", *options)
        return self._outcome

    def _add(self, additions: list[Addition]) -> None:
        settled = self._present | set(self._outcome.unbuildable)
        needed: list[Addition] = []
        for addition in additions:
            if not set(addition.wanted) <= settled:
                needed.append(addition)
                settled |= set(map(name_of, addition.requirements))
        # A group that tests old versions must not pull a required package down to one.
        lines = [line for addition in needed for line in addition.requirements]
        lines = [line for line in lines if name_of(line) not in self._present or "[" in line]
        if not lines:
            return
        try:
            resolved = self._resolve(self._lines + lines)
        except TypebenchError as error:
            if NO_SOLUTION not in str(error):
                raise
            if len(needed) == 1:
                self._outcome.conflicting.append(needed[0].label)
            else:
                self._add(additions[: len(additions) // 2])
                self._add(additions[len(additions) // 2 :])
        else:
            self._lines += lines
            new = resolved - self._present
            self._outcome.added += [a.label for a in needed if new & set(a.wanted)]
            self._present = resolved

    @property
    def _python(self) -> Path:
        return environments.find_python(self._outcome.python_version)

    def _resolve_for_some_python(self, lines: list[str]) -> set[str]:
        errors: list[TypebenchError] = []
        for version in self._request.python_versions:
            self._outcome.python_version = version
            try:
                return self._resolve(lines)
            except TypebenchError as error:
                errors.append(error)
                if not re.search(rf"{NO_SOLUTION}.*(?:Python|ABI)", str(error), re.DOTALL):
                    break
        raise errors[0]

    def _resolve(self, lines: list[str]) -> set[str]:
        """The names that these requirements come to."""
        if not lines:
            return set()
        # uv keeps the versions that it finds in its output file.
        resolved = self._folder / "resolved.txt"
        resolved.write_text("\n".join(self._request.preferred))
        plain = ("--no-header", "--no-annotate", "--output-file=resolved.txt")
        self._uv(lines, "compile", f"--python={self._python}", *plain)
        return set(map(name_of, resolved.read_text().splitlines()))

    def _uv(self, lines: list[str], command: str, *options: str) -> None:
        """A checker needs no compiled code, so a package that will not build is done without."""
        files = ["pyproject.toml", "urls.txt"]
        if command == "install":
            files = [f"--requirement={file}" for file in files]
        target = environments.target_option(self._outcome.python_version)
        arguments = ["pip", command, "--quiet", *files, "--constraint=pins.txt", target, *options]
        while True:
            self._write_project(lines)
            try:
                environments.run_uv(arguments, self._purpose, self._folder)
                return
            except TypebenchError as error:
                failed = _BUILD_FAILED.search(str(error))
                if not failed or canonicalize_name(failed[1]) in self._outcome.unbuildable:
                    raise
                self._outcome.unbuildable.append(canonicalize_name(failed[1]))

    def _write_project(self, lines: list[str]) -> None:
        """uv applies a project's sources only to pyproject.toml, which cannot hold a bare URL."""
        request = self._request
        named = [line for line in lines if parsed(line) and "${" not in line]
        excluded = request.uv_settings.get("exclude-dependencies", [])
        excluded = [*excluded, *request.excluded, *self._outcome.unbuildable]
        settings = request.uv_settings | {"exclude-dependencies": excluded}
        # As a workspace of its own, it is never taken for a member of one above the cache.
        settings["workspace"] = {"members": list[str]()}
        project = {"name": "typebench-project", "version": "0", "dependencies": named}
        document = tomli_w.dumps({"project": project, "tool": {"uv": settings}})
        (self._folder / "pyproject.toml").write_text(document, "utf-8")
        others = [*request.options, *(line for line in lines if line not in named)]
        (self._folder / "urls.txt").write_text("\n".join(others), "utf-8")
