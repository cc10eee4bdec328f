"""Data parallelism under torchrun: each process holds an equal share of the batch."""

import importlib
import os
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed, nn


@dataclass(frozen=True)
class Peers:
    rank: int = 0
    count: int = 1

    def share(self, batch_size: int) -> slice:
        size = batch_size // self.count
        return slice(self.rank * size, (self.rank + 1) * size)

    def average(self, loss: Tensor, model: nn.Module) -> float:
        """Average the gradients and the loss over processes, in one message."""
        if self.count == 1:
            return loss.item()
        gradients = [p.grad for p in model.parameters() if p.grad is not None]
        flat = torch.cat([*(g.flatten() for g in gradients), loss.detach().float()[None]])
        distributed.all_reduce(flat)
        flat /= self.count
        for g, mean in zip(gradients, flat[:-1].split([g.numel() for g in gradients]), strict=True):
            g.copy_(mean.view_as(g))
        return flat[-1].item()

    def gather(self, share: Tensor) -> Tensor:
        if self.count == 1:
            return share
        shares = [torch.empty_like(share) for _ in range(self.count)]
        distributed.all_gather(shares, share.contiguous())
        return torch.cat(shares)

    def from_leader(self, flag: bool, device: torch.device) -> bool:
        return bool(self.gather(torch.tensor([int(flag)], device=device))[0])


@contextmanager
def join(device: torch.device) -> Generator[Peers]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Peers()
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    # PyTorch's optimisers import this module, which keeps the current group in default arguments.
    # Imported any later, it would keep the group's threads alive until Python exits, and one that
    # was still releasing a tensor would then abort the process.
    importlib.import_module("torch.distributed.nn.functional")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Peers(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
