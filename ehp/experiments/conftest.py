"""Each experiment's tests get that experiment, trained at its `smoke` size."""
# ruff: noqa: ANN001, ANN201, ANN202

import pytest

from ehp_sn import (
    evaluate,
    plan_training,
    prepare_figure,
    render_figure_projection,
    resolve_experiment,
    train,
)


@pytest.fixture(scope="module")
def experiment(request, tmp_path_factory):
    return resolve_experiment(request.path.parents[2].name, workspace=tmp_path_factory.mktemp("w"))


@pytest.fixture(scope="module")
def evaluation(experiment):
    run = train(experiment.ref, preset="smoke", workspace=experiment.workspace)
    return evaluate(checkpoint=run, workspace=experiment.workspace)


@pytest.fixture(scope="module")
def preset(experiment):
    return lambda name: plan_training(
        experiment.ref, preset=name, workspace=experiment.workspace
    ).settings["experiment"]


@pytest.fixture(scope="module")
def panels(experiment):
    """The panels of the experiment's own figure, which must also render."""

    def compose(source):
        (spec,) = experiment.module("figures").FIGURES
        projection = prepare_figure(spec, source)
        assert projection.identity == render_figure_projection(projection).projection_identity
        return spec.compose(projection.data).panels

    return compose
