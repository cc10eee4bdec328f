"""A trained model in memory again: as it was, or with other settings or lesions."""

import re
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ehp_sn.core.settings import Layer, Overrides, Settings, Tree, group, resolve
from ehp_sn.errors import EhpError
from ehp_sn.stages.run.finished import open_checkpoint
from ehp_sn.store.artifact import Artifact
from ehp_sn.workspace.experiment import Experiment, Runtime, resolve_experiment
from ehp_sn.workspace.workspace import ArtifactLike, WorkspaceLike, as_workspace, request_layers

if TYPE_CHECKING:
    from ehp_sn.binding import Binding
    from ehp_sn.engine.session import Session

# From a population or a submodule to its units.
Lesions = Mapping[str, Iterable[int]]
_LESION = re.compile(r"([\w.]+)=((?:[0-9]{1,6}(?:-[0-9]{1,6})?(?:,|$))*)")


def lesion_texts(lesions: Lesions | Sequence[str]) -> list[str]:
    """As the setting `request.lesions` holds them: `structure=0,3,8-11`."""
    if not isinstance(lesions, Mapping):
        return list(lesions)
    return [f"{name}={','.join(map(str, units))}" for name, units in lesions.items()]


def parse_lesions(texts: Iterable[str]) -> dict[str, list[int]]:
    lesions: dict[str, set[int]] = {}
    for text in texts:
        match = _LESION.fullmatch(text.replace(" ", ""))
        spans = [part.split("-") for part in match[2].split(",") if part] if match else []
        ranges = [range(int(span[0]), int(span[-1]) + 1) for span in spans]
        if not match or not all(ranges):
            message = f"{text!r} is no lesion. Write a name and unit numbers: structure=0,3,8-11."
            raise EhpError("invalid_value", message)
        lesions.setdefault(match[1], set()).update(*ranges)
    return {name: sorted(units) for name, units in sorted(lesions.items())}


def model_schema(experiment: Experiment) -> type[Settings]:
    """The part of `experiment.*` that can change after training."""
    return group("Experiment", {"model": experiment.model_schema})


def trained_settings(experiment: Experiment, run: Artifact) -> Tree:
    return experiment.complete(run.read_json("config.json")["experiment"]).model_dump()


def trained_layer(experiment: Experiment, run: Artifact) -> Layer:
    return "experiment", {"experiment.model": trained_settings(experiment, run)["model"]}


@dataclass(frozen=True)
class Subject:
    """One of a run's weight files, under these model settings and lesions."""

    experiment: Experiment
    run: Artifact
    weights: str
    model: Tree
    lesions: Mapping[str, Sequence[int]]

    @contextmanager
    def open(
        self, corpus: Tree, runtime: Runtime, seed: int = 0, *, will_run: bool = True
    ) -> Generator["Session"]:
        from ehp_sn.engine.lesions import lesion
        from ehp_sn.engine.session import open_session

        settings = trained_settings(self.experiment, self.run) | {"model": self.model}
        with open_session(self.experiment, settings, corpus, runtime, seed) as session:
            session.load_weights(self.run.path(self.weights))
            idle = lesion(session.binding, self.lesions)
            yield session
        if idle and will_run:
            message = f"The model never calls {', '.join(sorted(idle))}, so a lesion does nothing."
            raise EhpError("invalid_value", f"{message} Choose another part.")


def load_model(
    checkpoint: ArtifactLike,
    *,
    overrides: Overrides = (),
    lesions: Lesions | Sequence[str] = (),
    device: str = "cpu",
    workspace: WorkspaceLike = ".",
) -> "Binding":
    """A checkpoint, or a run's best one, as an ordinary `torch.nn.Module` in evaluation mode.

    `overrides` changes `experiment.model.*`, and `lesions` silences units, as in `evaluate`.

        model = load_model(run)
        model.predict({"observation": symbols, "action": moves}).answer
    """
    workspace = as_workspace(workspace)
    run, weights = open_checkpoint(workspace, checkpoint)
    experiment = resolve_experiment(run.definition, workspace=workspace)
    schema = group("Load", {"experiment": model_schema(experiment), "runtime": Runtime})
    explicit = request_layers(None, overrides, {"runtime.device": device})
    request = resolve(schema, [trained_layer(experiment, run), *explicit]).settings
    model = request.experiment.model.model_dump()
    subject = Subject(experiment, run, weights, model, parse_lesions(lesion_texts(lesions)))
    with subject.open(run.attributes["corpus"], request.runtime, will_run=False) as session:
        return session.binding.eval()
