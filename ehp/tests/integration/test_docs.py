"""Every `sh` and `python` block of these pages is run. `console` blocks are too long to run."""

import re
import shlex

import pytest
from commands import ROOT, code_blocks

from ehp_sn import EhpError, reproduce, resolve_experiment
from ehp_sn.cli import main

pytestmark = [pytest.mark.large, pytest.mark.interface, pytest.mark.cli]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_tour_runs_as_written(tmp_path):
    for line in "".join(code_blocks("docs/tour.md", "sh")).splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    exec(code_blocks("docs/tour.md", "python")[0], names := {})
    assert "<svg" in names["figure"]._repr_svg_()
    assert (tmp_path / "maze.png").read_bytes().startswith(b"\x89PNG")
    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == 4
    assert "convolution variant" in page
    assert not re.search(r"""(src|href)="(?!data:|#)""", page)


def test_the_guide_adds_a_model_in_under_60_lines_and_refuses_its_leaky_twins(tmp_path, capsys):
    (definition,), (binding, figures) = (
        code_blocks("docs/extending.md", kind) for kind in ("toml", "python")
    )
    assert len((definition + binding).splitlines()) < 60
    folder = tmp_path / "experiments/arena-gru/v1"
    folder.mkdir(parents=True)
    for name, text in (
        ("experiment.toml", definition),
        ("binding.py", binding),
        ("figures.py", figures),
    ):
        (folder / name).write_text(text)
    short = ["experiment.training.max_steps=80", "experiment.model.width=32"]
    honest = reproduce("arena-gru", overrides=short)
    assert honest["metrics"]["revisit_accuracy"] > 2 * honest["baselines"]["chance"]["accuracy"]
    assert not honest["warnings"]
    assert "figure:one-walk/v1" in (tmp_path / honest["report"]).read_text()
    for line in "".join(code_blocks("docs/extending.md", "sh")).splitlines():
        assert main([*shlex.split(line)[1:], "--set=experiment.training.max_steps=6"]) == 0, line
    assert re.search(r"test +arena-tem-t +arena-gru", capsys.readouterr().out)
    # The second peeks only at symbols that it has met, so first visits alone would excuse it.
    met = '(inputs["observation"][:, :, None] == inputs["observation"][:, None]).tril(-1).any(2)'
    for peek in ("seen", f"seen * {met}[..., None]"):
        (folder / "binding.py").write_text(binding.replace("earlier + ", f"earlier + {peek} + "))
        with pytest.raises(EhpError, match="leaks"):
            reproduce("arena-gru", overrides=short)


@pytest.mark.parametrize("file", sorted(ROOT.glob("config/*/*.toml")), ids=lambda path: path.name)
def test_each_example_configuration_works_with_the_command_in_its_first_line(file):
    assert main([*shlex.split(file.read_text().splitlines()[0])[2:-1], str(file)]) == 0


def test_the_docs_list_every_departure_from_a_paper():
    page = " ".join((ROOT / "docs/models.md").read_text().split())
    for folder in ROOT.glob("experiments/*/v1"):
        assert all(line in page for line in resolve_experiment(folder.parent.name).departures)


def test_every_link_in_the_docs_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
