"""Each experiment's tests get that experiment, trained at its `smoke` size."""
# ruff: noqa: ANN001, ANN003, ANN201, ANN202

import pytest

from ehp_sn import (
    Records,
    evaluate,
    plan_training,
    prepare_figure,
    render_figure_projection,
    resolve_experiment,
    train,
)
from ehp_sn.engine.distributed import Peers
from ehp_sn.engine.loop import Trainer
from ehp_sn.engine.session import open_session
from ehp_sn.workspace.experiment import Runtime, Training


@pytest.fixture(scope="module")
def experiment(request, tmp_path_factory):
    return resolve_experiment(
        "/".join(request.path.parts[-4:-2]), workspace=tmp_path_factory.mktemp("w")
    )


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


@pytest.fixture(scope="module")
def fit_one_batch(experiment):
    """The task's metrics on four training cases, after so many updates on them alone."""

    def fit(updates, negated=False, **settings):
        settings = {"corpora.main.train": 4, "training.max_steps": updates} | settings
        overrides = {f"experiment.{name}": value for name, value in settings.items()}
        request = {"overrides": overrides, "workspace": experiment.workspace}
        plan = plan_training(experiment.ref, preset="smoke", build_corpus=True, **request)
        science = plan.settings["experiment"]
        corpus = Records(experiment.workspace.open(plan.related["corpus"]))
        with open_session(experiment, science, corpus.attributes, Runtime(), 0) as session:
            loss = session.binding.loss
            if negated:
                session.binding.loss = lambda *given: -loss(*given)
            trainer = Trainer(session, Training(**science["training"]), corpus, Peers())
            for _ in range(updates):
                trainer.update()
            cases = corpus.load("train")
            return experiment.task.score(cases, session.predict(cases).answer, corpus.attributes)

    return fit
