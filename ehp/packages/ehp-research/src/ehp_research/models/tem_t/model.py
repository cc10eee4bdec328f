"""TEM-t: the Tolman-Eichenbaum Machine written as a transformer (Whittington et al., 2022)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ehp_research.models.tem_t.compiled import Integrate, Recall, Scan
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
# How fast the gate opens as a landmark's similarity passes `landmark_similarity`.
GATE_SLOPE = 20.0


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

    connected: Tensor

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
        self.module_width = width // len(settings.module_scales)
        block = torch.ones(self.module_width, self.module_width)
        connected = torch.block_diag(*[block] * len(settings.module_scales))
        self.register_buffer("connected", connected.repeat(1, actions), persistent=False)
        noise = noise * connected * len(settings.module_scales) ** 0.5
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
        """The mean over actions of |W_a - I|², the sum of squared entries, weighted by module."""
        scales = self.settings.module_scales
        factor = self.settings.transition_scale**2 / self.actions
        weights = self.origin.new_tensor([factor * scale**3 for scale in scales])
        return self.transition.square().view(len(scales), -1).sum(1) @ weights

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
        by_module = moved.unflatten(1, (-1, self.module_width))
        return F.rms_norm(by_module, (self.module_width,)).flatten(1)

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
                agreement = (best.clamp(min=-1) - settings.landmark_similarity) * GATE_SLOPE
                gate = torch.sigmoid(agreement + self.gate(agreement))
                position = prior + gate * (landmark - prior)
            with torch.no_grad():
                positions[:, t] = position
                keys[:, t] = self._key(position)
            priors.append(prior)
            posteriors.append(position)
        return torch.stack(priors, 1), torch.stack(posteriors, 1), stored

    @property
    def compiles(self) -> bool:
        """Whether the compiled loops serve. They cannot project a key while they walk."""
        plain = self.origin.is_cpu and self.origin.dtype == torch.float32
        projects = self.settings.consults_memory and self.settings.keys == "projected"
        return plain and not projects and not torch.is_autocast_enabled("cpu")

    def positions(self, observation: Tensor, action: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """As `_scan`, from walks [batch, steps]."""
        settings = self.settings
        width = settings.width
        # The sentinel action selects an appended block of zeros, and so does not move.
        transition = F.pad(
            self.transition * (self.connected * settings.transition_scale), (0, width)
        )
        if not self.compiles:
            return self._scan(observation, action, transition)
        origin = self.structure(self.origin)
        matrices = self.structure(
            transition.view(width, -1, width).transpose(0, 1) + torch.eye(width)
        )
        rectify = settings.activation == "relu"
        if settings.consults_memory:
            sharpness = self._sharpness(torch.arange(action.shape[1])).expand(action.shape[1])
            thresholds = (settings.duplicate_similarity, settings.landmark_similarity, GATE_SLOPE)
            gate = self.gate.parameters() if settings.landmark_correction else ()
            moves = (origin, matrices, action, rectify)
            return Scan.apply(*moves, observation, sharpness.detach(), thresholds, *gate)
        modules = [
            Integrate.apply(origin[own], matrices[:, own, own], action, rectify)
            for own in self.module_units
        ]
        positions = torch.cat(modules, 2) if modules[1:] else modules[0]
        return positions, positions, torch.ones_like(observation, dtype=torch.bool)

    @property
    def module_units(self) -> list[slice]:
        starts = range(0, self.settings.width, self.module_width)
        return [slice(start, start + self.module_width) for start in starts]

    def mixture_loss(
        self, position: Tensor, observation: Tensor, counted: Tensor, gain: float = 1.0
    ) -> Tensor:
        """Each walk's mean cross-entropy under a plain mixture, with 0 at uncounted steps.

        `position` may be one module's, and `gain` multiplies the sharpness. For the whole position
        it equals the loss of `forward`'s logits, in a third of the time.
        """
        steps, width = position.shape[1:]
        sharpness = self._sharpness(torch.arange(steps, device=position.device)).expand(steps)
        projected = self.settings.keys == "projected"
        keys = self._key(position) if projected else position
        # A position is already normalised, to a length of sqrt(width).
        sharpness = sharpness * (gain if projected else gain / width)
        if self.compiles:
            losses = Recall.apply(keys, sharpness, observation, counted, PROBABILITY_FLOOR)
        else:
            earlier = counted.new_ones(steps, steps).tril(-1)
            logits = (keys * sharpness[:, None] @ keys.mT).masked_fill(~earlier, -1e30)
            right = earlier & (observation[:, :, None] == observation[:, None])
            likelihood = (logits.softmax(2) * right).sum(2)
            losses = -((likelihood + PROBABILITY_FLOOR).log() * counted).sum(1)
        return (losses + counted.sum(1) * math.log1p(self.symbols * PROBABILITY_FLOOR)) / steps

    def forward(self, observation: Tensor, action: Tensor) -> dict[str, Tensor]:
        """Map walks [batch, steps] to logits [batch, steps, symbols] and the model's observables.

        `action[t]` is the move that arrived at step t, or `self.actions` for none.
        """
        batch, steps = observation.shape
        message = f"TEM-t cannot attend over {batch} walks of {steps} steps. Use shorter walks."
        require(batch * steps**2 <= MAX_ATTENTION, message, "invalid_value")
        prior, posterior, stored = self.positions(observation, action)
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
