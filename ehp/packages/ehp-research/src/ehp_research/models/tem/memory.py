"""TEM's attractor memory, in a form whose gradient never needs a units × units matrix."""

import torch
from torch import Tensor
from torch.nn import functional as F

SELF_EXCITATION = 0.8


def squash(activity: Tensor) -> Tensor:
    return F.leaky_relu(F.hardtanh(activity))


class HebbianMemory:
    """The memory M of one rollout, kept as a detached M_0 plus the patterns written since.

    With a = p + p^ and b = p - p^ for each write,

        h M_t = lambda^t h M_0 + eta sum_{s<t} lambda^(t-1-s) (h . a_s) b_s.

    `modules` [modules, units] makes it hierarchical: a module then hears only itself and slower
    ones, and module f stops updating f iterations early. M is clipped once, by `matrix`.
    """

    def __init__(
        self,
        start: Tensor | None,
        modules: Tensor | None,
        iterations: int,
        rate: float,
        retention: float,
    ) -> None:
        self.start = start
        self.modules = modules
        self.iterations = iterations
        self.rate = rate
        self.retention = retention
        self.sums: list[Tensor] = []
        self.differences: list[Tensor] = []
        self.heard = torch.empty(0)
        self.ends = list[int]()
        if modules is not None:
            self.heard = modules.flip(0).cumsum(0).flip(0)
            self.ends = modules.sum(1).cumsum(0).long().tolist()

    def write(self, place: Tensor, recalled: Tensor) -> None:
        self.sums.append(place + recalled)
        self.differences.append(place - recalled)

    def _weights(self, times: Tensor) -> Tensor:
        """How strongly each write counts for a read at each of `times`: [times, writes]."""
        age = times[:, None] - 1 - torch.arange(len(self.sums), device=times.device)
        return self.rate * self.retention ** age.clamp(min=0) * (age >= 0)

    def _settle(self, query: Tensor, times: Tensor) -> Tensor:
        """Run the attractor on queries [batch, times, units]."""
        activity = squash(query)
        modules = self.modules
        weights = self._weights(times)
        decay = self.retention ** times[:, None]
        nothing = [query.new_zeros(len(query), query.shape[2])]
        sums = torch.stack(self.sums or nothing, 1).mT
        differences = torch.stack(self.differences or nothing, 1)
        weights = weights if self.sums else weights.new_zeros(len(times), 1)
        for iteration in range(self.iterations):
            if modules is None:
                end = query.shape[2]
                drive = (activity @ sums * weights) @ differences
            else:
                active = min(len(modules), self.iterations - iteration)
                end = self.ends[active - 1]
                heard = (activity[:, :, None] * self.heard[:active]).flatten(1, 2) @ sums
                drives = (heard * weights.repeat_interleave(active, 0)) @ differences[..., :end]
                drive = (drives.unflatten(1, (-1, active)) * modules[:active, :end]).sum(2)
            if self.start is not None:
                drive = drive + (activity * decay) @ self.start[..., :end]
            updated = squash(drive.add(activity[..., :end], alpha=SELF_EXCITATION))
            activity = torch.cat([updated, activity[..., end:]], 2)
        return activity

    def recall(self, query: Tensor) -> Tensor:
        """Recall from everything written so far: [batch, units] to [batch, units]."""
        now = torch.tensor([len(self.sums)], device=query.device)
        return self._settle(query[:, None], now)[:, 0]

    def recall_each_step(self, queries: Tensor) -> Tensor:
        """Recall [batch, steps, units] at once, each step reading only earlier writes."""
        return self._settle(queries, torch.arange(queries.shape[1], device=queries.device))

    @torch.no_grad()
    def matrix(self) -> Tensor:
        """The dense, clipped memory that starts the next rollout."""
        sums = torch.stack(self.sums, 1)
        differences = torch.stack(self.differences, 1)
        weights = self._weights(torch.tensor([len(self.sums)], device=sums.device))
        matrix = ((sums.mT * weights) @ differences).float()
        if self.modules is not None:
            matrix *= (self.heard.T @ self.modules).float()
        if self.start is not None:
            matrix.add_(self.start, alpha=self.retention ** len(self.sums))
        return matrix.clamp_(-1, 1)
