"""Timing one whole update of an experiment, as the training loop makes it."""

import tempfile

from measuring import report_timing


def time_updates(experiment: str, settings: dict[str, object], repeats: int) -> None:
    from ehp_sn import Records, plan_training, resolve_experiment
    from ehp_sn.engine.distributed import Peers
    from ehp_sn.engine.loop import Trainer
    from ehp_sn.engine.session import open_session
    from ehp_sn.workspace.experiment import Runtime, Training

    overrides = {f"experiment.{name}": value for name, value in settings.items()}
    with tempfile.TemporaryDirectory() as root:
        plan = plan_training(
            experiment, preset="paper", overrides=overrides, build_corpus=True, workspace=root
        )
        found, science = resolve_experiment(experiment, workspace=root), plan.settings["experiment"]
        corpus = Records(found.workspace.open(plan.related["corpus"]))
        with open_session(found, science, corpus.attributes, Runtime(device="cpu"), 0) as session:
            trainer = Trainer(session, Training(**science["training"]), corpus, Peers())
            report_timing(trainer.update, repeats)
