"""What a planned run would cost on this machine, measured on a few cases."""

import tempfile
from datetime import timedelta
from typing import TypedDict

from ehp_sn.errors import require
from ehp_sn.stages.data import sample_corpus
from ehp_sn.stages.run.plan import TrainingRequest
from ehp_sn.store.artifact import MANIFEST
from ehp_sn.store.plan import Plan
from ehp_sn.store.records import Records
from ehp_sn.workspace.experiment import Experiment, Training, resolve_experiment
from ehp_sn.workspace.workspace import WorkspaceLike, as_workspace


class Estimate(TypedDict):
    """`memory_gib` is one process's peak with passes of `micro_batch` cases, `whole_batch_gib`
    with one pass. The time is for idle cores, without building data. None means not measured."""

    parameters: int
    micro_batch: int
    memory_gib: float
    whole_batch_gib: float
    available_gib: float | None
    seconds: int | None
    duration: str | None
    warnings: list[str]


def _measure(plan: Plan, experiment: Experiment, corpus: Records) -> Estimate:
    from ehp_sn.engine.distributed import Peers
    from ehp_sn.engine.loop import Trainer
    from ehp_sn.engine.memory import GIB, budget_bytes
    from ehp_sn.engine.session import has_device, open_session
    from ehp_sn.engine.timing import training_seconds

    science = plan.settings["experiment"]
    request = TrainingRequest(**plan.settings["request"])
    training = Training(**science["training"])
    runtime = request.runtime
    present = has_device(runtime.device)
    warnings: list[str] = []
    if not present:
        warnings.append(
            f"There is no {runtime.device} device here, so the time is not estimated, and the "
            "memory is that of float32 on a CPU."
        )
        runtime = runtime.model_copy(update={"device": "cpu", "precision": "fp32"})
    peers = Peers(count=plan.inputs["numerics"]["processes"])
    with open_session(experiment, science, corpus.attributes, runtime, training.seed) as session:
        trainer = Trainer(session, training, corpus, peers)
        cases = len(trainer.slots)
        footprint = trainer.footprint()
        known = present or request.memory_gib > 0
        budget = budget_bytes(request.memory_gib, session.device) if known else None
        micro_batch = footprint.pass_size(cases, request.micro_batch, budget)
        fits = budget is None or footprint.total(micro_batch) <= budget
        if budget and not fits:
            warnings.append(footprint.refusal(micro_batch, budget).message)
        trainer.micro_batch = micro_batch
        seconds = round(training_seconds(trainer)) if present and fits else None
    return Estimate(
        parameters=sum(weight.numel() for weight in session.binding.parameters()),
        micro_batch=micro_batch,
        memory_gib=round(footprint.total(micro_batch) / GIB, 1),
        whole_batch_gib=round(footprint.total(cases) / GIB, 1),
        available_gib=budget and round(budget / GIB, 1),
        seconds=seconds,
        duration=None if seconds is None else str(timedelta(seconds=seconds)),
        warnings=warnings,
    )


def estimate_training(plan: Plan, *, workspace: WorkspaceLike = ".") -> Estimate:
    """The memory and time that a plan of `plan_training` needs. Writes nothing to the workspace.

    estimate_training(plan_training("mazehard-hrm", preset="paper"))["memory_gib"]
    """
    require(plan.kind == "run" and plan.settings, "Give the plan of an unfinished run.", "usage")
    workspace = as_workspace(workspace)
    experiment = resolve_experiment(plan.definition, workspace=workspace)
    ref = plan.related["corpus"]
    if plan.settings["request"]["corpus"] or (workspace.locate(ref) / MANIFEST).exists():
        return _measure(plan, experiment, Records(workspace.open(ref)))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        sample = sample_corpus(experiment, plan.settings["experiment"], folder)
        return _measure(plan, experiment, sample)
