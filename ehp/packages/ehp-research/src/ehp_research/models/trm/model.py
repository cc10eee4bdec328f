"""The Tiny Recursive Model (Jolicoeur-Martineau, 2025, arXiv:2510.04871)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ehp_research.models.slots.network import Recursion
from ehp_research.models.trm.settings import TrmSettings


class Trm(Recursion):
    """HRM's recursion with one stack N in both roles. The paper calls z_H y, and z_L z.

        repeat cycles_h times:
            repeat cycles_l times:  z_L = N(z_L + z_H + x)
            z_H = N(z_H + z_L)

    The whole last cycle carries gradients, and the answer is read from z_H.
    """

    def __init__(
        self, settings: TrmSettings, vocabularies: Sequence[int], shape: tuple[int, int]
    ) -> None:
        super().__init__(settings, vocabularies, shape)
        self.settings = settings
        self.blocks = self.stack(settings.layers)
        self.draw_origins()

    def _cycle(self, x: Tensor, z_h: Tensor, z_l: Tensor) -> tuple[Tensor, Tensor]:
        context = z_h + x
        for _ in range(self.settings.cycles_l):
            z_l = self.z_l(self.run(self.blocks, z_l + context))
        return self.z_h(self.run(self.blocks, z_h + z_l)), z_l

    def forward(
        self, tokens: Tensor, state: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """One step on [batch, height, width, channels]: cell features, the summary, the state."""
        x = self.embed(tokens)
        z_h = state["z_h"]
        z_l = state["z_l"]
        with torch.no_grad():
            for _ in range(self.settings.cycles_h - 1):
                z_h, z_l = self._cycle(x, z_h, z_l)
        z_h, z_l = self._cycle(x, z_h, z_l)
        return self.cells(z_h), self.summary(z_h), {"z_h": z_h, "z_l": z_l}
