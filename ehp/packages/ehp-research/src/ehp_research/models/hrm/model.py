"""The Hierarchical Reasoning Model (Wang et al., 2025, arXiv:2506.21734)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ehp_research.models.hrm.settings import HrmSettings
from ehp_research.models.slots.network import Recursion


class Hrm(Recursion):
    """Two recurrent stacks over one slot per cell: a fast one, L, and a slow one, H.

    One deliberation step, from the embedded input x:

        repeat cycles_h times:
            repeat cycles_l times:  z_L = L(z_L + z_H + x)
            z_H = H(z_H + z_L)

    Only the last call of each stack carries gradients, and the answer is read from z_H.

    With `layers_h` = 0 there is no high level. Every call, H's too, is then z_L = L(z_L + x), the
    last two carry gradients, and the answer is read from z_L: the same work without a hierarchy.
    """

    def __init__(
        self, settings: HrmSettings, vocabularies: Sequence[int], shape: tuple[int, int]
    ) -> None:
        super().__init__(settings, vocabularies, shape)
        self.settings = settings
        self.high = self.stack(settings.layers_h)
        self.low = self.stack(settings.layers_l)
        self.draw_origins()
        if not self.high:
            del self.z_h

    def initial_state(self) -> dict[str, Tensor]:
        state = super().initial_state()
        return state if self.high else {"z_l": state["z_l"]}

    def _call(self, slow: bool, x: Tensor, state: dict[str, Tensor]) -> dict[str, Tensor]:
        if not self.high:
            return {"z_l": self.z_l(self.run(self.low, state["z_l"] + x))}
        both = state["z_l"] + state["z_h"]
        if slow:
            return state | {"z_h": self.z_h(self.run(self.high, both))}
        return state | {"z_l": self.z_l(self.run(self.low, both + x))}

    def forward(
        self, tokens: Tensor, state: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """One step on [batch, height, width, channels]: cell features, the summary, the state."""
        x = self.embed(tokens)
        is_slow = ([False] * self.settings.cycles_l + [True]) * self.settings.cycles_h
        with torch.no_grad():
            for slow in is_slow[:-2]:
                state = self._call(slow, x, state)
        for slow in is_slow[-2:]:
            state = self._call(slow, x, state)
        top = state["z_h" if self.high else "z_l"]
        return self.cells(top), self.summary(top), state
