"""Each hand-over between two steps, through public names and the command alone."""

import json

import pytest

import ehp_sn
from ehp_sn.cli import main
from ehp_sn.figures import ExportSink, RenderContext

pytestmark = [pytest.mark.large, pytest.mark.interface, pytest.mark.cli]
COUNTS = {"task.train": 8, "task.validation": 2, "task.test": 3, "task.min_path_length": 2}
MAZES = {"substrate.height": 5, "substrate.width": 5, "substrate.record_count": 100}


def options(settings):
    return [f"--set={field}={value}" for field, value in settings.items()]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture
def cli(root, capsys):
    def run(*words, exit_code=0):
        capsys.readouterr()
        assert main([*map(str, words), f"--workspace={root}", "--format=json"]) == exit_code
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture(scope="module")
def corpus(root):
    mazes = ehp_sn.build_substrate("maze-nd", seed=1, overrides=MAZES, workspace=root)
    parents = {"topology": mazes}
    return ehp_sn.build_corpus("mazehard", parents=parents, overrides=COUNTS, workspace=root)


@pytest.fixture(scope="module")
def run(root, corpus):
    return ehp_sn.train("mazehard-hrm", preset="smoke", corpus=corpus, workspace=root)


def test_the_command_builds_the_same_corpus_from_the_same_substrate_as_python(cli, corpus):
    mazes = cli("data", "build", "maze-nd", "--seed=1", *options(MAZES))["ref"]
    build = ["tasks", "build", "mazehard", f"--parent=topology={mazes}", *options(COUNTS)]
    assert cli(*build)["fingerprint"] == corpus.fingerprint
    assert cli(*build, "--seed=1")["fingerprint"] != corpus.fingerprint


def test_inspecting_a_corpus_shows_its_stored_cases(cli, corpus):
    shown = cli("tasks", "inspect", corpus, "--split=test", "--index=2")["samples"]
    assert shown["test/2"]["maze"] == ehp_sn.Records(corpus).load("test")["maze"][2].tolist()
    assert cli("tasks", "inspect", corpus, "--split=test", "--index=3", exit_code=2)["message"]


def test_the_command_and_python_draw_the_same_bytes(cli, root, corpus, tmp_path):
    cli("tasks", "inspect", corpus, "--figure=auto", "--dpi=40", f"--output={tmp_path}/a.png")
    figure = ehp_sn.draw(corpus, context=RenderContext(format="png", dpi=40), workspace=root)
    ExportSink(tmp_path / "b.png").deliver(figure)
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


def test_a_training_plan_foretells_the_run(cli, corpus, run):
    plan = ["train", "plan", "mazehard-hrm", "--preset=smoke", f"--corpus={corpus}"]
    assert cli(*plan)["identity"] == run.identity != cli(*plan, "--seed=1")["identity"]


def test_an_evaluation_plan_foretells_the_evaluation(cli, root, run):
    plan = ["evaluate", "plan", f"--checkpoint={run}", "--max-cases=2"]
    before = cli(*plan)
    made = ehp_sn.evaluate(checkpoint=run, max_cases=2, workspace=root)
    assert (before["identity"], before["destination"]) == (made.identity, "available")
    assert cli(*plan)["destination"] == "reusable"


def test_an_analysis_brings_its_evaluation_into_a_report(cli, run):
    scored = cli("evaluate", "run", f"--checkpoint={run}")
    analysis = cli("analyze", "run", "latent-dynamics", f"--input={scored['ref']}")["ref"]
    with open(cli("report", "build", f"--input={analysis}")["report"]) as page:
        assert f"{scored['metrics']['token_accuracy']:.4f}" in page.read()
    wrong = cli("analyze", "run", "spatial-tuning", f"--input={scored['ref']}", exit_code=5)
    assert wrong["code"] == "incompatible_input"
