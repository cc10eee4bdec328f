"""Cells as slots: their embedding, their rotary positions, and stacks of blocks over them."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ehp_research.models.slots.settings import SlotSettings
from ehp_sn.binding import Population


def _linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    deviation = inputs**-0.5
    nn.init.trunc_normal_(layer.weight, 0, deviation, -2 * deviation, 2 * deviation)
    return layer


def _rms(u: Tensor) -> Tensor:
    # Half the passes over memory of F.rms_norm, which has no fused kernel on a CPU.
    size = torch.linalg.vector_norm(u, dim=-1, keepdim=True)
    return u * (size.square() / u.shape[-1] + 1e-5).rsqrt()


def _rotations(positions: Tensor, size: int, base: float) -> Tensor:
    """Rotary angles for [slots, axes] positions, with the pairs of a head shared among axes."""
    pairs = size // 2 // positions.shape[1]
    return (positions[..., None] * base ** -(torch.arange(pairs) / pairs)).flatten(1)


class _Block(nn.Module):
    def __init__(self, settings: SlotSettings, shape: tuple[int, int]) -> None:
        super().__init__()
        width = settings.width
        self.heads = settings.heads
        self.shape = shape
        convolves = settings.variant == "convolution"
        self.local = (
            nn.Conv2d(width, width, 3, padding=1, groups=width, bias=False) if convolves else None
        )
        self.query_key = _linear(width, 2 * width)
        self.value = _linear(width, width)
        self.mix = _linear(width, width)
        self.gate, self.up = (_linear(width, settings.inner_width) for _ in range(2))
        self.down = _linear(settings.inner_width, width)

    def forward(self, u: Tensor, rotation: Tensor) -> Tensor:
        """u is [batch, slots, width], and `rotation` is complex [slots, 1, head size / 2]."""
        if self.local is not None:
            grid = u.unflatten(1, self.shape).permute(0, 3, 1, 2)  # [batch, width, rows, columns]
            u = u + self.local(grid).permute(0, 2, 3, 1).flatten(1, 2)
        value = self.value(u).unflatten(2, (self.heads, -1))  # [batch, slots, heads, size]
        # Queries and keys turn together, as complex numbers: [batch, slots, 2 heads, size / 2].
        pairs = self.query_key(u).float().unflatten(2, (2 * self.heads, -1, 2))
        turned = torch.view_as_complex(pairs) * rotation
        both = torch.view_as_real(turned).flatten(3).to(value.dtype)
        query, key = both.transpose(1, 2).chunk(2, 1)  # Each [batch, heads, slots, size].
        attended = F.scaled_dot_product_attention(query, key, value.transpose(1, 2))
        u = _rms(u + self.mix(attended.transpose(1, 2).flatten(2)))
        return _rms(u + self.down(F.silu(self.gate(u)) * self.up(u)))


class SlotNetwork(nn.Module):
    """A block is u = rms(u + attention(u)), u = rms(u + SwiGLU(u)), with rotary positions.

    The `published` variant has a learned prefix slot, which is its summary, and numbers the slots
    along one axis. The `convolution` variant has two axes, and its summary is the mean.
    """

    angles: Tensor
    offsets: Tensor

    def __init__(
        self, settings: SlotSettings, vocabularies: Sequence[int], shape: tuple[int, int]
    ) -> None:
        """`vocabularies` gives the number of values of each input channel."""
        super().__init__()
        self.sizes = settings
        self.shape = shape
        width = settings.width
        self.prefix_slots = int(settings.variant == "published")
        self.slots = self.prefix_slots + shape[0] * shape[1]
        # The last row is the prefix token.
        self.embedding = nn.Embedding(sum(vocabularies) + 1, width)
        nn.init.normal_(self.embedding.weight, std=(width * len(vocabularies)) ** -0.5)
        if self.prefix_slots:
            positions = torch.arange(self.slots)[:, None]
            base = 10_000
        else:
            positions = torch.cartesian_prod(*map(torch.arange, shape))
            base = 100
        angles = _rotations(positions, width // settings.heads, base)
        self.register_buffer("angles", angles[:, None], persistent=False)
        offsets = torch.tensor([0, *vocabularies[:-1]]).cumsum(0)
        self.register_buffer("offsets", offsets, persistent=False)

    def stack(self, layers: int) -> nn.ModuleList:
        return nn.ModuleList(_Block(self.sizes, self.shape) for _ in range(layers))

    def embed(self, tokens: Tensor) -> Tensor:
        """From [batch, height, width, channels] to [batch, slots, model width]."""
        x = self.embedding(tokens + self.offsets).sum(3).flatten(1, 2)
        prefix = self.embedding.weight[-1].expand(len(x), self.prefix_slots, -1)
        return torch.cat([prefix, x], 1) * math.sqrt(self.sizes.width)

    def run(self, stack: nn.ModuleList, u: Tensor) -> Tensor:
        rotation = torch.polar(torch.ones_like(self.angles), self.angles)
        for block in stack:
            u = block(u, rotation)
        return u

    def cells(self, u: Tensor) -> Tensor:
        """From slots to [batch, height, width, model width]."""
        return u[:, self.prefix_slots :].unflatten(1, self.shape)

    def summary(self, u: Tensor) -> Tensor:
        return u[:, 0] if self.prefix_slots else u.mean(1)


class Recursion(SlotNetwork):
    """A network with a slow state z_H and a fast one z_L, which begin as fixed random vectors."""

    origins: Tensor

    def draw_origins(self) -> None:
        self.z_h = Population(self.sizes.width)
        self.z_l = Population(self.sizes.width)
        self.register_buffer("origins", nn.init.trunc_normal_(torch.empty(2, self.sizes.width)))

    def initial_state(self) -> dict[str, Tensor]:
        z_h, z_l = self.origins[:, None, None].expand(2, 1, self.slots, -1)
        return {"z_h": z_h, "z_l": z_l}
