"""Starting, resuming and committing training runs."""

import shutil
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ehp_sn.core.digests import digest
from ehp_sn.core.files import json_bytes, write_atomically, writing
from ehp_sn.core.progress import console
from ehp_sn.core.settings import Overrides
from ehp_sn.errors import EhpError
from ehp_sn.figures.learning import LEARNING_CURVES
from ehp_sn.figures.sinks import TelemetrySink
from ehp_sn.figures.telemetry import FigureSchedule, FigureTelemetrySnapshot, Telemetry
from ehp_sn.stages.run.finished import open_checkpoint
from ehp_sn.stages.run.plan import (
    RESUMED_UNDER,
    TrainingRequest,
    frozen_request,
    plan_training,
    read_plan,
)
from ehp_sn.stages.run.tensorboard import tensorboard_log
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.commit import Stage, beside, commit, require_free
from ehp_sn.store.plan import Plan
from ehp_sn.store.records import Records
from ehp_sn.workspace.experiment import Experiment, Training, resolve_experiment
from ehp_sn.workspace.workspace import (
    ArtifactLike,
    PathLike,
    Workspace,
    WorkspaceLike,
    as_workspace,
)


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
            begun = read_plan(folder / "plan.json").inputs
            upgrade = {key: plan.inputs[key] for key in plan.inputs.keys() & {RESUMED_UNDER}}
            same = begun | upgrade == plan.inputs
            require_free(plan, "available" if same else "conflict")
        stored = {
            "schema_version": 1,
            "definition": plan.definition,
            "inputs": plan.inputs,
            "settings": plan.settings,
            "sources": plan.origins,
        }
        write_atomically(folder / "plan.json", json_bytes(stored))
        yield


def _frozen_weights(experiment: Experiment, name: str, plan: Plan) -> Path:
    workspace = experiment.workspace
    checkpoint = plan.settings["experiment"]["frozen"][name]["checkpoint"]
    if not checkpoint:
        request = frozen_request(experiment, name, plan.settings)
        # The jobs of a sweep may all need this run. One trains it, and the others wait.
        lock = beside(plan_training(**request, build_corpus=True).destination, "needed")
        with writing(lock):
            lock.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(lock):
                checkpoint = train(**request)
    run, weights = open_checkpoint(workspace, checkpoint)
    return run.path(weights)


def _execute(plan: Plan, workspace: Workspace, trial: bool = False) -> Artifact | None:
    from ehp_sn.engine.checkpoints import weights_bytes
    from ehp_sn.engine.distributed import join
    from ehp_sn.engine.loop import Trainer
    from ehp_sn.engine.session import open_session

    experiment = resolve_experiment(plan.definition, workspace=workspace)
    science = plan.settings["experiment"]
    request = TrainingRequest(**plan.settings["request"])
    training = Training(**science["training"])
    corpus = Records(workspace.open(plan.related["corpus"]))
    folder = beside(plan.destination, "unfinished")
    frozen = experiment.file.frozen
    saved = folder / "checkpoint.safetensors"
    # A resumed run has these weights already, and a trial can do without them.
    needed = () if trial or saved.exists() else frozen
    sources = {name: _frozen_weights(experiment, name, plan) for name in needed}
    with ExitStack() as stack:
        session = stack.enter_context(
            open_session(experiment, science, corpus.attributes, request.runtime, training.seed)
        )
        if request.init_from:
            run, weights = open_checkpoint(workspace, request.init_from)
            session.load_weights(run.path(weights))
        for name, path in sources.items():
            session.load_part(name, path, f"{frozen[name].module}.")
        peers = stack.enter_context(join(session.device))
        trainer = Trainer(session, training, corpus, peers)
        trainer.fit_in_memory(request.micro_batch, request.memory_gib)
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
        logs = request.tensorboard and peers.rank == 0
        # Two outputs in different folders may have one name.
        name = plan.destination.name
        if not plan.destination.is_relative_to(workspace.store):
            name += f"-{digest(str(plan.destination))[:8]}"
        board = workspace.store / "tensorboard" / name if logs else None
        with (
            Telemetry(LEARNING_CURVES, schedule, sink) as telemetry,
            tensorboard_log(board, trainer, metric) as log,
        ):

            def watch(done: int) -> None:
                log()
                if schedule.due(done):
                    arrays = {f"history/{name}": a for name, a in trainer.history().items()}
                    telemetry.offer(FigureTelemetrySnapshot.of(plan.definition, attributes, arrays))

            trainer.run(saved, request.checkpoint_seconds, watch)
        for failure in telemetry.failures[:1]:
            console.print(f"A telemetry figure failed, and training went on: {failure}")

        def fill(stage: Stage) -> None:
            stage.attributes = attributes | {"best_step": trainer.best_step}
            stage.provenance = {
                "seconds": round(trainer.seconds, 1),
                "cpu_seconds": round(trainer.cpu_seconds, 1),
                "micro_batch": trainer.micro_batch,
                "device": str(session.device),
            }
            stage.write_arrays("history", trainer.history())
            for name, tensors in (("best", trainer.best), ("last", trainer.weights())):
                content = weights_bytes(tensors)
                stage.path(f"checkpoints/{name}.safetensors").write_bytes(content)

        run = commit(plan, fill) if peers.rank == 0 else None
        if run:
            shutil.rmtree(folder)
        # The other processes wait here until the run is committed.
        peers.from_leader(True, session.device)
    return run or workspace.open(plan.destination)


def train(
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
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Artifact:
    """Train an experiment's model on `corpus`, or else on its own, and return the run.

    Each call makes a new run, unless it continues `resume` or `reuse` takes the first equal one.
    `init_from` is a checkpoint to start from. `ehp-sn train show` lists what `config` and
    `overrides` can set.

        run = train("arena-tem-t", seed=1, overrides={"experiment.training.max_steps": 200})
    """
    workspace = as_workspace(workspace)
    plan = plan_training(
        experiment,
        preset=preset,
        seed=seed,
        device=device,
        precision=precision,
        corpus=corpus,
        init_from=init_from,
        resume=resume,
        reuse=reuse,
        build_corpus=True,
        config=config,
        overrides=overrides,
        output=output,
        workspace=workspace,
    )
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
