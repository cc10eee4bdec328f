"""The plain twin of TEM's low-rank memory."""

import torch

from ehp_research.models.tem.memory import squash


class DenseMemory:
    """The equations as they are written, with one matrix that carries gradients."""

    def __init__(self, start, modules, iterations, rate, retention, clip_each_write=False):
        self.iterations, self.rate, self.retention = iterations, rate, retention
        self.module = 0 if modules is None else modules.argmax(0)
        self.mask = 1 if modules is None else self.module[:, None] >= self.module
        self.matrices, self.clip_each_write = [start], clip_each_write

    def write(self, place, recalled):
        change = (place + recalled)[:, :, None] * (place - recalled)[:, None] * self.mask
        matrix = self.retention * self.matrices[-1] + self.rate * change
        self.matrices.append(matrix.clamp(-1, 1) if self.clip_each_write else matrix)

    def recall(self, query, time=-1):
        h = squash(query)
        for iteration in range(self.iterations):
            updated = squash(0.8 * h + (h[:, None] @ self.matrices[time])[:, 0])
            h = torch.where(torch.as_tensor(self.module < self.iterations - iteration), updated, h)
        return h

    def recall_each_step(self, queries):
        return torch.stack([self.recall(q, t) for t, q in enumerate(queries.unbind(1))], 1)

    def matrix(self):
        return self.matrices[-1].detach().clamp(-1, 1)
