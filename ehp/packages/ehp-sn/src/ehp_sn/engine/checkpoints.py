"""Tensors on disk. A finished run's weights are verified by its manifest; the checkpoint of an
unfinished run has no manifest, so since format 2 it carries a digest of its own."""

import hashlib
import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ehp_sn.binding import Tensors
from ehp_sn.core.files import write_atomically
from ehp_sn.core.settings import Tree
from ehp_sn.errors import EhpError, require

RESUMABLE_FORMAT = 2


def _plain(tensors: Tensors) -> Tensors:
    return {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}


def _digest(tensors: Tensors, facts: Tree) -> str:
    whole = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        whole.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        whole.update(tensor.flatten().view(torch.uint8).numpy().data)
    return whole.hexdigest()


def weights_bytes(tensors: Tensors) -> bytes:
    facts = {"schema_version": 1, "use": "inference-only"}
    return save(_plain(tensors), {"ehp_sn": json.dumps(facts)})


def write_resumable(path: Path, tensors: Tensors, facts: Tree) -> None:
    tensors = _plain(tensors)
    facts = {"schema_version": RESUMABLE_FORMAT, "use": "resumable", **facts}
    signed = facts | {"digest": _digest(tensors, facts)}
    write_atomically(path, save(tensors, {"ehp_sn": json.dumps(signed)}))


def read_resumable(path: Path) -> tuple[Tensors, Tree]:
    damaged = f"{path} is damaged. Delete it to train this run from its start."
    try:
        with safe_open(path, "pt") as file:
            facts = json.loads(file.metadata()["ehp_sn"])
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        version = facts["schema_version"]
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise EhpError("invalid_artifact", damaged) from error
    message = f"{path} is from a later EHP-SN. Upgrade to resume it."
    require(version in (1, RESUMABLE_FORMAT), message, "invalid_artifact")
    recorded = facts.pop("digest", None)
    if version == RESUMABLE_FORMAT or recorded:
        require(recorded == _digest(tensors, facts), damaged, "invalid_artifact")
    return tensors, facts
