"""A toy provider and experiment with no scientific meaning: sum three digits."""

import numpy as np

from ehp_sn import Workspace
from ehp_sn.core.random import record_seeds
from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Analysis, Build, Substrate, Task
from ehp_sn.figures import (
    FigureComposition,
    FigureSelection,
    FigureTelemetrySnapshot,
    Line,
    Panel,
    SourceRole,
    array_figure,
)
from ehp_sn.store.records import Chunk, chunked
from ehp_sn.workspace.registry import Registry


class ToySettings(Settings):
    seed: int = 0
    count: int = 16
    largest: int = 3


def digits(settings):
    def chunk(indices):
        seeds = record_seeds(settings.seed, "toy", "all", indices)
        values = seeds[:, None] >> np.arange(3, dtype=np.uint64) * np.uint64(8)
        return Chunk("all", {"observation_id": (values % (settings.largest + 1)).astype(np.uint8)})

    attributes = {"height": 1, "width": 3, "symbols": 4, "vocabulary": "digits"}
    return Build(attributes, map(chunk, chunked(settings.count)))


def sums(settings, parents):
    x = parents["digits"].load("all")["observation_id"].astype(np.float32)
    cases = {"x": x, "y": x.sum(1), "secret": x.sum(1)}
    rows = {"digits": np.arange(len(x))}
    return Build({}, [Chunk(split, cases, rows) for split in ("train", "validation", "test")])


def score(cases, answer, attributes):
    return {"closeness": -float(np.abs(answer["y"] - cases["y"]).mean())}


def compose(data):
    line = Line(np.arange(len(data["ids"])), data["values"][list(data["ids"])], "toy")
    return FigureComposition(["a"], {"a": Panel("Toy", "Rank", "Value", [line])}, "<b>Toy</b>")


TOY_SUBSTRATE = Substrate(
    "substrate:digits/v1", "Digits", ToySettings, "categorical-field/v1", lambda _: "plain", digits
)
TOY_TASK = Task(
    "task:sums/v1",
    "Sums",
    ToySettings,
    {"digits": "categorical-field/v1"},
    {"x": "input", "y": "target", "secret": "privileged"},
    sums,
    score,
    lambda cases, attributes: {"zero": score(cases, {"y": 0}, attributes)},
    {"blank": lambda cases: {"x": cases["x"] * 0}},
)
TOY_ANALYSIS = Analysis(
    "analysis:copy/v1",
    "Copy",
    Settings,
    ("answer/y",),
    lambda _, arrays, facts: ({"rows": 1}, {"values": arrays["answer/y"]}),
)
TOY_FIGURE = array_figure(
    "figure:toy/v1",
    "Toy",
    SourceRole("analysis", "analysis:copy/v1", ("derived/values",)),
    compose,
    FigureSelection(2, "highest"),
)

EXPERIMENT = """
schema = "experiment/v1"
description = "Toy <script>"
task = "task:sums/v1"
primary_metric = "closeness"
channels = { input = ["x"], objective = ["y"] }
substrates = { digits = "substrate:digits/v1" }
corpora = { main = { digits = "digits" } }
analyses = { "analysis:copy/v1" = "test" }
settings.model = { dropout = 0.1 }
[settings.training]
max_steps = 12
batch_size = 4
learning_rate = 0.1
warmup_steps = 0
validations = 3
"""
BINDING = """
import torch
from ehp_sn.binding import Binding, Pass, Prediction

class Bound(Binding):
    def __init__(self, model, objective, corpus):
        super().__init__(model, objective, corpus)
        self.layers = torch.nn.Sequential(torch.nn.Dropout(model.dropout), torch.nn.Linear(3, 1))

    def initial_state(self):
        return {"carry": torch.zeros(1)}

    def forward(self, inputs, state, step):
        assert inputs.keys() == {"x"}
        y = self.layers(inputs["x"])[:, 0] + state["carry"] / 10
        return Pass({"y": y}, {"carry": y}, step.draws[:, 0] < 0.5)

    def loss(self, outputs, targets, step):
        return (outputs["y"] - targets["y"]) ** 2

    def predict(self, inputs):
        assert inputs.keys() == {"x"}
        return Prediction({"y": self.layers(inputs["x"])[:, 0]})
"""


def toy_workspace(root, experiment=EXPERIMENT, binding=BINDING):
    folder = root / "experiments/toy/v1"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "experiment.toml").write_text(experiment)
    (folder / "binding.py").write_text(binding)
    registry = Registry()
    registry.add(TOY_SUBSTRATE, TOY_TASK, TOY_ANALYSIS, TOY_FIGURE)
    return Workspace(root, registry)


def toy_source(values=(3.0, 1.0, 2.0), definition="analysis:copy/v1", name="derived/values"):
    return FigureTelemetrySnapshot.of(definition, {}, {name: np.array(values)}, "analysis")


def files_under(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
