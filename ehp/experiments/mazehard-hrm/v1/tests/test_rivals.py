import pytest

from ehp_sn import plan_training, resolve_experiment

pytestmark = [pytest.mark.medium, pytest.mark.composition]


@pytest.mark.parametrize(
    "rival", ["mazehard-conv", "mazehard-hrm-flat", "mazehard-transformer", "mazehard-trm"]
)
def test_a_rival_sees_the_maze_and_has_the_mazes_of_hrm(rival, tmp_path):
    channels = resolve_experiment(rival, workspace=tmp_path).file.channels
    assert channels.input == ["maze"]
    assert channels.objective == ["solution", "mask"]
    own, hrm = (
        plan_training(name, preset="brief", workspace=tmp_path).settings["experiment"]
        for name in (rival, "mazehard-hrm")
    )
    for kind, name in (("substrates", "mazes"), ("corpora", "main")):
        assert own[kind][name] == hrm[kind][name]
