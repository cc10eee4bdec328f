from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

from ehp_research.adapters.grid import GridAdapter
from ehp_research.models.hrm.model import Hrm
from ehp_research.models.hrm.reinforced_halting import ReinforcedHalting
from ehp_research.models.hrm.settings import HrmSettings
from ehp_research.models.trm.model import Trm
from ehp_research.models.trm.settings import TrmSettings
from ehp_sn.binding import Step

pytestmark = [pytest.mark.small, pytest.mark.conformance]
TINY = {"width": 8, "heads": 2, "inner_width": 8, "layers_h": 1, "layers_l": 1, "step_limit": 4}


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def test_the_default_size_is_the_published_27_million_with_no_convolution(monkeypatch):
    monkeypatch.setattr(torch.nn.init, "trunc_normal_", lambda tensor, *limits: tensor)
    model = Hrm(HrmSettings(), [5], (30, 30))
    assert round(sum(p.numel() for p in model.parameters()), -5) == 27_300_000
    assert not any(isinstance(module, torch.nn.Conv2d) for module in model.modules())


@pytest.mark.parametrize("variant", ["published", "convolution"])
def test_only_the_last_call_of_each_stack_carries_gradients(variant):
    model, calls = Hrm(HrmSettings(**TINY, variant=variant), [3], (2, 3)), []
    for name, stack in (("l", model.low), ("h", model.high)):
        stack[0].register_forward_hook(
            lambda _, given, out, n=name: calls.append(n.upper() if out.requires_grad else n)
        )
    tokens = torch.zeros(1, 2, 3, 1, dtype=torch.long)
    tokens[0, 0, 0] = 1
    features, summary, _ = model(tokens, model.initial_state())
    assert "".join(calls) == "llhlLH"
    assert (features.shape, summary.shape) == ((1, 2, 3, 8), (1, 8))
    assert not torch.allclose(features[0, 0, 1], features[0, 1, 2]), "positions must matter"


@pytest.fixture
def reinforced():
    objective = SimpleNamespace(
        exploration=0, depth_ramp=0.5, halting_weight=1, halting_warmup=0.6, step_cost=0.1
    )
    adapter = GridAdapter(
        (2, 2), (2,), 1, lambda inputs: inputs["x"], lambda logits: {"y": logits}, None
    )
    return ReinforcedHalting(HrmSettings(**TINY), objective, adapter)


def test_temporal_difference_loss_vanishes_exactly_at_the_true_values(reinforced):
    # Right at step 2 and halted; wrong at the limit; wrong at step 2 with more to gain.
    outputs = {
        "depth": [2, 4, 2],
        "ended": [True, True, False],
        "q_halt": [1.0, -1, -1],
        "q_continue": [0.9, 0.5, 0.8],
        "value": [1.0, -1, 0.8],
        "earlier_q_continue": [0.9, -1.1, 0.7],
        "earlier_value": [0.9, -1.1, 0.7],
    }
    outputs, right = (
        {k: torch.tensor(v) for k, v in outputs.items()},
        torch.tensor([True, False, False]),
    )
    assert reinforced.halting_loss(outputs, right).max() < 1e-9
    assert reinforced.halting_loss(outputs, ~right).min() >= 4


def test_the_critic_is_anchored_wherever_a_case_ends(reinforced):
    """Without a reward at the growing step limit, bootstrapping drives the value to infinity."""
    inputs, state, ended = (
        {"x": torch.zeros(1, 2, 2, 1, dtype=torch.long)},
        reinforced.initial_state(),
        [],
    )
    for _ in range(2):
        made = reinforced(inputs, state, Step(0, 0.0, torch.ones(1, 4)))
        state = made.state
        ended.append((made.finished.item(), made.outputs["ended"].item()))
    assert ended == [(False, False), (True, True)]


@pytest.mark.parametrize(("gain", "steps"), [(-20.0, 1), (20.0, 4)])
def test_the_answer_is_taken_where_the_greedy_controller_halts(reinforced, gain, steps):
    with torch.no_grad():
        reinforced.q_values[-1].bias[1] = gain
        made = reinforced.predict({"x": torch.zeros(1, 2, 2, 1, dtype=torch.long)})
    assert made.statistics["halt_step"].item() == steps
    assert torch.equal(made.answer["y"], made.traces["y"][:, steps - 1])
    assert torch.equal(made.answer["y"], made.variants["full_depth"]["y"]) == (steps == 4)


@pytest.mark.regression
@pytest.mark.parametrize("variant", ["published", "convolution"])
def test_weights_of_release_0_2_give_the_features_that_they_did(variant):
    stored = load_file(Path(__file__).with_name("release-0.2.safetensors"))
    model = Hrm(HrmSettings(**TINY, variant=variant), [3], (2, 3))
    own = {name: stored.pop(f"{variant}/{name}") for name in model.state_dict()}
    assert not any(name.startswith(f"{variant}/") for name in stored)
    model.load_state_dict(own)
    features = model(torch.arange(6).view(1, 2, 3, 1) % 3, model.initial_state())[0]
    torch.testing.assert_close(features, stored[f"{variant}-features"], atol=1e-4, rtol=1e-4)


def gradient_calls(model, stack):
    """One letter for each call of the stack: G with gradients, and n with none."""
    calls = []
    stack[0].register_forward_hook(lambda _, given, out: calls.append("nG"[out.requires_grad]))
    model(torch.zeros(1, 2, 3, 1, dtype=torch.long), model.initial_state())
    return "".join(calls)


def test_without_a_high_level_the_low_one_does_all_the_work():
    model = Hrm(HrmSettings(**TINY | {"layers_h": 0}), [3], (2, 3))
    assert gradient_calls(model, model.low) == "nnnnGG"
    assert list(model.initial_state()) == ["z_l"]
    assert not any(name.startswith("high") for name in model.state_dict())


def test_trm_has_7_million_weights_and_gradients_through_its_whole_last_cycle(monkeypatch):
    model = Trm(TrmSettings(width=8, heads=2, inner_width=8), [3], (2, 3))
    assert gradient_calls(model, model.blocks) == 10 * "n" + 5 * "G"
    monkeypatch.setattr(torch.nn.init, "trunc_normal_", lambda tensor, *limits: tensor)
    published = Trm(TrmSettings(), [5], (30, 30))
    assert round(sum(p.numel() for p in published.parameters()), -6) == 7_000_000
