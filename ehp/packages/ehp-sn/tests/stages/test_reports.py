"""What a report says, on the toy."""

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from toys import BINDING, EXPERIMENT, toy_workspace

from ehp_sn import build_report, compare, evaluate, prepare_figure, reproduce, train
from ehp_sn.definitions import Glossary, Term
from ehp_sn.figures import FigureTelemetrySnapshot, Rule
from ehp_sn.figures.learning import learning_curves, validation_curves
from ehp_sn.stages.report.noise import Sample, lead
from ehp_sn.stages.report.scores import interval

pytestmark = [pytest.mark.medium, pytest.mark.contract]
CLOSENESS = Term("nearness", "Minus the <mean> error.", "higher", "It is 0 at best.", (-9, 0))
SUMS = Glossary(
    "glossary:sums/v1",
    "Add three digits.",
    "Sums",
    ("task:sums",),
    terms={"closeness": CLOSENESS, "zero": Term("always zero", "Says 0.")},
    caveats={"toy": "True by construction."},
)
COPY = Glossary("glossary:copy/v1", "Copies.", "copy", ("analysis:copy",), finding="{rows} row.")


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    monkeypatch.setattr("ehp_sn.figures.drawing.draw", lambda *given: b"")


@pytest.fixture
def explained(workspace):
    workspace.registry.add(SUMS, COPY)
    return workspace


def text_of(report):
    page = Path(report).read_text().partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def add_rival(workspace, binding):
    folder = workspace.root / "experiments/rival/v1"
    folder.mkdir(parents=True)
    (folder / "experiment.toml").write_text(EXPERIMENT)
    (folder / "binding.py").write_text(binding)


def test_a_report_opens_with_its_finding_and_explains_what_it_shows(explained):
    result = reproduce("toy", workspace=explained)
    score = result["metrics"]["closeness"]
    zero = result["baselines"]["zero"]["closeness"]
    assert result["findings"] == [
        f"toy scores {score:.3f} in nearness on 16 test cases, against {zero:.3f} for the best "
        "baseline (always zero). 1 row."
    ]
    text = text_of(result["report"])
    assert text.index(result["findings"][0]) < text.index("Add three digits.")
    assert "Minus the <mean> error. Higher is better. It is 0 at best." in text
    assert "baseline: always zero Says 0." in text
    assert "figure:toy/v1 True by construction." in text


@pytest.mark.parametrize("leads", [True, False])
def test_the_findings_figure_comes_first_with_the_experiments_caveat(tmp_path, leads):
    workspace = toy_workspace(tmp_path, EXPERIMENT + '[caveats]\ntoy = "Tuned on this."')
    workspace.registry.add(replace(COPY, finding_figure="toy" * leads))
    text = text_of(reproduce("toy", workspace=workspace)["report"])
    assert (text.index("figure:toy/v1 Tuned on this.") < text.index("What was tested")) == leads


def test_a_changed_glossary_makes_a_new_report_and_nothing_else(workspace):
    bare = reproduce("toy", workspace=workspace)
    assert "No glossary of this task or model explains it" in text_of(bare["report"])
    workspace.registry.add(SUMS)
    explained = reproduce("toy", workspace=workspace)
    assert explained["artifacts"] == bare["artifacts"]
    assert "No glossary" not in text_of(explained["report"])


def test_a_model_that_loses_to_a_baseline_is_said_to(tmp_path):
    binding = BINDING.replace('Prediction({"y": ', 'Prediction({"y": 99 + ')
    (finding,) = reproduce("toy", workspace=toy_workspace(tmp_path, binding=binding))["findings"]
    assert "which is no better than" in finding


def test_only_a_smoke_length_run_is_said_to_have_learned_nothing(tmp_path):
    workspace = toy_workspace(tmp_path, EXPERIMENT + "[presets.smoke]\ntraining.max_steps = 2")
    request = {"preset": "smoke", "workspace": workspace}
    assert "learned nothing" in text_of(reproduce("toy", **request)["report"])
    longer = reproduce("toy", overrides=["experiment.training.max_steps=12"], **request)
    assert "learned nothing" not in text_of(longer["report"])


@pytest.mark.parametrize(
    ("change", "seeds", "verdict"),
    [
        ("50 + ", [0, 1], "toy is better than rival .* beyond the noise of seeds and cases"),
        ("50 + ", None, "toy is better than rival .* beyond the noise of cases .* One seed cannot"),
        ("1e-3 + ", [0, 1], "scores higher than .* within the noise .* neither is shown"),
        ("0 + ", None, "are level"),
    ],
)
def test_a_comparison_says_who_is_better_and_whether_by_luck(workspace, change, seeds, verdict):
    add_rival(workspace, BINDING.replace('Prediction({"y": ', 'Prediction({"y": ' + change))
    (finding,) = compare(["rival", "toy"], seeds=seeds, workspace=workspace)["findings"]
    assert re.search(verdict, finding)


def test_a_lead_over_seeds_alone_has_welchs_interval():
    one, other = np.array([0.9, 0.92, 0.97]), np.array([0.8, 0.81, 0.85, 0.7])
    expected = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    found = lead(Sample(one, np.zeros(0)), Sample(other, np.zeros(0)))
    assert (found.size - found.margin, found.size + found.margin) == pytest.approx(expected)
    assert not lead(Sample(one[:1], np.zeros(1)), Sample(other[:1], np.zeros(1))).is_beyond_noise


@pytest.mark.parametrize(("advantage", "low", "high"), [(0, 0, 0.05), (0.1, 0.8, 1)])
def test_the_best_of_equal_models_is_seldom_called_better(advantage, low, high):
    generator = np.random.default_rng(0)

    def sample(mean):
        scores = mean + generator.normal(0, 0.01, (3, 1)) + generator.normal(0, 0.04, 20)
        return Sample(scores.mean(1), scores.mean(0))

    def is_called():
        samples = [sample(advantage), sample(0), sample(0)]
        best, second, _ = sorted(samples, key=lambda each: -each.by_seed.mean())
        return lead(best, second, 2).is_beyond_noise

    assert low <= np.mean([is_called() for _ in range(400)]) <= high


def test_pooled_seeds_show_each_score_and_an_interval_that_the_metric_allows(workspace):
    assert interval([0.0, 0.2])["low"] < -1
    assert [interval([0.0, 0.2], (0, 1))[end] for end in ("low", "high")] == [0, 1]
    runs = [train("toy", seed=seed, workspace=workspace) for seed in (0, 1)]
    scored = [evaluate(checkpoint=run, workspace=workspace) for run in runs]
    one, other = (each.read_json("metrics.json")["metrics"]["closeness"] for each in scored)
    bounds = (min(one, other), max(one, other))
    workspace.registry.add(replace(SUMS, terms={"closeness": replace(CLOSENESS, bounds=bounds)}))
    text = text_of(build_report(scored, workspace=workspace).path("report.html"))
    assert f"{one:.4f}, {other:.4f} [{bounds[0]:.4f}, {bounds[1]:.4f}]" in text


def test_no_baseline_hides_another_and_unlike_losses_share_no_axis():
    history = {"loss": np.ones(4), "validation_step": [0, 4], "validation_score": [0.0, 1.0]}
    baselines = {"edge": 0.022, "chance": 0.0221, "undo": 0.6}
    run = FigureTelemetrySnapshot.of(
        "experiment:toy/v1",
        {"seed": 0, "primary_metric": "score", "baselines": baselines},
        {f"history/{name}": np.array(values) for name, values in history.items()},
    )

    def panels(spec):
        sources = dict.fromkeys(spec.contract.roles, run)
        return spec.compose(prepare_figure(spec, sources).data).panels

    rules = [mark for mark in panels(learning_curves("a"))["b"].marks if isinstance(mark, Rule)]
    assert [rule.label for rule in rules] == ["edge and chance", "undo"]
    shown = panels(validation_curves({"one": ["a"], "other": ["b"]}))
    assert [panel.y_label for panel in shown.values()] == ["Score"]
