"""Finished runs: their checkpoints, and what a reader must be warned of."""

from pathlib import Path

import numpy as np

from ehp_sn.core.settings import Tree
from ehp_sn.errors import require
from ehp_sn.store.artifact import Artifact
from ehp_sn.workspace.code_digests import changed_modules, release_0_2_digest
from ehp_sn.workspace.experiment import Experiment
from ehp_sn.workspace.workspace import ArtifactLike, Workspace

CHECKPOINTS = ("best", "last")


def open_checkpoint(workspace: Workspace, checkpoint: ArtifactLike) -> tuple[Artifact, str]:
    """A run and one of its weight files, from `checkpoint:runs/ID/NAME`, a run or a file."""
    text = str(checkpoint)
    name = "best"
    if text.startswith("checkpoint:"):
        run, _, name = text.removeprefix("checkpoint:").rpartition("/")
        checkpoint = f"artifact:{run}"
    elif text.endswith(".safetensors"):
        checkpoint = Path(text).resolve().parent.parent
        name = Path(text).stem
    message = f"{text} names no checkpoint. Write checkpoint:runs/ID/best or .../last."
    require(name in CHECKPOINTS, message, "unknown_reference")
    return workspace.open(checkpoint, "run"), f"checkpoints/{name}.safetensors"


def checkpoint_reference(run: Artifact, name: str = "best") -> str:
    if run.ref.startswith("artifact:"):
        return f"checkpoint:{run.ref.removeprefix('artifact:')}/{name}"
    return str(run.location / "checkpoints" / f"{name}.safetensors")


def training_warnings(run: Artifact) -> list[str]:
    """Says so if training never improved on the model that it began with."""
    scores = run.array("history/validation_score")
    if len(scores) == 1 or (scores[1:] > np.nan_to_num(scores[0], nan=-np.inf)).any():
        return []
    metric = run.attributes["primary_metric"]
    untrained = run.attributes["best_step"] == 0
    outcome = ", and its best checkpoint is the model before training" if untrained else ""
    return [
        f"{run} never improved on its first validation {metric}{outcome}. "
        "Train for longer, or change the learning rate."
    ]


def binding_changed(experiment: Experiment, inputs: Tree) -> bool:
    """Whether the experiment's own files differ from those that a run's `inputs` record."""
    now = experiment.code()
    as_released = now | {"binding": release_0_2_digest(experiment.folder / "binding.py")}
    return inputs["code"] not in (now, as_released)


def code_changes(experiment: Experiment, inputs: Tree, run: str) -> list[str]:
    """A warning that names the code which changed after a run began, if any did."""
    changed = changed_modules(inputs.get("modules", {}), experiment.modules())
    if binding_changed(experiment, inputs):
        changed.insert(0, experiment.ref)
    return [f"{', '.join(changed)} changed after {run} began."] if changed else []
