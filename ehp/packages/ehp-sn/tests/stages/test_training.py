import errno
import importlib
import os
import sys
from pathlib import Path

import pytest
import torch
from toys import BINDING, EXPERIMENT, files_under, toy_workspace

from ehp_sn import (
    analyze,
    build_report,
    compare,
    evaluate,
    inspect,
    plan_training,
    reproduce,
    train,
)
from ehp_sn.engine.loop import Trainer
from ehp_sn.stages.report.scores import interval

pytestmark = [pytest.mark.medium, pytest.mark.contract]
EVERY_UPDATE = {"request.checkpoint_seconds": 0}


def interrupt(monkeypatch, workspace, at):
    update = Trainer.update

    def stopping(self):
        if len(self.losses) == at:
            raise KeyboardInterrupt
        update(self)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "update", stopping)
        train("toy", overrides=EVERY_UPDATE, workspace=workspace)
    return plan_training("toy", reuse=True, workspace=workspace).ref


def test_each_call_is_a_new_run_that_depends_on_the_seed_alone(workspace):
    state = torch.get_rng_state()
    first, second, other = (train("toy", seed=seed, workspace=workspace) for seed in (0, 0, 1))
    assert first.ref != second.ref
    assert first.fingerprint == second.fingerprint
    assert (first.array("history/loss") != other.array("history/loss")).any()
    assert torch.equal(state, torch.get_rng_state())
    scores = first.array("history/validation_score")
    assert first.attributes["best_step"] == first.array("history/validation_step")[scores.argmax()]


@pytest.mark.parametrize("at", [0, 1, 4, 7, 11])
def test_a_run_stopped_at_any_update_resumes_to_the_same_bytes(workspace, monkeypatch, at):
    resumed = train(resume=interrupt(monkeypatch, workspace, at), workspace=workspace)
    assert resumed.action == ("resumed" if at else "created")
    assert resumed.fingerprint == train("toy", workspace=workspace).fingerprint
    assert train(resume=resumed.ref, workspace=workspace).action == "reused"


def test_a_run_does_not_resume_under_other_settings_or_code(workspace, monkeypatch, refused):
    ref = interrupt(monkeypatch, workspace, 3)
    with refused("incompatible_input", "training"):
        train(resume=ref, seed=5, workspace=workspace)
    with refused("incompatible_input", "code"):
        train(resume=ref, workspace=toy_workspace(workspace.root, binding=BINDING + "EDITED = 1"))


def importing(tmp_path, monkeypatch):
    """A toy whose binding takes a constant from the user's own package, through a second module."""
    (package := tmp_path / "own/lab").mkdir(parents=True)
    (package / "__init__.py").write_text("")
    (package / "model.py").write_text("from . import sizes\n")
    (package / "sizes.py").write_text("WIDTH = 3\n")
    (package / "unused.py").write_text("")
    monkeypatch.syspath_prepend(package.parent)
    for name in ("lab", "lab.model", "lab.sizes"):
        sys.modules.pop(name, None)
    return toy_workspace(tmp_path / "w", binding="import lab.model\n" + BINDING), package


def widen(package):
    (package / "sizes.py").write_text("WIDTH = 40\n")
    importlib.reload(sys.modules["lab.sizes"])


def test_an_edit_that_python_has_not_loaded_is_not_recorded_as_run(tmp_path, monkeypatch, capsys):
    workspace, package = importing(tmp_path, monkeypatch)
    first = train("toy", workspace=workspace)
    (package / "sizes.py").write_text("WIDTH = 5\n")
    assert train("toy", workspace=workspace).identity == first.identity
    assert "lab.sizes was edited" in capsys.readouterr().err


def test_editing_an_imported_module_makes_a_new_run(tmp_path, monkeypatch):
    workspace, package = importing(tmp_path, monkeypatch)
    first = train("toy", reuse=True, workspace=workspace)
    (package / "unused.py").write_text("# edited")
    (package / "sizes.py").write_bytes(b'"""Sizes."""\r\nWIDTH = (3)  # Three.\r\n')
    assert train("toy", reuse=True, workspace=workspace).action == "reused"
    assert not evaluate(checkpoint=first, workspace=workspace).provenance["warnings"]
    widen(package)
    assert train("toy", reuse=True, workspace=workspace).action == "created"
    (warning,) = evaluate(checkpoint=first, workspace=workspace).provenance["warnings"]
    assert "lab.sizes" in warning


def test_a_run_resumed_after_an_upgrade_is_not_taken_for_an_unbroken_one(tmp_path, monkeypatch):
    workspace, package = importing(tmp_path, monkeypatch)
    ref = interrupt(monkeypatch, workspace, 3)
    widen(package)
    assert "lab.sizes" in plan_training(resume=ref, workspace=workspace).warnings[0]
    resumed = train(resume=ref, workspace=workspace)
    assert resumed.action == "resumed"
    assert resumed.identity != train("toy", workspace=workspace).identity
    assert (
        "lab.sizes" in evaluate(checkpoint=resumed, workspace=workspace).provenance["warnings"][0]
    )


def test_a_full_disk_keeps_the_last_checkpoint(workspace, monkeypatch, refused):
    ref = interrupt(monkeypatch, workspace, 5)
    before = files_under(workspace.store)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, refused("commit_failed"):
        patch.setattr(os, "fsync", full)
        train(resume=ref, workspace=workspace)
    assert files_under(workspace.store) == before
    assert train(resume=ref, workspace=workspace).action == "resumed"


@pytest.mark.telemetry
def test_telemetry_figures_leave_the_weights_bit_identical(workspace):
    watched = train("toy", overrides={"request.figure_every_steps": 6}, workspace=workspace)
    assert watched.fingerprint == train("toy", workspace=workspace).fingerprint
    assert [path.name for path in workspace.store.glob("telemetry/*/*")] == ["learning-curves.svg"]


def test_initial_weights_are_used_and_change_the_identity(workspace):
    first = train("toy", workspace=workspace)
    second = train("toy", init_from=first, workspace=workspace)
    assert second.identity != first.identity
    assert (
        second.array("history/validation_score")[0] == first.array("history/validation_score").max()
    )


@pytest.mark.parametrize("channel", ["secret", "y"])
def test_a_privileged_or_target_channel_cannot_be_an_input(tmp_path, refused, channel):
    leaky = toy_workspace(tmp_path, EXPERIMENT.replace('["x"]', f'["x", "{channel}"]'))
    with refused("contract_violation", "cannot be an input"):
        plan_training("toy", workspace=leaky)


def test_a_diverging_loss_commits_nothing(tmp_path, refused):
    workspace = toy_workspace(tmp_path, binding=BINDING.replace("** 2", "/ 0"))
    with refused("execution_failed", "learning rate"):
        train("toy", workspace=workspace)
    assert not list(workspace.store.glob("runs/*/manifest.json"))


@pytest.mark.parametrize("rate", [3e37, 1e25], ids=["infinite weights", "infinite outputs"])
def test_diverging_on_the_last_update_commits_nothing(workspace, refused, rate):
    settings = {"experiment.training.max_steps": 1, "experiment.training.learning_rate": rate}
    with refused("execution_failed", "not finite after 1 updates"):
        train("toy", overrides=settings, workspace=workspace)
    assert not list(workspace.store.glob("runs/*/manifest.json"))


def test_a_checkpoint_with_any_bytes_zeroed_does_not_resume(workspace, monkeypatch, refused):
    ref = interrupt(monkeypatch, workspace, 5)
    (path,) = workspace.store.glob("runs/.*/checkpoint.safetensors")
    whole = path.read_bytes()
    for start in range(0, len(whole), 61):
        if any(whole[start : start + 8]):
            path.write_bytes((whole[:start] + bytes(8) + whole[start + 8 :])[: len(whole)])
            with refused("invalid_artifact", "damaged"):
                train(resume=ref, workspace=workspace)
    path.write_bytes(whole)
    assert train(resume=ref, workspace=workspace).action == "resumed"


def test_a_run_that_never_beats_its_untrained_model_says_so_everywhere(tmp_path, workspace):
    worse = toy_workspace(tmp_path, binding=BINDING.replace("return (outputs", "return -(outputs"))
    result = reproduce("toy", workspace=worse)
    (warning,) = result["warnings"]
    assert "the model before training" in warning
    assert warning in Path(result["report"]).read_text()
    assert inspect(result["ref"], workspace=worse)["warnings"] == [warning]
    assert not reproduce("toy", workspace=workspace)["warnings"]


def test_a_comparison_that_cannot_work_fails_before_any_training(workspace, refused):
    folder = workspace.root / "experiments/other/v1"
    folder.mkdir(parents=True)
    (folder / "experiment.toml").write_text(EXPERIMENT)
    (folder / "binding.py").write_text(BINDING.replace("Linear(3", "Linear(4"))
    with refused("execution_failed", "other"):
        compare(["toy", "other"], workspace=workspace)
    assert not list(workspace.store.glob("runs/*"))


def test_an_evaluation_is_identified_by_what_it_scored(workspace):
    run = train("toy", workspace=workspace)
    whole = evaluate(checkpoint=run, workspace=workspace)
    results = whole.read_json("metrics.json")
    assert results["metrics"]["closeness"] > results["controls"]["blank"]["closeness"]
    assert results["metrics"]["closeness"] > results["baselines"]["zero"]["closeness"]
    assert (
        evaluate(checkpoint=run.path("checkpoints/best.safetensors"), workspace=workspace).action
        == "reused"
    )
    others = [
        evaluate(checkpoint=run, workspace=workspace, **c)
        for c in ({"max_cases": 2}, {"regime": "validation"}, {"seed": 1})
    ]
    assert len({e.identity for e in (whole, *others)}) == 4
    assert [e.attributes["diagnostic"] for e in (whole, others[0])] == [False, True]


def test_analyses_and_reports_run_no_model_and_change_no_source(workspace):
    runs = [
        train("toy", seed=seed, overrides=["experiment.model.dropout=0.2"], workspace=workspace)
        for seed in (0, 1)
    ]
    evaluations = [evaluate(checkpoint=run, workspace=workspace) for run in runs]
    toy_workspace(workspace.root, binding="raise SystemExit('a model was loaded')")
    analysis = analyze("copy", evaluation=evaluations[0], workspace=workspace)
    assert "figures/toy.svg" in analysis.manifest.resources
    before = files_under(workspace.root)
    page = (
        build_report([analysis, evaluations[1]], workspace=workspace)
        .path("report.html")
        .read_text()
    )
    assert before.items() <= files_under(workspace.root).items()
    assert "--set experiment.model.dropout=0.2 --set experiment.training.seed=1" in page
    assert "seeds 0, 1" in page
    assert page.count("<img") == page.count('src="data:') == 2
    assert "<script>" not in page
    assert "<b>Toy" not in page


def test_reproduce_resumes_and_then_reuses(workspace, monkeypatch):
    interrupt(monkeypatch, workspace, 5)
    first = reproduce("toy", workspace=workspace)
    before = files_under(workspace.root)
    assert first["action"] == "resumed"
    assert reproduce("toy", workspace=workspace) == first | {"action": "reused"}
    assert files_under(workspace.root) == before


def test_compared_experiments_share_the_first_one_s_cases(workspace, refused):
    folder = workspace.root / "experiments/other/v1"
    folder.mkdir(parents=True)
    (folder / "experiment.toml").write_text(EXPERIMENT + "[settings.substrates.digits]\nseed = 9")
    (folder / "binding.py").write_text(BINDING.replace("/ 10", "/ 5"))
    result = compare(["toy", "other"], workspace=workspace)
    scored = [workspace.open(ref) for ref in result["artifacts"]]
    assert len({evaluation.manifest.inputs["corpus"] for evaluation in scored}) == 1
    assert list(result["scores"]) == ["toy", "other", "baseline: zero"]
    assert result["scores"]["toy"] == reproduce("toy", workspace=workspace)["metrics"]
    assert result["scores"]["other"] != reproduce("other", workspace=workspace)["metrics"]
    page = Path(result["report"]).read_text()
    assert "the same 16 test cases" in page
    apart = [reproduce(name, workspace=workspace)["artifacts"][0] for name in ("toy", "other")]
    assert (
        "the same 16"
        not in build_report(apart, workspace=workspace).path("report.html").read_text()
    )
    with refused("usage", "two"):
        compare(["toy", "toy/v1"], workspace=workspace)


def test_an_interval_is_students_and_needs_two_seeds():
    # t(0.975, 2 degrees of freedom) is 4.3027, and the standard error here is 1 / sqrt(3).
    assert interval([1, 2, 3])["high"] == pytest.approx(2 + 4.3027 / 3**0.5, abs=1e-4)
    assert interval([1, None])["low"] is None


def test_a_run_of_no_updates_is_the_untrained_model_and_can_be_titled(workspace):
    untrained = train("toy", overrides={"experiment.training.max_steps": 0}, workspace=workspace)
    trained = train("toy", workspace=workspace)
    first_score = trained.array("history/validation_score")[0]
    assert untrained.array("history/validation_score").tolist() == [first_score]
    scored = [evaluate(checkpoint=run, workspace=workspace) for run in (trained, untrained)]
    report = build_report(scored, titles={untrained.fingerprint: "control"}, workspace=workspace)
    assert "2. control" in report.path("report.html").read_text()
