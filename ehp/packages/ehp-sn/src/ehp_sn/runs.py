"""Finished runs: their checkpoints, and the command that makes each again."""

import json
from pathlib import Path

from ehp_sn.artifacts import Artifact
from ehp_sn.configuration import flatten
from ehp_sn.errors import require
from ehp_sn.workspace import (
    ArtifactLike,
    Workspace,
)

CHECKPOINTS = ("best", "last")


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
