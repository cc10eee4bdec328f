"""TEM-t: the Tolman-Eichenbaum Machine written as a transformer (Whittington et al., 2022)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ehp_research.models.tem_t.settings import TemTSettings
from ehp_sn.errors import require

EXCLUDED = -1e4
# Attention is steps × steps for each walk. This allows 32 walks of 2,896 steps.
MAX_ATTENTION = 2**28
# Adam moves every weight at about one rate; transitions compound, so they must move slower.
TRANSITION_SCALE = 0.2


class TemT(nn.Module):
    """A position code driven by actions, with attention over strictly earlier steps as memory.

    With action a, observation x, key k(e) = zscore(e K) and n stored memories s:

        e'  = norm(f(e W_a))                                  path integration
        x'  = decode(sum_s softmax(b log(n) k(e').k(e_s)) x_s)   prediction, blind to x
        e_m = sum_s softmax([x_s = x] b log(n) k(e').k(e_s)) e_s landmark retrieval
        e   = e' + gate(e_m, e') (e_m - e')                   landmark correction

    (e, x) is stored after the prediction, unless a similar position is already stored with the
    same observation. The departures from the paper are in `settings.TEM_T`.
    """

    def __init__(self, settings: TemTSettings, symbols: int, actions: int) -> None:
        super().__init__()
        self.settings = settings
        self.symbols = symbols
        self.actions = actions
        width = settings.width
        self.origin = nn.Parameter(torch.randn(width))
        noise = torch.randn(actions, width, width) * settings.initial_rotation / math.sqrt(width)
        rotation = torch.linalg.matrix_exp(noise - noise.mT) - torch.eye(width)
        self.transition = nn.Parameter(torch.cat(tuple(rotation), 1) / TRANSITION_SCALE)
        self.key = nn.Parameter(torch.eye(width) / TRANSITION_SCALE)
        self.log_sharpness = nn.Parameter(torch.tensor(1.0))
        self.gate = nn.Sequential(nn.Linear(1, 8), nn.Tanh(), nn.Linear(8, 1))
        self.decode = nn.Linear(symbols, symbols)
        with torch.no_grad():
            self.decode.weight.copy_(4 * torch.eye(symbols))

    def _key(self, position: Tensor) -> Tensor:
        """Z-scored and scaled to unit length, so that a product of keys is a correlation."""
        width = self.settings.width
        return F.layer_norm(position @ self.key, (width,)) * width**-0.5

    def _scan(self, observation: Tensor, action: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return e', e and whether each step was stored. This is the only sequential part."""
        settings = self.settings
        (batch, steps) = observation.shape
        width = settings.width
        # The sentinel action selects an appended block of zeros, and so does not move.
        transition = F.pad(self.transition * TRANSITION_SCALE, (0, width))
        block = action[..., None, None].expand(-1, -1, 1, width)
        same_symbol = observation[:, :, None] == observation[:, None, :]
        stored = torch.zeros_like(observation, dtype=torch.bool)
        positions = self.origin.new_zeros(batch, steps, width)
        keys = torch.zeros_like(positions)
        position = self.origin.expand(batch, -1)
        priors: list[Tensor] = []
        posteriors: list[Tensor] = []
        for t in range(steps):
            move = (position @ transition).view(batch, -1, width).gather(1, block[:, t])
            prior = position + move[:, 0]
            prior = F.rms_norm(prior.relu() if settings.activation == "relu" else prior, (width,))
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

    def _sharpness(self, memories: Tensor) -> Tensor:
        return self.log_sharpness.exp() * (memories + 1).log()

    def forward(self, observation: Tensor, action: Tensor) -> dict[str, Tensor]:
        """Map walks [batch, steps] to logits [batch, steps, symbols] and the model's observables.

        `action[t]` is the move that arrived at step t, or `self.actions` for none.
        """
        batch, steps = observation.shape
        message = f"TEM-t cannot attend over {batch} walks of {steps} steps. Use shorter walks."
        require(batch * steps**2 <= MAX_ATTENTION, message, "invalid_value")
        prior, posterior, stored = self._scan(observation, action)
        earlier = stored.new_ones(steps, steps).tril(-1)
        readable = earlier & stored[:, None]
        count = readable.sum(2, keepdim=True)
        sharpness = self._sharpness(count)
        bias = ~readable * EXCLUDED
        keys = self._key(posterior)
        values = F.one_hot(observation, self.symbols).to(keys.dtype)

        def attend(query: Tensor) -> Tensor:
            # With nothing stored, softmax would spread over the present and the future.
            return torch.baddbmm(bias, query * sharpness, keys.mT).softmax(2) * (count > 0)

        attention = attend(self._key(prior))
        return {
            "path_integrated": self.decode(attention @ values),
            "corrected": self.decode(attend(keys) @ values),
            "prior": prior,
            "structure": posterior,
            "attention": attention,
            "stored": stored,
        }
