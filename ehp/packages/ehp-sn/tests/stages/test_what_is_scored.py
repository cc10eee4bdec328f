"""An evaluation and its report say truly which model met which cases."""

import shutil

import pytest
from toys import BINDING, EXPERIMENT, toy_workspace

from ehp_sn import (
    activations,
    analyze,
    build_corpus,
    build_report,
    build_substrate,
    evaluate,
    reproduce,
    train,
)

pytestmark = [pytest.mark.medium, pytest.mark.contract]
OWN_TEST = EXPERIMENT.replace(
    'corpora = { main = { digits = "digits" } }',
    'corpora = { main = { digits = "digits" }, other = { digits = "digits" } }\n'
    'regimes.test = { corpus = "other", description = "Stock cases" }',
)


def page(report):
    return report.path("report.html").read_text()


def test_a_module_that_is_never_called_cannot_be_lesioned(tmp_path, refused):
    binding = BINDING.replace("self.layers =", "self.spare = torch.nn.Linear(1, 1); self.layers =")
    workspace = toy_workspace(tmp_path, binding=binding)
    run = train("toy", workspace=workspace)
    with refused("invalid_value", "never calls spare"):
        evaluate(checkpoint=run, lesions={"spare": [0]}, workspace=workspace)
    assert evaluate(checkpoint=run, lesions={"layers.0": [0]}, workspace=workspace)


def test_a_model_trained_on_given_cases_is_tested_on_theirs(tmp_path):
    workspace = toy_workspace(tmp_path, OWN_TEST)
    digits = build_substrate("digits", overrides=["substrate.count=5"], workspace=workspace)
    mine = build_corpus("sums", parents={"digits": digits.ref}, workspace=workspace)
    given = evaluate(checkpoint=train("toy", corpus=mine, workspace=workspace), workspace=workspace)
    stock = evaluate(checkpoint=train("toy", workspace=workspace), workspace=workspace)
    assert (given.attributes["cases"], stock.attributes["cases"]) == (5, 16)
    assert reproduce("toy", corpus=mine, workspace=workspace)["artifacts"][0] == given.ref
    assert "Stock cases" in page(build_report([stock], workspace=workspace))
    assert "Stock cases" not in page(build_report([given], workspace=workspace))


def test_a_comparison_and_an_analysis_name_a_lesion(workspace):
    one = train("toy", workspace=workspace)
    other = train("toy", overrides=["experiment.model.dropout=0.0"], workspace=workspace)
    harmed = evaluate(checkpoint=one, lesions={"layers.0": [0]}, workspace=workspace)
    analysed = analyze("copy", evaluation=harmed, workspace=workspace)
    whole = evaluate(checkpoint=other, workspace=workspace)
    report = build_report([analysed, whole], workspace=workspace)
    assert report.attributes["findings"][0].count("lesioned") == 1
    assert "“test (layers.0 lesioned at 0)” cases" in page(report)


def test_equal_cases_from_two_corpora_are_compared(workspace):
    runs = [
        train("toy", overrides=[f"experiment.corpora.main.seed={seed}"], workspace=workspace)
        for seed in (0, 1)
    ]
    scored = [evaluate(checkpoint=run, workspace=workspace) for run in runs]
    assert scored[0].manifest.inputs["corpus"] != scored[1].manifest.inputs["corpus"]
    assert "different cases" not in page(build_report(scored, workspace=workspace))


def test_a_run_that_was_made_again_elsewhere_is_found(workspace, tmp_path):
    evaluate(
        checkpoint=train("toy", output=tmp_path / "run", workspace=workspace), workspace=workspace
    )
    (tmp_path / "run").chmod(0o755)
    shutil.move(tmp_path / "run", tmp_path / "gone")
    assert reproduce("toy", workspace=workspace)["findings"]


def test_a_control_that_equals_the_main_run_leaves_it_its_title(tmp_path):
    control = '[controls.plain]\ndescription = "No dropout"\nsettings.model.dropout = 0.0\n'
    workspace = toy_workspace(tmp_path, EXPERIMENT + control)
    same = reproduce("toy", overrides=["experiment.model.dropout=0.0"], workspace=workspace)
    assert "control" not in str(same["findings"])
    assert "The plain control" in str(reproduce("toy", workspace=workspace)["findings"])


def test_an_output_is_not_reused_for_a_lesion(workspace, tmp_path, refused):
    request = {"checkpoint": train("toy", workspace=workspace), "output": tmp_path / "scores"}
    evaluate(**request, workspace=workspace)
    with refused("destination_conflict", "other inputs"):
        evaluate(**request, lesions={"layers.0": [0]}, workspace=workspace)


def test_a_model_without_activations_exports_none(workspace, refused):
    scored = evaluate(checkpoint=train("toy", workspace=workspace), workspace=workspace)
    with refused("incompatible_input", "no activations"):
        activations(scored, workspace=workspace)
