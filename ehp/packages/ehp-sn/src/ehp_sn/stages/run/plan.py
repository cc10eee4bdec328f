"""Planning a new training run, or the resumption of one."""

import dataclasses
import itertools
import os
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat, ValidationError

from ehp_sn.core.settings import Layer, Overrides, Settings, Tree, flatten, group, resolve
from ehp_sn.errors import EhpError, require
from ehp_sn.stages.data import experiment_corpus
from ehp_sn.stages.run.finished import binding_changed, code_changes, open_checkpoint
from ehp_sn.store.artifact import MANIFEST, Artifact
from ehp_sn.store.commit import beside
from ehp_sn.store.plan import Plan
from ehp_sn.workspace.experiment import TRAINING_CORPUS, Experiment, Runtime, resolve_experiment
from ehp_sn.workspace.workspace import (
    ArtifactLike,
    PathLike,
    Workspace,
    WorkspaceLike,
    as_workspace,
    request_layers,
)

RESUMED_UNDER = "modules_when_resumed"
# The inputs that a run cannot change midway, in a user's words.
_FIXED = {
    "model": "model settings",
    "objective": "objective settings",
    "training": "training settings",
    "corpus": "corpus",
    "numerics": "precision, thread count, micro_batch or number of processes",
    "initial_weights": "initial weights",
    "frozen": "frozen weights",
}


class TrainingRequest(Settings):
    corpus: str = ""
    init_from: str = ""
    checkpoint_seconds: NonNegativeFloat = 20.0
    figure_every_steps: int = Field(0, ge=0)
    tensorboard: bool = False
    # The most cases in one pass. At 0, a batch is split only if it does not fit in memory.
    micro_batch: int = Field(0, ge=0)
    # What each process may use. At 0, what is free.
    memory_gib: NonNegativeFloat = 0.0
    runtime: Runtime


class _StoredPlan(Settings):
    schema_version: Literal[1]
    definition: str
    inputs: Tree
    settings: Tree
    sources: dict[str, str]


def read_plan(file: Path) -> _StoredPlan:
    try:
        return _StoredPlan.model_validate_json(file.read_bytes())
    except ValidationError as error:
        message = f"{file} is damaged, or from a later EHP-SN. Upgrade, or delete its folder."
        raise EhpError("invalid_artifact", message) from error


def request_schema(experiment: Experiment) -> type[Settings]:
    return group("Train", {"experiment": experiment.schema, "request": TrainingRequest})


def runtime_layer(workspace: Workspace) -> Layer:
    device = workspace.settings.runtime.device
    return "workspace", {} if device is None else {"request.runtime.device": device}


def open_corpus(experiment: Experiment, ref: ArtifactLike) -> Artifact:
    corpus = experiment.workspace.open(ref, "corpus")
    message = f"{ref} is a corpus of {corpus.definition}, but this needs {experiment.task.ref}."
    require(corpus.definition == experiment.task.ref, message, "incompatible_input")
    return corpus


def _processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def frozen_request(experiment: Experiment, name: str, settings: Tree) -> Tree:
    """The arguments of `train` for the run behind a frozen submodule, from a plan's settings."""
    science = settings["experiment"]
    message = f"{experiment.ref} freezes {name}, so its model needs a group of settings {name}."
    require(isinstance(science["model"].get(name), dict), message, "invalid_value")
    model = flatten(science["model"][name], "experiment.model.")
    return {
        "experiment": experiment.file.frozen[name].experiment,
        "preset": science["frozen"][name]["preset"],
        "seed": science["training"]["seed"],
        "overrides": model | flatten(settings["request"]["runtime"], "request.runtime."),
        "reuse": True,
        "workspace": experiment.workspace,
    }


def _frozen_identity(experiment: Experiment, name: str, settings: Tree, build: bool) -> str:
    request = frozen_request(experiment, name, settings)
    checkpoint = settings["experiment"]["frozen"][name]["checkpoint"]
    if not checkpoint:
        message = (
            f"Train {request['experiment']} first, and set experiment.frozen.{name}.checkpoint."
        )
        require(_processes() == 1, f"Several processes need stored weights. {message}", "usage")
        return plan_training(**request, build_corpus=build).identity
    run, weights = open_checkpoint(experiment.workspace, checkpoint)
    own = settings["experiment"]["model"][name]
    for field, value in run.manifest.inputs["model"].items():
        message = f"{run} has another {field}. Set experiment.model.{name}.{field} to {value}."
        require(own.get(field) == value, message, "incompatible_input")
    return run.manifest.resources[weights].digest


def _plan(
    experiment: Experiment, layers: list[Layer], output: PathLike | None, build: bool
) -> Plan:
    workspace = experiment.workspace
    resolved = resolve(request_schema(experiment), layers)
    request: TrainingRequest = resolved.settings.request
    science = resolved.settings.experiment.model_dump()
    message = f"batch_size must be a multiple of the {_processes()} processes."
    require(science["training"]["batch_size"] % _processes() == 0, message, "invalid_value")
    corpus = request.corpus or experiment_corpus(experiment, TRAINING_CORPUS, science, build=build)
    built = build or (workspace.locate(corpus) / MANIFEST).exists()
    related = {"corpus": workspace.reference(workspace.locate(corpus))}
    inputs: Tree = {key: science[key] for key in ("model", "objective", "training")} | {
        "code": experiment.code(),
        "modules": experiment.modules(),
        "corpus": open_corpus(experiment, corpus).fingerprint if built else None,
        "numerics": request.runtime.numerics() | {"processes": _processes()},
        "initial_weights": None,
    }
    if request.micro_batch:
        inputs["numerics"]["micro_batch"] = request.micro_batch
    if request.init_from:
        run, weights = open_checkpoint(workspace, request.init_from)
        inputs["initial_weights"] = run.manifest.resources[weights].digest
    if frozen := experiment.file.frozen:
        settings = resolved.settings.model_dump()
        inputs["frozen"] = {
            name: [part.module, _frozen_identity(experiment, name, settings, build)]
            for name, part in frozen.items()
        }
    warnings = () if built else ("The corpus is not built yet, so the identity is provisional.",)
    return workspace.plan("run", experiment.ref, inputs, output, resolved, related, warnings)


def _numbered(plan: Plan, workspace: Workspace, reuse: bool) -> Plan:
    """Equal requests make separate runs, ID-1, ID-2 and so on, unless `reuse` takes the first."""
    places = (
        plan.destination.with_name(f"{plan.destination.name}-{n}") for n in itertools.count(1)
    )
    destination = next(
        p for p in places if reuse or not (p.exists() or beside(p, "unfinished").exists())
    )
    return dataclasses.replace(plan, destination=destination, ref=workspace.reference(destination))


def _plan_resumption(workspace: Workspace, run: ArtifactLike, explicit: list[Layer]) -> Plan:
    destination = workspace.locate(run)
    file = beside(destination, "unfinished") / "plan.json"
    if (destination / MANIFEST).exists():
        done = workspace.open(destination, "run")
        return workspace.plan("run", done.definition, done.manifest.inputs, destination)
    require(file.exists(), f"There is no unfinished run {run}. Check its ID.", "input_missing")
    stored = read_plan(file)
    experiment = resolve_experiment(stored.definition, workspace=workspace)
    before = stored.inputs
    requested = stored.settings["request"]["corpus"]
    # A corpus is named after its code as well as its settings, so an upgrade would rename it.
    found = None if requested else workspace.find(before["corpus"])
    corpus = found.ref if found else requested
    begun: list[Layer] = [("run", stored.settings), ("run", {"request.corpus": corpus})]
    plan = _plan(experiment, [*begun, *explicit], destination, build=False)
    # Planned anew, so that a field which was added since the run began is no change.
    expected = _plan(experiment, begun, destination, build=False).inputs
    expected |= {key: before[key] for key in ("corpus", "initial_weights")}
    expected["numerics"]["processes"] = before["numerics"]["processes"]
    changed = [words for key, words in _FIXED.items() if plan.inputs.get(key) != expected.get(key)]
    if binding_changed(experiment, before) and not experiment.bundled:
        changed.append("binding's code")
    if changed:
        message = f"Cannot resume {run}: its {' and '.join(changed)} changed."
        raise EhpError("incompatible_input", f"{message} Restore that, or start a new run.")
    # An upgrade must not strand a run. Its identity keeps the modules that it began with, and
    # adds today's, so that it never passes for an unbroken run.
    upgraded = plan.inputs["modules"] != before.get("modules") or binding_changed(
        experiment, before
    )
    return dataclasses.replace(
        plan,
        inputs=before | ({RESUMED_UNDER: plan.inputs["modules"]} if upgraded else {}),
        settings=plan.settings | {"request": plan.settings["request"] | {"corpus": requested}},
        origins=stored.sources,
        warnings=tuple(code_changes(experiment, before, str(run))),
    )


def plan_training(
    experiment: str | None = None,
    *,
    preset: str = "laptop",
    seed: int | None = None,
    device: str | None = None,
    precision: str | None = None,
    corpus: ArtifactLike | None = None,
    init_from: ArtifactLike | None = None,
    resume: ArtifactLike | None = None,
    reuse: bool = False,
    build_corpus: bool = False,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Plan:
    """What `train` would do with these arguments. Writes nothing, unless `build_corpus`."""
    workspace = as_workspace(workspace)
    options = {
        "experiment.training.seed": seed,
        "request.runtime.device": device,
        "request.runtime.precision": precision,
        "request.corpus": corpus and str(corpus),
        "request.init_from": init_from and str(init_from),
    }
    explicit = request_layers(config, overrides, options)
    if resume is not None:
        require(init_from is None, "Give --resume or --init-from, not both.", "usage")
        return _plan_resumption(workspace, resume, explicit)
    require(experiment, "Name an experiment, or a run to --resume.", "usage")
    found = resolve_experiment(str(experiment), workspace=workspace)
    bound = {"request.corpus": workspace.settings.bindings.get(found.ref)}
    binding: Layer = "workspace", {path: ref for path, ref in bound.items() if ref}
    layers = [*found.layers(preset), runtime_layer(workspace), binding, *explicit]
    plan = _plan(found, layers, output, build_corpus)
    return plan if output else _numbered(plan, workspace, reuse)
