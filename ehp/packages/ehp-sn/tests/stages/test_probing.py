"""Overrides, lesions, loaded models and exports, on the toy: y = w . x + b."""

import numpy as np
import pandas as pd
import pytest
import torch
import xarray
from toys import BINDING, EXPERIMENT, toy_workspace

from ehp_sn import activations, build_report, evaluate, export_activations, load_model, train

pytestmark = [pytest.mark.medium, pytest.mark.contract]
PROBED = (
    BINDING.replace("import Binding,", "import Population, Binding,")
    + """
    def predict(self, inputs):
        digits = self.digits(inputs["x"])
        return Prediction({"y": self.gain * self.layers(digits)[:, 0]}, traces={"seen": digits})
"""
).replace(
    "        self.layers =",
    "        self.gain, self.digits = model.gain, Population(3)\n        self.layers =",
)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    experiment = EXPERIMENT.replace("dropout = 0.1", "dropout = 0.1, gain = 1.0")
    return toy_workspace(tmp_path_factory.mktemp("probed"), experiment, PROBED)


@pytest.fixture(scope="module")
def run(workspace):
    return train("toy", workspace=workspace)


def test_a_loaded_model_is_a_module_that_gives_the_evaluations_answers(workspace, run):
    state = torch.get_rng_state()
    model = load_model(run, workspace=workspace)
    assert torch.equal(state, torch.get_rng_state())
    scored = evaluate(checkpoint=run, workspace=workspace)
    answer = model.predict({"x": torch.tensor(scored.array("cases/x"))}).answer["y"]
    assert not model.training
    assert answer.requires_grad
    np.testing.assert_allclose(answer.detach(), scored.array("answer/y"))


def test_overrides_and_lesions_change_the_answers_and_are_recorded(workspace, run):
    plain = evaluate(checkpoint=run, workspace=workspace)
    gain = {"experiment.model.gain": 2.0}
    changed = evaluate(checkpoint=run, overrides=gain, lesions=["digits=1-2"], workspace=workspace)
    layer = load_model(run, workspace=workspace).layers[1].requires_grad_(False)
    expected = 2 * (plain.array("cases/x")[:, 0] * layer.weight[0, 0].item() + layer.bias.item())
    np.testing.assert_allclose(changed.array("answer/y"), expected, atol=1e-5)
    assert changed.attributes["lesions"] == {"digits": [1, 2]}
    assert changed.attributes["model_overrides"] == {"gain": 2.0}
    assert plain.attributes["lesions"] == plain.attributes["model_overrides"] == {}
    same = evaluate(checkpoint=run, overrides=gain, lesions={"digits": [2, 1]}, workspace=workspace)
    assert same.identity == changed.identity != plain.identity
    page = build_report([plain, changed], workspace=workspace).path("report.html").read_text()
    assert "gain=2.0, digits lesioned at 1 2" in page
    assert "digits=1-2" in page, "the command must repeat the lesion"


def test_any_submodule_can_be_lesioned_by_its_dotted_name(workspace, run):
    scored = evaluate(checkpoint=run, lesions={"layers.1": [0]}, workspace=workspace)
    assert not scored.array("answer/y").any()


@pytest.mark.parametrize(
    ("request_", "code", "words"),
    [
        ({"lesions": ["digits=3"]}, "invalid_value", "units 0 to 2"),
        ({"lesions": ["layers.1=1"]}, "invalid_value", "units 0 to 0"),
        ({"lesions": {"digits": [-1]}}, "invalid_value", "no lesion"),
        ({"lesions": {"digits": [True, False]}}, "invalid_value", "no lesion"),
        ({"lesions": ["digits=2-1"]}, "invalid_value", "no lesion"),
        ({"lesions": ["other=0"]}, "unknown_reference", "Choose: digits"),
        ({"overrides": ["experiment.training.seed=1"]}, "unknown_field", "not a field"),
    ],
)
def test_what_cannot_be_done_to_a_model_is_refused(workspace, run, refused, request_, code, words):
    with refused(code, words):
        evaluate(checkpoint=run, workspace=workspace, **request_)


def test_activations_export_with_the_evaluations_lesions(workspace, run, tmp_path, refused):
    scored = evaluate(checkpoint=run, lesions={"digits": [0]}, workspace=workspace)
    dataset = activations(scored, cases=5, workspace=workspace)
    assert np.array_equal(dataset["seen"], scored.array("cases/x")[:5] * [0, 1, 1])
    request = {"cases": 5, "workspace": workspace}
    stored = xarray.load_dataset(export_activations(scored, tmp_path / "a.nc", **request))
    assert stored["seen"].equals(dataset["seen"])
    with refused("usage", "seen"):
        export_activations(scored, tmp_path / "a.csv", **request)
    table = pd.read_csv(export_activations(scored, tmp_path / "a.csv", variable="seen", **request))
    assert table.groupby("case")["y"].first().tolist() == scored.array("cases/y")[:5].tolist()
    with refused("destination_conflict"):
        export_activations(scored, tmp_path / "a.nc", **request)


def test_tensorboard_gets_the_whole_history_and_changes_no_result(workspace, run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    assert not (workspace.store / "tensorboard").exists()
    logged = train("toy", overrides=["request.tensorboard=true"], workspace=workspace)
    assert logged.fingerprint == run.fingerprint
    events = EventAccumulator(str(workspace.store / "tensorboard" / logged.location.name)).Reload()
    losses = [event.value for event in events.Scalars("training/loss")]
    assert losses == run.array("history/loss").tolist()
    steps = [event.step for event in events.Scalars("validation/closeness")]
    assert steps == run.array("history/validation_step").tolist()
