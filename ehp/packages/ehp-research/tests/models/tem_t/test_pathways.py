import pytest
import torch

from ehp_research.models.tem.model import Plasticity, Tem
from ehp_research.models.tem.settings import TemSettings
from ehp_research.models.tem_t.model import TemT
from ehp_research.models.tem_t.settings import TemTSettings
from ehp_sn import EhpError
from ehp_sn.engine.lesions import lesion

pytestmark = [pytest.mark.medium, pytest.mark.conformance]


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def tem(observation, action, model):
    return model(observation, action, model.initial_state(len(action)), Plasticity())[0]


@pytest.mark.parametrize("kind", ["tem", "tem-t"])
@pytest.mark.parametrize("step", [0, 1, 7])
def test_the_blind_pathway_ignores_the_present_the_future_and_other_walks(kind, step):
    if kind == "tem":
        model = Tem(TemSettings(structure_sizes=[6, 6], filter_rates=[0.9, 0.3]), 5, 4)
    else:
        model = TemT(TemTSettings(width=8, landmark_similarity=0.0), 5, 4)
    run = (lambda o, a: tem(o, a, model)) if kind == "tem" else model
    observation, action = torch.randint(5, (8, 12)), torch.randint(4, (8, 12))
    action[:, 0] = 4
    changed = observation.clone()
    changed[:, step:] = (changed[:, step:] + 1) % 5
    changed[0] = 0
    one, other = run(observation, action), run(changed, action)
    seen = slice(1, None), slice(step + 1)
    assert torch.equal(one["path_integrated"][seen], other["path_integrated"][seen])
    assert not torch.equal(one["path_integrated"][1:], other["path_integrated"][1:])
    assert step < 2 or not torch.equal(one["corrected"][seen], other["corrected"][seen])


def there_and_back(**settings):
    """A model whose step back does not quite undo its step out, on a walk A B A."""
    model = TemT(TemTSettings(width=16, initial_rotation=0.6, **settings), 3, 2)
    with torch.no_grad():
        out = model.transition[:, :16]
        model.transition[:, 16:] = out.T + 0.1 * torch.randn(16, 16)
    return model(torch.tensor([[0, 1, 0], [0, 1, 2]]), torch.tensor([[2, 0, 1]] * 2))


def test_a_landmark_pulls_the_position_back_only_where_the_symbol_matches():
    outputs = there_and_back()
    before, after = (
        (outputs[k][:, 2] - outputs["structure"][:, 0]).norm(dim=1) for k in ("prior", "structure")
    )
    assert after[0] < 0.5 * before[0]
    assert after[1].item() == pytest.approx(before[1].item())
    outputs = there_and_back(landmark_correction=False)
    assert torch.equal(outputs["prior"], outputs["structure"])


def test_a_repeated_place_and_symbol_is_stored_once():
    assert there_and_back()["stored"].tolist() == [[True, True, False], [True, True, True]]
    assert there_and_back(duplicate_similarity=2.0)["stored"].all()


def test_a_walk_too_long_to_attend_over_is_refused_at_once():
    walks = torch.zeros(1, 20_000, dtype=torch.long)
    with pytest.raises(EhpError, match="shorter walks"):
        TemT(TemTSettings(width=2), 2, 4)(walks, walks)


@pytest.mark.parametrize(
    ("changes", "lesioned"),
    [
        ({"activation": "linear"}, []),
        ({"activation": "relu"}, []),
        ({"activation": "relu"}, [1, 4]),
        ({"sharpness": 300.0}, [1]),
        ({"module_scales": [1.0, 2.0]}, [1]),
        ({"keys": "projected", "sharpness": 0.0}, []),
    ],
)
def test_the_compiled_loops_match_the_plain_ones(changes, lesioned, monkeypatch):
    settings = {"keys": "position", "sharpness": 8.0, "readout": "mixture"}
    settings |= {"landmark_correction": False, "duplicate_similarity": 2.0}
    model = TemT(TemTSettings(width=8, **settings | changes), 11, 3)
    lesion(model, {"structure": lesioned})
    observation, action = torch.randint(4, (3, 20)), torch.randint(3, (3, 20))
    action[:, 0] = 3
    counted = torch.rand(3, 20) < 0.7
    counted[:, 0] = False

    def with_gradients(losses):
        learned = [model.origin, model.transition, model.log_sharpness]
        return losses, *torch.autograd.grad(losses @ torch.tensor([1.0, -2, 3]), learned)

    position = model.positions(observation, action)[1]
    assert not position[..., lesioned].any()
    fast = with_gradients(model.mixture_loss(position, observation, counted))
    monkeypatch.setattr(TemT, "compiles", False)
    logits = model(observation, action)["path_integrated"]
    errors = torch.nn.functional.cross_entropy(logits.mT, observation, reduction="none")
    plain = with_gradients((errors * counted).mean(1))
    position = model.positions(observation, action)[1]
    uncompiled = with_gradients(model.mixture_loss(position, observation, counted))
    for one, other in zip(fast + uncompiled, plain + plain, strict=True):
        tolerance = 1e-5 + 1e-3 * other.abs().max().item()
        torch.testing.assert_close(one, other, rtol=1e-3, atol=tolerance)


@pytest.mark.parametrize(
    "changes",
    [
        {"activation": "relu", "sharpness": 8.0},
        {"duplicate_similarity": 2.0},
        {"landmark_correction": False},
    ],
)
def test_the_compiled_scan_corrects_and_stores_as_the_plain_one(changes, monkeypatch):
    settings = {"keys": "position", "landmark_similarity": 0.7, "duplicate_similarity": 0.8}
    model = TemT(TemTSettings(width=8, **settings | changes), 4, 3)
    observation, action = torch.randint(4, (3, 20)), torch.randint(3, (3, 20))
    weights = torch.randn(2, 3, 20, 8)

    def run():
        *both, stored = model.positions(observation, action)
        learned = [model.origin, model.transition, *model.gate.parameters()]
        loss = (torch.stack(both) * weights).sum()
        return *both, stored * 1.0, *torch.autograd.grad(loss, learned, materialize_grads=True)

    assert model.compiles
    fast = run()
    assert torch.equal(fast[0], fast[1]) == (not model.settings.landmark_correction)
    assert fast[2].all() == (model.settings.duplicate_similarity > 1)
    monkeypatch.setattr(TemT, "compiles", False)
    for one, other in zip(fast, run(), strict=True):
        torch.testing.assert_close(one, other, rtol=1e-3, atol=1e-3 * other.abs().max().item())


def test_modules_move_apart_and_a_larger_scale_pays_more():
    settings = {"keys": "position", "readout": "mixture", "duplicate_similarity": 2.0}
    settings |= {"width": 8, "landmark_correction": False}
    walk = torch.randint(3, (2, 9)), torch.randint(3, (2, 9))
    for scales, apart in (([1.0, 2.0], True), ([1.0], False)):
        model = TemT(TemTSettings(module_scales=scales, **settings), 3, 3)
        with torch.no_grad():
            model.transition.fill_(1)
            cost = model.transition_size().item() / (0.2**2 * 32)
            before = model.positions(*walk)[1]
            model.origin[0] += 1
        assert torch.equal(before[..., 4:], model.positions(*walk)[1][..., 4:]) == apart
        assert cost == pytest.approx(1 + (8 if apart else 1))
    with pytest.raises(ValueError, match="module_scales"):
        TemTSettings(module_scales=[1.0, 2.0])


def test_no_sharpness_lets_attention_reach_the_present():
    model = TemT(TemTSettings(width=8, sharpness=1e7), 5, 4)
    attention = model(torch.randint(5, (2, 9)), torch.randint(4, (2, 9)))["attention"]
    assert not attention.triu().any()
    assert attention[:, 1:].sum(2).allclose(torch.ones(()))
