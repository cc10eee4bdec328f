import json
from dataclasses import replace

import pytest
from toys import TOY_FIGURE, files_under

import ehp_sn
from ehp_sn.cli import main

pytestmark = [pytest.mark.medium, pytest.mark.interface, pytest.mark.cli]
VERBS = {
    "data": "list show plan build validate inspect",
    "tasks": "list show plan build validate inspect",
    "train": "list show plan validate run inspect",
    "evaluate": "list show plan validate run inspect export",
    "analyze": "list show plan validate run inspect",
    "report": "plan build validate inspect export",
}


@pytest.fixture
def cli(workspace, monkeypatch, capsys):
    monkeypatch.setattr("ehp_sn.workspace.workspace.installed", lambda: workspace.registry)
    monkeypatch.chdir(workspace.root)

    def run(line, code=0):
        exit_code = main([*line.split(), "--format", "json"])
        document = json.loads(capsys.readouterr().out)
        assert (exit_code, document["status"]) == (code, "error" if code else "success"), document
        return document

    return run


@pytest.mark.parametrize("group", VERBS)
def test_help_lists_the_documented_verbs(capsys, group):
    assert main([group, "--help"]) == 0
    listed = capsys.readouterr().out.partition("Commands:")[2].strip().splitlines()
    assert {line.split()[0] for line in listed} == set(VERBS[group].split())


def test_every_printed_reference_works_in_the_next_command(cli, workspace, capsys):
    data = cli("data build digits")["ref"]
    corpus = cli(f"tasks build sums --parent digits={data}")["ref"]
    run = cli(f"train run toy --corpus {corpus}")
    evaluation = cli(f"evaluate run --checkpoint {run['checkpoints'][1]}")["ref"]
    analysis = cli(f"analyze run copy --input {evaluation}")["ref"]
    report = cli(f"report build --input {analysis}")["ref"]
    before = files_under(workspace.root)
    for group, ref in zip(
        VERBS, (data, corpus, run["ref"], evaluation, analysis, report), strict=True
    ):
        assert cli(f"{group} inspect {ref}")["ref"] == ref
        assert main([group, "inspect", ref]) == 0
        assert ref in capsys.readouterr().out
    for line in (
        f"data validate {data} --level full",
        f"tasks validate {corpus} --level manifest",
        "train validate toy --level build",
        f"evaluate validate --checkpoint {run['ref']} --level build",
        f"analyze validate copy --input {evaluation} --level resources",
        f"report validate {report}",
    ):
        assert cli(line)["action"] == "validated"
    assert list(cli(f"tasks inspect {corpus} --split test --index 3")["samples"]) == ["test/3"]
    assert files_under(workspace.root) == before
    cli(f"report export {report} --output out.html")
    cli(f"report export {report} --output out.html", 8)
    small, large = (
        cli(f"analyze inspect {analysis} --figure toy --output f.PNG --dpi {d}") for d in (30, 40)
    )
    assert small["projection"] == large["projection"]
    assert small["identity"] != large["identity"]
    cli(f"analyze inspect {analysis} --figure auto --output {run['location']}/f.svg", 8)


def test_several_fitting_figures_and_no_choice_is_an_error(cli, workspace):
    analysis = ehp_sn.reproduce("toy", workspace=workspace)["artifacts"][-1]
    workspace.registry.add(replace(TOY_FIGURE, ref="figure:other/v1"))
    assert cli(f"analyze inspect {analysis} --figure auto", 2)["code"] == "ambiguous_reference"


def test_plans_write_nothing_and_equal_those_of_the_python_api(cli, workspace):
    before = files_under(workspace.root)
    planned = cli("train plan toy --seed 3 --set experiment.training.max_steps=2")
    plan = ehp_sn.plan_training(
        "toy", seed=3, overrides={"experiment.training.max_steps": 2}, workspace=workspace
    )
    assert planned.items() >= plan.describe().items()
    assert planned["warnings"]
    assert "experiment.model.dropout" in cli("train show toy")["fields"]
    assert list(cli("data list")["definitions"]) == ["substrate:digits/v1"]
    assert files_under(workspace.root) == before


@pytest.mark.parametrize(
    ("line", "exit_code", "code"),
    [
        ("data build", 2, "usage"),
        ("data list --quiet --verbose", 2, "usage"),
        ("reproduce toy --seeds 1,x", 2, "usage"),
        ("data show nothing", 2, "unknown_reference"),
        ("reproduce toy --preset huge", 2, "unknown_reference"),
        ("data plan digits --set a=1", 3, "unknown_field"),
        ("tasks plan sums", 3, "resource_unbound"),
        ("data inspect artifact:a/b/v1", 4, "input_missing"),
        ("train run --resume artifact:runs/none", 4, "input_missing"),
        ("data build digits --set substrate.largest=9", 5, "contract_violation"),
        ("train run toy --device cuda:99", 6, "execution_failed"),
        ("data build digits --output experiments/toy/v1/binding.py/x", 7, "commit_failed"),
        ("data build digits --output experiments", 8, "destination_conflict"),
    ],
)
def test_failures_have_stable_codes(cli, line, exit_code, code):
    assert cli(line, exit_code)["code"] == code


def test_ctrl_c_exits_with_130(cli, monkeypatch):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(ehp_sn, "reproduce", interrupted)
    assert cli("reproduce toy", 130)["code"] == "interrupted"


def test_control_characters_never_reach_the_terminal(cli, capsys):
    assert main(["data", "inspect", "\x1b[2J"]) == 4
    assert "\x1b" not in capsys.readouterr().err


def test_a_broken_experiment_hides_no_other(cli, workspace):
    (folder := workspace.root / "experiments/Broken/v1").mkdir(parents=True)
    (folder / "experiment.toml").write_text("=")
    listing = cli("train list")["definitions"]
    assert "not valid TOML" in listing["experiment:broken/v1"]
    assert listing["experiment:toy/v1"].startswith("Toy")
