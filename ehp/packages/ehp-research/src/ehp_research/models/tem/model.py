"""The Tolman-Eichenbaum Machine (Whittington et al., 2020), with all modules fused."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ehp_research.models.tem.memory import HebbianMemory, squash
from ehp_research.models.tem.memory_cpu import CpuHebbianMemory
from ehp_research.models.tem.settings import TemSettings
from ehp_sn.binding import Population


@dataclass(frozen=True)
class Plasticity:
    """Values that training ramps. The defaults are where they end, and what evaluation uses."""

    rate: float = 0.5
    retention: float = 0.9999
    landmark_doubt: float = 0.0


Network = Callable[[Tensor], Tensor]


class _PerModule(nn.Module):
    """A two-layer network for each module, run as two block-diagonal products."""

    first_mask: Tensor
    second_mask: Tensor

    def __init__(self, inputs: list[int], sizes: list[int], bend: Network) -> None:
        super().__init__()
        hidden = [2 * size for size in sizes]
        self.bend = bend
        self.first = self._layer("first_mask", inputs, hidden, 1.0)
        self.second = self._layer("second_mask", hidden, sizes, 0.1)

    def _layer(self, name: str, inputs: list[int], outputs: list[int], scale: float) -> nn.Linear:
        mask = torch.block_diag(*map(torch.ones, zip(outputs, inputs, strict=True)))
        self.register_buffer(name, mask, persistent=False)
        layer = nn.Linear(sum(inputs), sum(outputs))
        with torch.no_grad():
            layer.weight.normal_().mul_(scale * mask / mask.sum(1, keepdim=True).sqrt())
            layer.bias.zero_()
        return layer

    def masked(self) -> Network:
        """The network as a function, with its weights masked once for a whole rollout."""
        first = self.first.weight * self.first_mask
        second = self.second.weight * self.second_mask
        return lambda u: F.linear(
            self.bend(F.linear(u, first, self.first.bias)), second, self.second.bias
        )


class Tem(nn.Module):
    """Structure g and sensory trace x meet in a place code p, which Hebbian memories store.

    With phi(u) = leaky_relu(clip(u, -1, 1)), g~ the first third of each module of g, and c the
    two-hot code of the observation:

        g'  = clip(g + g D(a))                   path integration; slow modules drive fast ones
        x   = (1 - alpha) x + alpha c            one filter rate for each module
        p_x = recall(M_inference, x)             recall: h <- phi(0.8 h + h M), repeated
        g   = precision-weighted mean of g' and g_m(p_x)     landmark correction
        p   = phi(g~ outer x)
        p_g = recall(M_generative, g~),  p' = recall(M_generative, g~')
        M  <- lambda M + eta (p + p^)^T (p - p^)     after reading; p^ is p_x or p_g

    The three pathways decode p, p_g and p'. Only p' is blind to the current observation.
    The departures from the paper are in `settings.TEM`.
    """

    codes: Tensor
    connected: Tensor
    structure_module: Tensor
    place_module: Tensor
    from_structure: Tensor
    from_sensory: Tensor
    sum_sensory: Tensor

    def __init__(self, settings: TemSettings, symbols: int, actions: int) -> None:
        super().__init__()
        self.settings = settings
        self.actions = actions
        sizes = list(settings.structure_sizes)
        modules = len(settings.structure_sizes)
        addresses = [size // 3 for size in sizes]
        total = sum(sizes)
        self.code_size = width = math.ceil((1 + math.sqrt(1 + 8 * symbols)) / 2)
        pairs = torch.tensor(list(itertools.combinations(range(width), 2))[:symbols])
        module_of_unit = torch.arange(modules).repeat_interleave(torch.tensor(sizes))
        repeat = [torch.eye(count).repeat_interleave(width, 1) for count in addresses]
        padded = [F.pad(r, (0, 0, 0, size - len(r))) for r, size in zip(repeat, sizes, strict=True)]
        constants = {
            "codes": F.one_hot(pairs, width).sum(1),
            "connected": module_of_unit[:, None] >= module_of_unit,
            "structure_module": F.one_hot(module_of_unit),
            "place_module": torch.block_diag(*(torch.ones(n * width) for n in addresses)),
            "from_structure": torch.block_diag(*padded),
            "from_sensory": torch.block_diag(*(torch.eye(width).repeat(1, n) for n in addresses)),
            "sum_sensory": torch.block_diag(*repeat).T,
        }
        for name, value in constants.items():
            self.register_buffer(name, value.float(), persistent=False)
        self.structure = Population(total)
        self.place = Population(self.place_module.shape[1])
        self.origin = nn.Parameter(nn.init.trunc_normal_(torch.empty(total), 0, 0.5, -1, 1))
        self.action_hidden = nn.Linear(actions, 20, bias=False)
        self.action_output = nn.Parameter(torch.zeros(20, total * total))
        self.filter_logit = nn.Parameter(torch.tensor(settings.filter_rates).logit())
        self.sensory_gain = nn.Parameter(torch.ones(modules))
        self.path_doubt = _PerModule(sizes, sizes, torch.tanh)
        self.landmark = _PerModule(addresses, sizes, F.elu)
        self.landmark_doubt = _PerModule([2] * modules, sizes, F.relu)
        self.decode_scale = nn.Parameter(torch.ones(()))
        self.decode_bias = nn.Parameter(torch.zeros(width))
        self.decoder = nn.Sequential(
            nn.Linear(width, 20 * width), nn.ELU(), nn.Linear(20 * width, symbols)
        )

    def initial_state(self, batch: int) -> dict[str, Tensor]:
        """An empty state. The memories appear once `forward` is asked to keep them."""
        return {
            "structure": self.origin.new_zeros(batch, len(self.origin)),
            "sensory": self.origin.new_zeros(batch, len(self.place_module), self.code_size),
        }

    def decode(self, place: Tensor) -> Tensor:
        units = self.settings.structure_sizes[0] // 3 * self.code_size
        fastest = place[..., :units].unflatten(-1, (-1, self.code_size)).sum(-2)
        return self.decoder(self.decode_scale * fastest + self.decode_bias)

    def _sensory(self, observation: Tensor, trace: Tensor) -> tuple[Tensor, Tensor]:
        """Filter every step. Returns the memory queries and the last trace."""
        rate = self.filter_logit.sigmoid()[:, None]
        traces: list[Tensor] = []
        for code in self.codes[observation].unbind(1):
            trace = trace + rate * (code[:, None] - trace)
            traces.append(trace)
        stacked = torch.stack(traces, 1)
        unit = F.normalize((stacked - stacked.mean(-1, keepdim=True)).relu(), dim=-1)
        return (unit * self.sensory_gain.sigmoid()[:, None]).flatten(2) @ self.from_sensory, trace

    def _corrector(self, doubt: float) -> Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]:
        """Weighs path integration against the position that the observation brings to mind."""
        locate = self.landmark.masked()
        landmark_doubt = self.landmark_doubt.masked()
        path_doubt = self.path_doubt.masked()
        average = self.sum_sensory / self.code_size

        def correct(prior: Tensor, previous: Tensor, recalled: Tensor, seen: Tensor) -> Tensor:
            landmark = F.hardtanh(locate(recalled @ average))
            with torch.no_grad():
                error = (self.decode(recalled).softmax(1) - seen).square().sum(1, keepdim=True) / 2
            strength = (landmark * landmark) @ self.structure_module
            evidence = torch.stack([strength, error.expand_as(strength)], 2).flatten(1)
            log_sigma = (landmark_doubt(evidence).exp() + 1e4 * doubt).log()
            trust = torch.sigmoid(2 * (path_doubt(previous) - log_sigma))
            return prior + trust * (landmark - prior)

        return correct

    def _memory(
        self, start: Tensor | None, modules: Tensor | None, plasticity: Plasticity, like: Tensor
    ) -> HebbianMemory:
        settings = (
            start,
            modules,
            self.settings.recall_iterations,
            plasticity.rate,
            plasticity.retention,
        )
        if not like.is_cpu or like.dtype != torch.float32:
            return HebbianMemory(*settings)
        memory = CpuHebbianMemory(*settings)
        memory.reserve(*like.shape)
        return memory

    def forward(
        self,
        observation: Tensor,
        action: Tensor,
        state: dict[str, Tensor],
        plasticity: Plasticity,
        keep_memory: bool = True,
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Run one rollout [batch, steps]. A walk begins where `action` is `self.actions`."""
        settings = self.settings
        total = len(self.origin)
        hidden = F.pad(self.action_hidden.weight.T, (0, 0, 0, 1)).tanh()
        transitions = (hidden @ self.action_output).view(-1, total, total) * self.connected
        transitions = torch.cat(tuple(transitions * settings.transition_scale), 1)
        block = action[..., None, None].expand(-1, -1, 1, total)
        queries, trace = self._sensory(observation, state["sensory"])
        inference = self._memory(state.get("inference"), None, plasticity, queries)
        generative = self._memory(state.get("generative"), self.place_module, plasticity, queries)
        correct = self._corrector(plasticity.landmark_doubt)
        seen = F.one_hot(observation, len(self.codes)).float()
        structure = torch.where(action[:, :1] == self.actions, self.origin, state["structure"])
        steps: list[tuple[Tensor, ...]] = []
        for t, query in enumerate(queries.unbind(1)):
            move = (structure @ transitions).view(len(action), -1, total).gather(1, block[:, t])
            prior = self.structure(F.hardtanh(structure + move.squeeze(1)))
            from_sensory = self.place(inference.recall(query))
            structure = self.structure(correct(prior, structure, from_sensory, seen[:, t]))
            address = structure @ self.from_structure
            place = self.place(squash(address * query))
            from_structure = self.place(generative.recall(address))
            inference.write(place, from_sensory)
            generative.write(place, from_structure)
            steps.append((prior, structure, place, from_sensory, from_structure))
        names = ("prior", "structure", "place", "place_from_sensory", "place_from_structure")
        columns = zip(*steps, strict=True)
        outputs = {name: torch.stack(c, 1) for name, c in zip(names, columns, strict=True)}
        blind = generative.recall_each_step(outputs["prior"] @ self.from_structure)
        outputs["posterior"] = self.decode(outputs["place"])
        outputs["corrected"] = self.decode(outputs["place_from_structure"])
        outputs["path_integrated"] = self.decode(self.place(blind))
        state = {"structure": structure, "sensory": trace}
        if keep_memory:
            state |= {"inference": inference.matrix(), "generative": generative.matrix()}
        return outputs, state
