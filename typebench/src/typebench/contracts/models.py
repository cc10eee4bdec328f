"""The stored results. docs/formats.md describes every field."""

from typing import Final, Literal, Self

from pydantic import (
    AwareDatetime,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from typebench.contracts.record import Record
from typebench.contracts.runconfig import Plan, ProjectSpec
from typebench.contracts.taxonomy import (
    FailurePhase,
    InstructionCounter,
    MemoryMethod,
    Metric,
    ResultClass,
    Route,
    Scenario,
    ThreadMode,
    Timer,
    Verdict,
)

# Version 2 only adds to version 1, so one model reads both.
SchemaVersion = Literal[1, 2]
SCHEMA_VERSION: Final = 2
# Other work that takes more than this share of the cores shows in the times.
_BUSY_SHARE = 0.15


class Machine(Record):
    machine_id: str
    cpu: str
    cores: int
    memory_bytes: int
    system: str
    python: str
    typebench: str
    load_average: float


class ProjectInfo(Record):
    origin: str
    sources: list[str]
    files: PositiveInt
    lines: int
    digest: str
    python_version: str
    platform: str
    environment: str
    packages: list[str]
    notes: list[str] = Field(default_factory=list)
    # Whether the environment was installed from what the project declares.
    environment_is_declared: bool = False
    # The project's own configuration of each checker, and whether those were followed.
    configurations: dict[str, str] = Field(default_factory=dict)
    as_configured: bool = False


class Proof(Record):
    """What the checker reported on the untimed copy with planted errors."""

    planted: int
    reported: int
    unreachable: int
    unresolved_imports: list[str]
    problems: list[str]
    # What it found wrong with the project's environment, which is no fault of its own.
    broken_environment: str | None = None
    # What would be problems, had the user's own configuration or arguments not asked for them.
    skipped: list[str] = Field(default_factory=list)


class Tuning(Record):
    """The choice, before the timed rounds, between a checker's default and its workers."""

    chosen: Literal["stock", "parallel"]
    # The best time of each. None where it failed.
    stock_s: PositiveFloat | None
    parallel_s: PositiveFloat | None


class Estimate(Record):
    value: PositiveFloat
    interval: tuple[PositiveFloat, PositiveFloat] | None


class Sample(Record):
    round: int
    wall_s: PositiveFloat
    cpu_s: NonNegativeFloat | None
    result_class: ResultClass
    diagnostics: int | None
    # In the daily loop, where `wall_s` is the time to the edited file's own diagnostic.
    importer_s: PositiveFloat | None = None
    definition_s: PositiveFloat | None = None


class Timing(Record):
    timer: Timer
    wall_s: Estimate
    cpu_s: NonNegativeFloat | None
    lines_per_s: NonNegativeFloat | None


class Memory(Record):
    method: MemoryMethod
    peak_bytes: int
    samples: list[int]


class Instructions(Record):
    counter: InstructionCounter
    samples: list[PositiveInt]


class Message(Record):
    """One diagnostic, at the path that the user knows."""

    path: str
    line: int
    # The line on which the statement around it starts.
    statement: int
    rule: str
    text: str


class DiagnosticChange(Record):
    appeared: list[Message]
    vanished: list[Message]


class RunResult(Record):
    """One checker on one project, in one thread mode and scenario."""

    schema_version: SchemaVersion = SCHEMA_VERSION
    tool: str
    tool_version: str
    spec: str
    label: str
    tool_packages: list[str] = Field(default_factory=list)
    command: list[str] = Field(default_factory=list)
    config_files: dict[str, str] = Field(default_factory=dict)
    variables: dict[str, str] = Field(default_factory=dict)

    project: str
    project_info: ProjectInfo | None = None
    scenario: Scenario = Scenario.COLD
    thread_mode: ThreadMode
    cores: int
    pinned_cpus: list[int] | None = None
    thread_cap: Literal["hard", "soft", "none"] = "none"

    started: AwareDatetime
    environment: Machine
    calibration_s: list[PositiveFloat] = Field(default_factory=list)
    # The share of its cores that other programs took during the timed rounds, where known.
    contention: NonNegativeFloat | None = None

    offered: bool = True
    complete: bool = False
    # None until the checker has run, and where it does not offer the scenario.
    result_class: ResultClass | None = None
    failure_phase: FailurePhase | None = None
    real_exit_code: int | None = None
    error_detail: str | None = None
    diagnostics: int | None = None
    files: int | None = None
    proof: Proof | None = None
    tuning: Tuning | None = None
    delivery: Literal["push", "pull"] | None = None
    route: Route | None = None

    samples: list[Sample] = Field(default_factory=list)
    timing: Timing | None = None
    memory: Memory | None = None
    instructions: Instructions | None = None
    rank: int | None = None
    ratio: Estimate | None = None
    ratio_to: str | None = None
    tied_with: list[str] = Field(default_factory=list)

    @property
    def failed(self) -> bool:
        return self.result_class is not None and self.result_class.failed

    @property
    def was_never_set_up(self) -> bool:
        """Such a failure may be the network's, so it is worth another try."""
        return self.failure_phase in (FailurePhase.PROJECT, FailurePhase.INSTALL)

    @property
    def project_is_at_fault(self) -> bool:
        if self.schema_version == 1:
            # It had no phase for this.
            return (self.error_detail or "").startswith("broken environment")
        return self.failure_phase is FailurePhase.PROJECT

    @property
    def machine_was_busy(self) -> bool:
        if self.contention is not None:
            return self.contention > _BUSY_SHARE
        # Up to one for each core may be left over from our own earlier runs.
        return self.environment.load_average > self.environment.cores

    @model_validator(mode="after")
    def _failure_has_phase_and_no_figures(self) -> Self:
        if self.failed != (self.failure_phase is not None):
            raise ValueError("a failure, and only a failure, has a failure_phase")
        if self.failed and (self.timing or self.ratio or self.rank):
            raise ValueError("a failure has no timing, ratio or rank")
        return self


class Results(Record):
    format: Literal["typebench-results"] = "typebench-results"
    schema_version: SchemaVersion = SCHEMA_VERSION
    plan: Plan
    shard: tuple[int, int] | None = None
    complete: bool = False
    runs: list[RunResult] = Field(default_factory=list)

    @property
    def nothing_succeeded(self) -> bool:
        return any(run.failed for run in self.runs) and not any(run.timing for run in self.runs)


class Finding(Record):
    """Candidate over baseline, for one quantity."""

    verdict: Verdict
    ratio: PositiveFloat | None
    interval: tuple[PositiveFloat, PositiveFloat] | None
    pairs: int


class GateResult(Finding):
    """The inherited fields are about `metric`."""

    format: Literal["typebench-ab"] = "typebench-ab"
    schema_version: SchemaVersion = SCHEMA_VERSION
    passed: bool
    memory: Finding
    project: ProjectSpec
    margin: float
    confidence: float
    budget_s: float
    seed: int
    baseline: RunResult
    candidate: RunResult
    metric: Metric = Metric.TIME
    # For instructions: their relative standard deviation, and whether it was too high to go on.
    noise: NonNegativeFloat | None = None
    unstable: bool = False
    diagnostics: DiagnosticChange | None = None
