import pytest
import torch
from dense_memory import DenseMemory

from ehp_research.models.tem.memory import HebbianMemory
from ehp_research.models.tem.model import Plasticity, Tem
from ehp_research.models.tem.settings import TemSettings

pytestmark = [pytest.mark.medium, pytest.mark.conformance]
SETTINGS = TemSettings(structure_sizes=[9, 6, 6], filter_rates=[0.9, 0.3, 0.1], recall_iterations=3)


def two_rollouts(memory, saturated, **options):
    """Loss, gradients and final memory."""
    generator = torch.Generator().manual_seed(0)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = Tem(SETTINGS, 6, 4)
        torch.nn.init.normal_(model.action_output, std=0.05)
    if memory:
        model._memory = lambda start, modules, p, like: memory(
            start, modules, 3, p.rate, p.retention, **options
        )
    units = model.place_module.shape[1]
    start = (torch.randn(2, units, units, generator=generator) * (1 if saturated else 0.02)).clamp(
        -1, 1
    )
    hierarchy = model.place_module.argmax(0)
    state = model.initial_state(2)
    state |= {"inference": start, "generative": start * (hierarchy[:, None] >= hierarchy)}
    observation = torch.randint(6, (2, 10), generator=generator)
    action = torch.randint(4, (2, 10), generator=generator)
    action[:, 0] = 4
    loss = 0
    for part in (slice(5), slice(5, 10)):
        outputs, state = model(observation[:, part], action[:, part], state, Plasticity(0.3, 0.95))
        loss = loss + sum(output.square().mean() for output in outputs.values())
        state = {name: value.detach() for name, value in state.items()}
    loss.backward()
    return loss, torch.cat([p.grad.flatten() for p in model.parameters()]), state["inference"]


@pytest.mark.parametrize("saturated", [False, True])
@pytest.mark.parametrize("memory", [None, HebbianMemory], ids=["compiled", "pytorch"])
def test_loss_gradients_and_memory_match_the_dense_equations(memory, saturated):
    loss, gradient, matrix = two_rollouts(memory, saturated)
    dense_loss, dense_gradient, dense_matrix = two_rollouts(DenseMemory, saturated)
    assert (matrix.abs().max() == 1) == saturated
    torch.testing.assert_close(loss, dense_loss, rtol=1e-4, atol=0)
    assert (gradient - dense_gradient).norm() < 1e-3 * dense_gradient.norm()
    torch.testing.assert_close(matrix, dense_matrix, rtol=0, atol=1e-3)


@pytest.mark.parametrize("saturated", [False, True])
def test_clipping_each_write_differs_only_when_the_clip_is_active(saturated):
    ours = two_rollouts(None, saturated)[2]
    each_write = two_rollouts(DenseMemory, saturated, clip_each_write=True)[2]
    assert torch.allclose(ours, each_write, atol=1e-4) != saturated
