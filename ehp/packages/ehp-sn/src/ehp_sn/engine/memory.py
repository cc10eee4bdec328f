"""How much memory an update needs, how much there is, and how to split a batch to fit."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch
from torch import Tensor, nn

from ehp_sn.errors import EhpError

GIB = 2**30
# Weights, gradients, two moments, the best weights, their average, and a checkpoint's two copies
# of all but the gradients.
WEIGHT_COPIES = 16
# The state, its successor while that is joined and reset, and a checkpoint's copies.
STATE_COPIES = 4
# The backward pass and the allocator need room beyond the activations that autograd keeps.
HEADROOM = 1.5
# Python and its libraries.
PROCESS_BYTES = GIB // 2


@dataclass(frozen=True)
class Footprint:
    """Bytes that a process needs however its batch is split, and for each case in one pass."""

    fixed: int
    per_case: int

    def total(self, cases: int) -> int:
        return self.fixed + cases * self.per_case

    def pass_size(self, cases: int, wanted: int, budget: int | None) -> int:
        """The cases in each pass: as `wanted` or, at 0, those of the fewest passes that fit."""
        if wanted or budget is None:
            return min(wanted or cases, cases)
        fitting = max((budget - self.fixed) // max(self.per_case, 1), 1)
        return math.ceil(cases / math.ceil(cases / fitting))

    def refusal(self, cases: int, budget: int) -> EhpError:
        sizes = "request.micro_batch" if cases > 1 else "batch_size or the model's size"
        message = (
            f"This run needs about {self.total(cases) / GIB:.1f} GiB with passes of {cases}, and "
            f"{budget / GIB:.1f} GiB is free. Lower {sizes}, "
            "or set request.memory_gib if there is more."
        )
        return EhpError("execution_failed", message)


def _bytes(tensors: Iterable[Tensor]) -> int:
    return sum(tensor.nbytes for tensor in tensors)


def measure_footprint(
    model: nn.Module, state: Iterable[Tensor], forward: Callable[[], object], cases: int
) -> Footprint:
    """Count what autograd keeps while `forward` runs on so many cases."""
    weights = {weight.untyped_storage().data_ptr() for weight in model.parameters()}
    kept: dict[int, torch.UntypedStorage] = {}

    def keep(tensor: Tensor) -> Tensor:
        if tensor.layout == torch.strided:
            kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        forward()
    activations = sum(each.nbytes() for address, each in kept.items() if address not in weights)
    held = WEIGHT_COPIES * _bytes(model.parameters()) + STATE_COPIES * _bytes(state)
    return Footprint(PROCESS_BYTES + held, math.ceil(HEADROOM * activations / cases))


def _cgroup_limits() -> list[int]:
    """A container or a Slurm job may have less than the machine, which psutil does not see."""
    membership = Path("/proc/self/cgroup")
    lines = membership.read_text().splitlines() if membership.exists() else []
    own = [Path(line.removeprefix("0::/")) for line in lines if line.startswith("0::/")]
    files = [Path("/sys/fs/cgroup", p, "memory.max") for each in own for p in (each, *each.parents)]
    limits = [file.read_text().strip() for file in files if file.exists()]
    return [int(limit) for limit in limits if limit.isdecimal()]


def budget_bytes(memory_gib: float, device: torch.device) -> int:
    """What this process may use: as given or, at 0, its share of what is free or already its."""
    if memory_gib:
        return int(memory_gib * GIB)
    processes = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    own = psutil.Process().memory_info().rss
    shared = psutil.virtual_memory().available + own * processes
    return min([shared, *_cgroup_limits()]) // processes
