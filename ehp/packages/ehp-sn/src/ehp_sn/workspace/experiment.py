"""An experiment is a folder, `experiments/NAME/vN`, that joins a task to a model."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ehp_sn.core.random import Seed
from ehp_sn.core.references import choose
from ehp_sn.core.settings import (
    Layer,
    Settings,
    Tree,
    group,
    read_toml,
    resolve,
    schema_like,
    validate,
)
from ehp_sn.definitions import Model, Substrate, Task
from ehp_sn.errors import require
from ehp_sn.workspace.code_digests import (
    CodeDigests,
    definition_code,
    file_code,
    framework_code,
    imported_code,
)
from ehp_sn.workspace.workspace import Workspace, WorkspaceLike, as_workspace

TRAINING_CORPUS = "main"


class Training(Settings):
    """A linear warm-up, then a linear decay to zero over the last `decay_fraction`."""

    seed: Seed = 0
    # 0 gives the untrained model, as a control.
    max_steps: NonNegativeInt = 1000
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 1e-3
    warmup_steps: NonNegativeInt = 20
    decay_fraction: float = Field(0.4, ge=0, le=1)
    weight_decay: NonNegativeFloat = 0.0
    # Muon moves the hidden weight matrices, and leaves the rest to AdamW.
    optimizer: Literal["adamw", "muon"] = "adamw"
    # Above 0, a moving average of the weights is what is validated and stored.
    average_decay: float = Field(0.0, ge=0, lt=1)
    gradient_clip: PositiveFloat = 1.0
    validations: PositiveInt = 10
    validation_cases: PositiveInt = 256


class Runtime(Settings):
    """Precision and thread count change the last bits of a result, so identities include them."""

    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:[0-9]+)?)$")
    precision: Literal["fp32", "bf16"] = "fp32"
    threads: int = Field(1, ge=1, le=1024)

    def numerics(self) -> Tree:
        return self.model_dump(exclude={"device"})


class _Channels(Settings):
    input: list[str]
    objective: list[str]


class Regime(Settings):
    # What its cases are, for reports.
    description: str = ""
    corpus: str = TRAINING_CORPUS
    split: str = "test"
    traced_cases: NonNegativeInt = 32
    # Model settings that differ from those of training.
    model: Tree = Field(default_factory=dict)


class Control(Settings):
    """Another run, with these changes to the settings, that is reported beside the main one."""

    description: str = ""
    settings: Tree
    analyses: list[str] = Field(default_factory=list)


class Frozen(Settings):
    """A submodule that takes its weights from `module` in a run of `experiment`, and keeps them.

    That run's model settings are the group of the submodule's name in this model's settings.
    """

    experiment: str
    module: str


class FrozenSource(Settings):
    """A checkpoint or, with none, the preset of a run that is made with the same seed."""

    preset: str = "laptop"
    checkpoint: str = ""


class ExperimentFile(Settings):
    schema_: Literal["experiment/v1"] = Field(alias="schema")
    description: str
    task: str
    model: str | None = None
    primary_metric: str
    departures: list[str] = Field(default_factory=list)
    # From a figure's name, or an entry of an analysis's summary, to a sentence beside it.
    caveats: dict[str, str] = Field(default_factory=dict)
    channels: _Channels
    substrates: dict[str, str]
    corpora: dict[str, dict[str, str]]
    regimes: dict[str, Regime] = Field(default_factory=dict)
    # From an analysis to the regime whose evaluation it reads.
    analyses: dict[str, str] = Field(default_factory=dict)
    controls: dict[str, Control] = Field(default_factory=dict)
    frozen: dict[str, Frozen] = Field(default_factory=dict)
    settings: Tree = Field(default_factory=dict)
    presets: dict[str, Tree] = Field(default_factory=dict)


@dataclass(frozen=True)
class Experiment:
    ref: str
    folder: Path
    file: ExperimentFile
    task: Task
    model: Model | None
    workspace: Workspace

    @property
    def regimes(self) -> dict[str, Regime]:
        return {"test": Regime(), "validation": Regime(split="validation"), **self.file.regimes}

    @property
    def departures(self) -> list[str]:
        return [*(self.model.departures if self.model else ()), *self.file.departures]

    @property
    def model_schema(self) -> type[Settings]:
        if self.model:
            return self.model.settings
        return schema_like("Model", self.file.settings.get("model", {}))

    @property
    def schema(self) -> type[Settings]:
        """The fields under `experiment.*`."""
        file = self.file
        registry = self.workspace.registry
        substrates = {
            k: registry.get(Substrate, ref).settings for k, ref in file.substrates.items()
        }
        members = {
            "model": self.model_schema,
            "objective": schema_like("Objective", file.settings.get("objective", {})),
            "training": Training,
            "substrates": group("Substrates", substrates),
            "corpora": group("Corpora", dict.fromkeys(file.corpora, self.task.settings)),
        }
        if file.frozen:
            members["frozen"] = group("Frozen", dict.fromkeys(file.frozen, FrozenSource))
        return group("Experiment", members)

    def layers(self, preset: str) -> list[Layer]:
        presets: dict[str, Tree] = {"laptop": {}, **self.file.presets}
        message = f"{self.ref} has no preset {preset!r}. Choose one of: {', '.join(presets)}."
        require(preset in presets, message, "unknown_reference")
        return [
            ("experiment", {"experiment": self.file.settings}),
            (f"preset {preset}", {"experiment": presets[preset]}),
        ]

    def complete(self, settings: Tree) -> Any:
        """A run's stored settings, with defaults for any field that was added since."""
        return resolve(
            self.schema, [("experiment", self.file.settings), ("run", settings)]
        ).settings

    def code(self) -> Tree:
        """What, besides settings, decides this experiment's numbers."""
        return {
            "binding": file_code(self.folder / "binding.py"),
            "channels": self.file.channels.model_dump(),
            "model": self.model.ref if self.model else None,
            "primary_metric": self.file.primary_metric,
        }

    def modules(self) -> CodeDigests:
        """The code that the binding uses, the task that scores it, and the engine that runs it."""
        own = imported_code(self.folder / "binding.py") | definition_code(self.task)
        return own | framework_code("engine/*.py", "binding.py", "core/random.py")

    @property
    def bundled(self) -> bool:
        """Whether it came with a provider, and so changes when that is upgraded."""
        return self.folder.parents[1] in self.workspace.registry.experiment_folders

    def module(self, name: str) -> ModuleType:
        """Run `name`.py from the experiment's folder."""
        path = self.folder / f"{name}.py"
        key = f"ehp_experiment_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
        module = sys.modules[key] = ModuleType(key)
        module.__file__ = str(path)
        # Compiled afresh: cached bytecode could be older than the text that `code` hashed.
        exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
        return module


def find_experiments(workspace: Workspace) -> dict[str, Path]:
    """A workspace's own experiment hides a bundled one with the same reference."""
    found: dict[str, Path] = {}
    for root in (workspace.root / "experiments", *workspace.registry.experiment_folders):
        for file in root.glob("*/v*/experiment.toml"):
            found.setdefault(
                f"experiment:{file.parent.parent.name.lower()}/{file.parent.name}", file.parent
            )
    return dict(sorted(found.items()))


def _check_wiring(path: Path, file: ExperimentFile, task: Task) -> None:
    for name in (*file.channels.input, *file.channels.objective):
        message = f"{path}: {task.ref} has no channel {name}. It has {', '.join(task.channels)}."
        require(name in task.channels, message, "invalid_value")
    for name in file.channels.input:
        message = f"{path}: {name} is {task.channels[name]}, so it cannot be an input to a model."
        require(task.channels[name] in ("input", "mask"), message)
    corpora = {TRAINING_CORPUS, *(regime.corpus for regime in file.regimes.values())}
    substrates = {key for parents in file.corpora.values() for key in parents.values()}
    undeclared = {
        "corpora": corpora - file.corpora.keys(),
        "substrates": substrates - file.substrates.keys(),
        "regimes": set(file.analyses.values()) - {"test", *file.regimes},
        "analyses": {ref for c in file.controls.values() for ref in c.analyses} - {*file.analyses},
    }
    for table, names in undeclared.items():
        message = f"{path}: add {', '.join(sorted(names))} to [{table}]."
        require(not names, message, "resource_unbound")
    message = f"{path.parent} has no binding.py. Add one that defines the class `Bound`."
    require((path.parent / "binding.py").is_file(), message, "input_missing")


def resolve_experiment(experiment: str, *, workspace: WorkspaceLike = ".") -> Experiment:
    """Read and check an experiment, by its name or its reference.

    resolve_experiment("arena-tem-t").regimes
    """
    workspace = as_workspace(workspace)
    known = find_experiments(workspace)
    ref = choose("experiment", experiment, known)
    path = known[ref] / "experiment.toml"
    file = validate(ExperimentFile, read_toml(path), f"{path}: ")
    task = workspace.registry.get(Task, file.task)
    _check_wiring(path, file, task)
    model = workspace.registry.get(Model, file.model) if file.model else None
    return Experiment(ref, known[ref], file, task, model, workspace)
