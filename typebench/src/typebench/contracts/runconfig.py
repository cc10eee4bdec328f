"""What to measure. A suite file is a Plan, and every results file holds its own."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from typebench.contracts.record import Record
from typebench.contracts.taxonomy import Scenario, ThreadMode, Timer

MAX_RUNS = 10_000


class ProjectSpec(Record):
    """A corpus project by name, or one of `path`, `pypi` and `git`."""

    name: str = Field(min_length=1)
    path: str | None = None
    pypi: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][\w.\[\],-]*==[\w.!+-]+$")
    git: str | None = None
    commit: str | None = None
    sources: list[str] = Field(default_factory=list)
    exclude: list[str] = Field(default_factory=list)
    dependencies: list[str] = Field(default_factory=list)
    tests: bool = False
    # Naming any of either turns off the automatic choice.
    extras: list[str] = Field(default_factory=list)
    groups: list[str] = Field(default_factory=list)
    as_configured: bool = False
    python: str | None = None
    python_version: str | None = Field(default=None, pattern=r"^3\.\d+$")
    allow_unresolved: bool = False

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(origin is not None for origin in (self.path, self.pypi, self.git)) > 1:
            raise ValueError("give only one of path, pypi and git")
        if self.git and not self.commit:
            raise ValueError("a git project needs a commit")
        return self


def _named(project: object) -> object:
    return {"name": project} if isinstance(project, str) else project


class Settings(Record):
    runs: int = Field(default=10, ge=1, le=MAX_RUNS)
    warmup: int = Field(default=1, ge=0, le=MAX_RUNS)
    memory_runs: int = Field(default=3, ge=0, le=MAX_RUNS)
    timeout: float = Field(default=900, gt=0, le=7 * 24 * 3600)
    # Seconds of timed runs on one project, after which a checker sits out the remaining rounds.
    checker_budget: float | None = Field(default=None, gt=0, exclude_if=lambda value: value is None)
    # How many cores the pinned thread mode gets.
    cores: int = Field(default=1, ge=1)
    timer: Timer = Timer.LAUNCHER
    seed: int = 0


class Plan(Settings):
    schema_version: Literal[1] = 1
    projects: list[Annotated[ProjectSpec, BeforeValidator(_named)]] = Field(min_length=1)
    # Empty means every checker, at its recorded version.
    tools: list[str] = Field(default_factory=list)
    thread_modes: list[ThreadMode] = Field(default=[ThreadMode.ALL_CORES], min_length=1)
    scenarios: list[Scenario] = Field(default=[Scenario.COLD], min_length=1)

    @model_validator(mode="after")
    def _lists_nothing_twice(self) -> Self:
        names = [project.name for project in self.projects]
        for values in (names, list[str](self.thread_modes), list[str](self.scenarios)):
            if repeated := [value for value in values if values.count(value) > 1]:
                raise ValueError(f"{repeated[0]} is listed twice")
        return self
