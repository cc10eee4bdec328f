"""What diagnostics, profile and bisect store. docs/formats.md describes every field."""

from typing import Literal

from pydantic import Field

from typebench.contracts.models import SCHEMA_VERSION, GateResult, Message, RunResult, SchemaVersion
from typebench.contracts.record import Record
from typebench.contracts.runconfig import ProjectSpec


class CheckerDiagnostics(Record):
    run: RunResult
    messages: list[Message]


class DiagnosticsResult(Record):
    format: Literal["typebench-diagnostics"] = "typebench-diagnostics"
    schema_version: SchemaVersion = SCHEMA_VERSION
    project: ProjectSpec
    # The label of the checker in use, if one is.
    current: str | None
    checkers: list[CheckerDiagnostics]

    @property
    def finished(self) -> list[CheckerDiagnostics]:
        return [checker for checker in self.checkers if not checker.run.failed]


class Cost(Record):
    """CPU seconds. As a difference between runs, it may fall below zero by chance."""

    name: str
    cpu_s: float
    interval: tuple[float, float]


class ProfileResult(Record):
    format: Literal["typebench-profile"] = "typebench-profile"
    schema_version: SchemaVersion = SCHEMA_VERSION
    project: ProjectSpec
    run: RunResult
    rounds: int
    # None if the checker failed.
    total: Cost | None = None
    parts: list[Cost] = Field(default_factory=list)
    files: list[Cost] = Field(default_factory=list)
    packages: list[Cost] = Field(default_factory=list)
    # What the search could not look into.
    gaps: list[str] = Field(default_factory=list)


class BisectStep(Record):
    candidate: str
    outcome: Literal["good", "slower", "skipped"]
    # Why it was skipped.
    reason: str | None = None
    gate: GateResult | None = None


class BisectResult(Record):
    format: Literal["typebench-bisect"] = "typebench-bisect"
    schema_version: SchemaVersion = SCHEMA_VERSION
    project: ProjectSpec
    tool: str | None
    good: str
    # Those after `good`, oldest first.
    candidates: list[str]
    steps: list[BisectStep] = Field(default_factory=list)
    complete: bool = False
    # The first slower one is among these. Empty unless the last candidate was shown to be slower.
    suspects: list[str] = Field(default_factory=list)

    @property
    def first_slower(self) -> str | None:
        return self.suspects[0] if len(self.suspects) == 1 else None
