"""An edit to code makes anew what that code computes. An edit to prose makes nothing anew."""

import importlib
import sys
from pathlib import Path

import pytest
import toys

from ehp_sn import Workspace, build_substrate, reproduce
from ehp_sn.workspace.code_digests import file_code
from ehp_sn.workspace.registry import Registry

pytestmark = [pytest.mark.medium, pytest.mark.contract]
FILES = {
    "lab_task": Path(toys.__file__).read_text(),
    "lab_analysis": """
from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Analysis
COPY = Analysis(
    "analysis:copy/v1", "Copies it", Settings, ("answer/y",),
    lambda _, arrays, facts: ({"size": 1}, {"values": arrays["answer/y"]}),
)
""",
    "experiments/toy/v1/figures": 'FIGURES = []\nCAPTION = "one"',
}


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """A workspace as a new process would see it, after one replacement in its code."""
    toys.toy_workspace(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("ehp_sn.figures.drawing.draw", lambda *given: b"")

    def load(old="", new=""):
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
            sys.modules.pop(name, None)
        task, analysis = map(importlib.import_module, ("lab_task", "lab_analysis"))
        (registry := Registry()).add(task.TOY_SUBSTRATE, task.TOY_TASK, analysis.COPY)
        return Workspace(tmp_path, registry)

    return load


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("np.abs(", "np.square(", 0),
        ('"size": 1', '"size": 2', 2),
        ('"one"', '"two"', 3),
        ("Copies it", "Copies the answer", 4),
        ("no scientific meaning", "no meaning", 4),
    ],
    ids=["scorer", "analysis", "figure", "description", "docstring"],
)
def test_an_edit_keeps_only_the_steps_before_it(edited, old, new, kept):
    def chain(workspace):
        result = reproduce("toy", workspace=workspace)
        return [result["ref"], *result["artifacts"], result["report"]]

    same = [a == b for a, b in zip(chain(edited()), chain(edited(old, new)), strict=True)]
    assert same == [True] * kept + [False] * (4 - kept)


def test_a_named_release_outlives_an_edit_only_if_its_records_are_the_same(edited, refused):
    name = ["request.release.name=mine"]
    build_substrate("digits", overrides=name, workspace=edited())
    harmless = edited("np.abs(", "np.square(")
    assert build_substrate("digits", overrides=name, workspace=harmless).action == "reused"
    with refused("destination_conflict", "other code"):
        build_substrate("digits", overrides=name, workspace=edited("uint64(8)", "uint64(7)"))


@pytest.mark.parametrize(
    ("text", "is_prose"),
    [
        ('M = Model("model:m/v1", "WORD", S, departures=(*M.departures, "WORD"))', True),
        ('message = f"{x} WORD"; require(x, "WORD"); raise ValueError("WORD")', True),
        ('def f():\n    """WORD"""\n    return 1  # WORD', True),
        ('M = Model("model:WORD/v1", "", S)', False),
        ('message = send("WORD")', False),
        ('y = rearrange(x, "a WORD -> WORD a")', False),
    ],
)
def test_only_text_for_people_is_left_out_of_a_digest(tmp_path, text, is_prose):
    digests = set()
    for word in ("one", "other"):
        (tmp_path / "m.py").write_text(text.replace("WORD", word))
        digests.add(file_code(tmp_path / "m.py"))
    assert (len(digests) == 1) == is_prose
