"""TEM-t: the Tolman-Eichenbaum Machine written as a transformer (Whittington et al., 2022)."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd import Function
from torch.nn import functional as F

from ehp_research.models.tem_t.settings import TemTSettings
from ehp_sn.binding import Population
from ehp_sn.errors import require

EXCLUDED = -1e4
# Attention is steps × steps for each walk. This allows 32 walks of 2,896 steps.
MAX_ATTENTION = 2**28
# Added to every symbol's probability in the mixture readout, which bounds the loss of a miss.
PROBABILITY_FLOOR = 1e-3
# A given sharpness must grow twentyfold in the last few hundred updates, at a rate near zero.
SHARPENING_SPEED = 60


class _Integrate(Function):
    """Path integration alone, in a compiled loop. For float32 on a CPU."""

    @staticmethod
    def forward(*arguments: Any, **unused: Any) -> Tensor:
        from ehp_research.models.tem_t import kernel

        ctx, *tensors, rectify = arguments
        origin, matrices, action = (tensor.detach().contiguous().numpy() for tensor in tensors)
        positions = np.empty((*action.shape, len(origin)), np.float32)
        gains = np.empty(action.shape, np.float32)
        ctx.arguments = (origin, matrices, action, rectify, positions, gains)
        kernel.integrate(*ctx.arguments)
        return torch.from_numpy(positions.copy())

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        from ehp_research.models.tem_t import kernel

        to_origin, to_matrices = map(np.zeros_like, ctx.arguments[:2])
        gradient = gradients[0].clone(memory_format=torch.contiguous_format).numpy()
        arguments: Any = [*ctx.arguments, gradient, to_origin, to_matrices]
        kernel.differentiate(*arguments)
        return torch.from_numpy(to_origin), torch.from_numpy(to_matrices), None, None


class TemT(nn.Module):
    """A position code driven by actions, with attention over strictly earlier steps as memory.

    With action a, observation x, key k(e), sharpness b and stored memories s:

        e'  = norm(f(e W_a))                                   path integration
        x'  = decode(sum_s softmax(b k(e').k(e_s)) x_s)        prediction, blind to x
        e_m = sum_s softmax([x_s = x] b k(e').k(e_s)) e_s      landmark retrieval
        e   = e' + gate(e_m, e') (e_m - e')                    landmark correction

    (e, x) is stored after the prediction, unless a similar position is already stored with the
    same observation. The choices of k, b and decode, and the departures from the paper, are in
    `settings`.
    """

    def __init__(self, settings: TemTSettings, symbols: int, actions: int) -> None:
        super().__init__()
        self.settings = settings
        self.symbols = symbols
        self.actions = actions
        width = settings.width
        scale = settings.transition_scale
        self.structure = Population(width)
        origin = torch.randn(width)
        self.origin = nn.Parameter(origin.abs() if settings.activation == "relu" else origin)
        noise = torch.randn(actions, width, width) * settings.initial_rotation / math.sqrt(width)
        rotation = torch.linalg.matrix_exp(noise - noise.mT) - torch.eye(width)
        # Every action's W_a - I side by side: [width, actions × width].
        self.transition = nn.Parameter(torch.cat(tuple(rotation), 1) / scale)
        if settings.keys == "projected":
            self.key = nn.Parameter(torch.eye(width) / scale)
        self.log_sharpness = nn.Parameter(torch.tensor(0.0 if settings.sharpness else 1.0))
        self.gate = nn.Sequential(nn.Linear(1, 8), nn.Tanh(), nn.Linear(8, 1))
        if settings.readout == "linear":
            self.decode = nn.Linear(symbols, symbols)
            with torch.no_grad():
                self.decode.weight.copy_(4 * torch.eye(symbols))

    def transition_size(self) -> Tensor:
        """The mean over actions of |W_a - I|², the sum of squared entries."""
        return self.transition.square().sum() * (self.settings.transition_scale**2 / self.actions)

    def _key(self, position: Tensor) -> Tensor:
        """Of unit length, so that a product of keys is a correlation or a cosine."""
        width = self.settings.width
        if self.settings.keys == "projected":
            return F.layer_norm(position @ self.key, (width,)) * width**-0.5
        return F.rms_norm(position, (width,)) * width**-0.5

    def _sharpness(self, memories: Tensor) -> Tensor:
        if self.settings.sharpness:
            return (
                self.settings.sharpness * (SHARPENING_SPEED * self.log_sharpness).clamp(max=8).exp()
            )
        return self.log_sharpness.exp() * (memories + 1).log()

    def _logits(self, attended: Tensor) -> Tensor:
        if self.settings.readout == "linear":
            return self.decode(attended)
        return (attended + PROBABILITY_FLOOR).log()

    def _step(self, position: Tensor, transition: Tensor, action: Tensor) -> Tensor:
        """e' from e [batch, width]."""
        width = self.settings.width
        moves = (position @ transition).view(len(position), -1, width)  # One for each action.
        moved = position + moves.gather(1, action[:, None, None].expand(-1, 1, width))[:, 0]
        moved = self.structure(moved.relu() if self.settings.activation == "relu" else moved)
        return F.rms_norm(moved, (width,))

    def _scan(
        self, observation: Tensor, action: Tensor, transition: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return e', e and whether each step was stored. This is the only sequential part."""
        settings = self.settings
        batch, steps = observation.shape
        same_symbol = observation[:, :, None] == observation[:, None, :]
        stored = torch.zeros_like(observation, dtype=torch.bool)
        positions = self.origin.new_zeros(batch, steps, settings.width)
        keys = torch.zeros_like(positions)
        position = self.structure(self.origin).expand(batch, -1)
        priors: list[Tensor] = []
        posteriors: list[Tensor] = []
        for t in range(steps):
            prior = self._step(position, transition, action[:, t])
            with torch.no_grad():
                candidate = same_symbol[:, t, : t + 1] & stored[:, : t + 1]
                similarity = (self._key(prior)[:, None] @ keys[:, : t + 1].mT)[:, 0]
                similarity = similarity.masked_fill(~candidate, EXCLUDED)
                best = similarity.amax(1, keepdim=True)
                stored[:, t] = best[:, 0] < settings.duplicate_similarity
                count = stored[:, :t].sum(1, keepdim=True)
                weights = (similarity * self._sharpness(count)).softmax(1)
                landmark = (weights[:, None] @ positions[:, : t + 1])[:, 0]
            position = prior
            if settings.landmark_correction:
                # Only a landmark that nearly agrees can be this place rather than a twin symbol.
                agreement = (best.clamp(min=-1) - settings.landmark_similarity) * 20
                gate = torch.sigmoid(agreement + self.gate(agreement))
                position = prior + gate * (landmark - prior)
            with torch.no_grad():
                positions[:, t] = position
                keys[:, t] = self._key(position)
            priors.append(prior)
            posteriors.append(position)
        return torch.stack(priors, 1), torch.stack(posteriors, 1), stored

    def _positions(self, observation: Tensor, action: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """As `_scan`. Where no position depends on a memory, the compiled loop is enough."""
        settings = self.settings
        width = settings.width
        # The sentinel action selects an appended block of zeros, and so does not move.
        transition = F.pad(self.transition * settings.transition_scale, (0, width))
        consults_memory = settings.landmark_correction or settings.duplicate_similarity <= 1
        compiles = transition.is_cpu and transition.dtype == torch.float32
        if consults_memory or not compiles or torch.is_autocast_enabled("cpu"):
            return self._scan(observation, action, transition)
        matrices = transition.view(width, -1, width).transpose(0, 1) + torch.eye(width)
        rectify = settings.activation == "relu"
        positions = _Integrate.apply(
            self.structure(self.origin), self.structure(matrices), action, rectify
        )
        return positions, positions, torch.ones_like(observation, dtype=torch.bool)

    def _attend_to_every_step(self, position: Tensor, observation: Tensor) -> Tensor:
        """The attended symbols when every step is stored, without a steps × steps tensor."""
        # PyTorch's fused kernel needs keys and values of one size.
        size = max(self.settings.width, self.symbols)
        keys = F.pad(self._key(position), (0, size - self.settings.width))[:, None]
        values = F.one_hot(observation[:, None, :-1], size).to(keys.dtype)
        memories = torch.arange(1, observation.shape[1], device=keys.device)[:, None]
        queries = keys[:, :, 1:] * self._sharpness(memories)
        attended = F.scaled_dot_product_attention(
            queries, keys[:, :, :-1], values, is_causal=True, scale=1.0
        )
        return F.pad(attended[:, 0, :, : self.symbols], (0, 0, 1, 0))

    def forward(
        self, observation: Tensor, action: Tensor, keep_attention: bool = True
    ) -> dict[str, Tensor]:
        """Map walks [batch, steps] to logits [batch, steps, symbols] and the model's observables.

        `action[t]` is the move that arrived at step t, or `self.actions` for none.
        """
        batch, steps = observation.shape
        message = f"TEM-t cannot attend over {batch} walks of {steps} steps. Use shorter walks."
        require(batch * steps**2 <= MAX_ATTENTION, message, "invalid_value")
        prior, posterior, stored = self._positions(observation, action)
        if prior is posterior and not keep_attention:
            logits = self._logits(self._attend_to_every_step(prior, observation))
            return {"path_integrated": logits, "structure": posterior}
        readable = stored.new_ones(steps, steps).tril(-1) & stored[:, None]  # [batch, now, then]
        count = readable.sum(2, keepdim=True)
        sharpness = self._sharpness(count)
        # No sharpness, however large it grows, may lift the present or the future over this.
        bias = ~readable * -1e30
        keys = self._key(posterior)
        values = F.one_hot(observation, self.symbols).to(keys.dtype)

        def attend(query: Tensor) -> Tensor:
            # With nothing stored, softmax would spread over the present and the future.
            return torch.baddbmm(bias, query * sharpness, keys.mT).softmax(2) * (count > 0)

        attention = attend(keys if prior is posterior else self._key(prior))
        outputs = {
            "path_integrated": self._logits(attention @ values),
            "prior": prior,
            "structure": posterior,
            "attention": attention,
            "stored": stored,
        }
        if self.settings.landmark_correction:
            outputs["corrected"] = self._logits(attend(keys) @ values)
        return outputs
