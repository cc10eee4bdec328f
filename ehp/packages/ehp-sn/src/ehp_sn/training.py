"""Planning, starting, resuming and committing training runs."""

import dataclasses
import itertools
import json
import os
import shutil
import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import Field, NonNegativeFloat, ValidationError

from ehp_sn.artifacts import MANIFEST, Artifact
from ehp_sn.configuration import Layer, Overrides, Settings, Tree, flatten, group, resolve
from ehp_sn.errors import EhpError, require
from ehp_sn.experiments import TRAINING_CORPUS, Experiment, Runtime, Training, resolve_experiment
from ehp_sn.figures.learning import LEARNING_CURVES
from ehp_sn.figures.sinks import TelemetrySink
from ehp_sn.figures.telemetry import FigureSchedule, FigureTelemetrySnapshot, Telemetry
from ehp_sn.files import json_bytes, write_atomically, writing
from ehp_sn.planning import Plan
from ehp_sn.progress import console
from ehp_sn.records import Records
from ehp_sn.sources import changed_modules
from ehp_sn.staging import Stage, beside, commit, require_free
from ehp_sn.workspace import (
    ArtifactLike,
    PathLike,
    Workspace,
    WorkspaceLike,
    as_workspace,
    request_layers,
)

CHECKPOINTS = ("best", "last")
RESUMED_UNDER = "modules_when_resumed"


class TrainingRequest(Settings):
    corpus: str = ""
    init_from: str = ""
    checkpoint_seconds: NonNegativeFloat = 20.0
    figure_every_steps: int = Field(0, ge=0)
    runtime: Runtime


class _StoredPlan(Settings):
    schema_version: Literal[1]
    definition: str
    inputs: Tree
    settings: Tree
    sources: dict[str, str]


def _read_plan(file: Path) -> _StoredPlan:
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


def open_checkpoint(workspace: Workspace, checkpoint: ArtifactLike) -> tuple[Artifact, str]:
    """A run and one of its weight files, from `checkpoint:runs/ID/NAME`, a run or a file."""
    text, name = str(checkpoint), "best"
    if text.startswith("checkpoint:"):
        run, _, name = text.removeprefix("checkpoint:").rpartition("/")
        checkpoint = f"artifact:{run}"
    elif text.endswith(".safetensors"):
        checkpoint, name = Path(text).resolve().parent.parent, Path(text).stem
    message = f"{text} names no checkpoint. Write checkpoint:runs/ID/best or .../last."
    require(name in CHECKPOINTS, message, "unknown_reference")
    return workspace.open(checkpoint, "run"), f"checkpoints/{name}.safetensors"


def checkpoint_reference(run: Artifact, name: str = "best") -> str:
    if run.ref.startswith("artifact:"):
        return f"checkpoint:{run.ref.removeprefix('artifact:')}/{name}"
    return str(run.location / "checkpoints" / f"{name}.safetensors")


def reproduction_command(run: Artifact) -> list[str]:
    """The command for this run, with every setting that did not come from its experiment."""
    sources: dict[str, str] = run.provenance["sources"]
    values = flatten(run.read_json("config.json"))
    presets = [by.removeprefix("preset ") for by in sources.values() if by.startswith("preset ")]
    command = ["ehp-sn", "reproduce", run.definition, "--preset", next(iter(presets), "laptop")]
    command += ["--seed", str(values.pop("experiment.training.seed"))]
    for path, value in values.items():
        if sources[path] not in ("default", "experiment") and not sources[path].startswith(
            "preset "
        ):
            command += ["--set", f"{path}={json.dumps(value)}"]
    return command


def open_corpus(experiment: Experiment, ref: ArtifactLike) -> Artifact:
    corpus = experiment.workspace.open(ref, "corpus")
    message = f"{ref} is a corpus of {corpus.definition}, but this needs {experiment.task.ref}."
    require(corpus.definition == experiment.task.ref, message, "incompatible_input")
    return corpus


def _processes() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def _plan(
    experiment: Experiment, layers: list[Layer], output: PathLike | None, build: bool
) -> Plan:
    workspace = experiment.workspace
    request, sources = resolve(request_schema(experiment), layers)
    settings = request.model_dump()
    science = settings["experiment"]
    message = f"batch_size must be a multiple of the {_processes()} processes."
    require(science["training"]["batch_size"] % _processes() == 0, message, "invalid_value")
    corpus = request.request.corpus or experiment.corpus(TRAINING_CORPUS, science, build=build)
    built = build or (workspace.locate(corpus) / MANIFEST).exists()
    related = {"corpus": workspace.reference(workspace.locate(corpus))}
    inputs: Tree = {key: science[key] for key in ("model", "objective", "training")} | {
        "code": experiment.code(),
        "modules": experiment.modules(),
        "corpus": open_corpus(experiment, corpus).fingerprint if built else None,
        "numerics": request.request.runtime.numerics() | {"processes": _processes()},
        "initial_weights": None,
    }
    if request.request.init_from:
        run, weights = open_checkpoint(workspace, request.request.init_from)
        inputs["initial_weights"] = run.manifest.resources[weights].digest
    warnings = () if built else ("The corpus is not built yet, so the identity is provisional.",)
    details = {"settings": settings, "sources": sources, "related": related, "warnings": warnings}
    return workspace.plan("run", experiment.ref, inputs, output, **details)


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
    stored = _read_plan(file)
    experiment = resolve_experiment(stored.definition, workspace=workspace)
    plan = _plan(experiment, [("run", stored.settings), *explicit], destination, build=False)
    before = stored.inputs
    changed = [k for k, value in plan.inputs.items() if k != "modules" and value != before.get(k)]
    message = f"Cannot resume {run}: its {', '.join(changed)} changed. Restore that, or start anew."
    require(not changed, message, "incompatible_input")
    # An upgrade must not strand a run. Its identity keeps the modules that it began with, and
    # names those that changed, so that it never passes for an unbroken run.
    upgraded = changed_modules(before.get("modules", {}), plan.inputs["modules"])
    message = f"{', '.join(upgraded)} changed after {run} began."
    return dataclasses.replace(
        plan,
        inputs=before | ({RESUMED_UNDER: plan.inputs["modules"]} if upgraded else {}),
        sources=stored.sources,
        warnings=(message,) if upgraded else (),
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
    """Plan a new run, the resumption of `resume`, or with `reuse` the first run of this request."""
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


@contextmanager
def _claim(plan: Plan) -> Generator[None]:
    """Hold the run's folder of unfinished work, which records the plan for `--resume`."""
    folder = beside(plan.destination, "unfinished")
    with writing(folder), ExitStack() as stack:
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(beside(plan.destination, "training"), timeout=0))
        except Timeout as error:
            message = f"Another process is training {plan.ref}. Wait for it, or run this again."
            raise EhpError("destination_conflict", message) from error
        if (folder / "plan.json").exists():
            begun = _read_plan(folder / "plan.json").inputs
            upgrade = {key: plan.inputs[key] for key in plan.inputs.keys() & {RESUMED_UNDER}}
            same = begun | upgrade == plan.inputs
            require_free(plan, "available" if same else "conflict")
        keys = ("definition", "inputs", "settings", "sources")
        stored = {"schema_version": 1, **{key: getattr(plan, key) for key in keys}}
        write_atomically(folder / "plan.json", json_bytes(stored))
        yield


def _execute(plan: Plan, workspace: Workspace, trial: bool = False) -> Artifact | None:
    from ehp_sn.engine.loop import Trainer, serialise
    from ehp_sn.engine.peers import join
    from ehp_sn.engine.session import open_session

    experiment = resolve_experiment(plan.definition, workspace=workspace)
    science, request = plan.settings["experiment"], TrainingRequest(**plan.settings["request"])
    training, corpus = (
        Training(**science["training"]),
        Records(workspace.open(plan.related["corpus"])),
    )
    folder = beside(plan.destination, "unfinished")
    with ExitStack() as stack:
        session = stack.enter_context(
            open_session(experiment, science, corpus.attributes, request.runtime, training.seed)
        )
        if request.init_from:
            run, weights = open_checkpoint(workspace, request.init_from)
            session.load_weights(run.path(weights))
        peers = stack.enter_context(join(session.device))
        trainer = Trainer(session, training, corpus, peers)
        if trial:
            return trainer.update()
        if peers.rank == 0:
            stack.enter_context(_claim(plan))
            console.print(f"Training {plan.ref}. If it stops: ehp-sn train run --resume {plan.ref}")
        metric = experiment.file.primary_metric
        baselines = experiment.task.baselines(trainer.validation, corpus.attributes)
        attributes = {
            "seed": training.seed,
            "primary_metric": metric,
            "baselines": {name: scores.get(metric) for name, scores in baselines.items()},
            "parameters": sum(p.numel() for p in session.binding.parameters()),
            "corpus": corpus.attributes,
        }
        schedule = FigureSchedule(request.figure_every_steps if peers.rank == 0 else 0)
        sink = TelemetrySink(workspace.store / "telemetry" / plan.destination.name)
        with Telemetry(LEARNING_CURVES, schedule, sink) as telemetry:

            def watch(done: int) -> None:
                if schedule.due(done):
                    arrays = {f"history/{name}": a for name, a in trainer.history().items()}
                    telemetry.offer(FigureTelemetrySnapshot.of(plan.definition, attributes, arrays))

            processor = time.process_time()
            trainer.run(folder / "checkpoint.safetensors", request.checkpoint_seconds, watch)
        for failure in telemetry.failures[:1]:
            console.print(f"A telemetry figure failed, and training went on: {failure}")

        def fill(stage: Stage) -> None:
            stage.attributes = attributes | {"best_step": trainer.best_step}
            stage.provenance = {
                "seconds": round(trainer.seconds, 1),
                "cpu_seconds_since_resume": round(time.process_time() - processor, 1),
                "device": str(session.device),
            }
            stage.write_arrays("history", trainer.history())
            for name, tensors in (("best", trainer.best), ("last", session.binding.state_dict())):
                content = serialise(tensors, {"use": "inference-only"})
                stage.path(f"checkpoints/{name}.safetensors").write_bytes(content)

        run = commit(plan, fill) if peers.rank == 0 else None
        if run:
            shutil.rmtree(folder)
        # The other processes wait here until the run is committed.
        peers.from_leader(True, session.device)
    return run or workspace.open(plan.destination)


def train(
    experiment: str | None = None, *, workspace: WorkspaceLike = ".", **request: Any
) -> Artifact:
    """Train, building the experiment's corpus if needed. Takes the arguments of `plan_training`."""
    workspace = as_workspace(workspace)
    plan = plan_training(experiment, workspace=workspace, build_corpus=True, **request)
    state, existing = plan.examine()
    if existing:
        return existing
    require_free(plan, state)
    resumed = (beside(plan.destination, "unfinished") / "checkpoint.safetensors").exists()
    run = workspace.open(_execute(plan, workspace) or plan.destination)
    run.action = "resumed" if resumed else "created"
    return run


def validate_training(plan: Plan, level: str, workspace: WorkspaceLike = ".") -> None:
    """`resources` verifies the corpus. `build` also makes one update, which it throws away."""
    workspace = as_workspace(workspace)
    if level != "config" and plan.settings:
        workspace.open(plan.related["corpus"]).verify()
        if level == "build":
            _execute(plan, workspace, trial=True)
