"""Learning curves of one run or several, against the task's baselines."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ehp_sn.core.arrays import Array
from ehp_sn.figures.composition import BLACK, GREY, FigureComposition, Line, Mark, Panel, Rule
from ehp_sn.figures.spec import FigureData, FigureInputContract, FigureSpec, SourceRole, Sources

_HISTORY = ("history/loss", "history/validation_step", "history/validation_score")
_LOSS_POINTS = 100
# As a share of the axis.
_LINE_THICKNESS = 0.01


def _prepare(sources: Sources, ids: tuple[int, ...], parameters: Mapping[str, Any]) -> FigureData:
    runs = {
        role: {name.removeprefix("history/"): run.array(name) for name in _HISTORY}
        | {"seed": run.attributes["seed"]}
        for role, run in sources.items()
    }
    first = next(iter(sources.values())).attributes
    shared = all(run.attributes["baselines"] == first["baselines"] for run in sources.values())
    baselines = first["baselines"] if shared else {}
    metric = parameters["metric"] or first["primary_metric"].replace("_", " ")
    return {**parameters, "runs": runs, "metric": metric, "baselines": baselines}


def _baseline_rules(data: FigureData) -> list[Mark]:
    """Baselines that would lie on one another share a line, which names them all."""
    known = {name: value for name, value in data["baselines"].items() if value is not None}
    scores = (run["validation_score"] for run in data["runs"].values())
    every = np.concatenate([list(known.values()), *scores])
    thickness = _LINE_THICKNESS * np.ptp(every[np.isfinite(every)]) if known else 0
    lines: dict[float, list[str]] = {}
    for name, value in known.items():
        height = next((y for y in lines if abs(y - value) <= thickness), value)
        lines.setdefault(height, []).append(name.replace("_", " "))
    styles: Any = ("--", ":", "-.")
    return [
        Rule(height, " and ".join(names), (BLACK, GREY)[index % 2], styles[index % 3])
        for index, (height, names) in enumerate(lines.items())
    ]


def _score_line(x: Array, run: FigureData, label: str, index: int) -> Line:
    return Line(x, run["validation_score"], label, index % 6, "-", "osD^v"[index % 5])


def _one_condition(data: FigureData) -> FigureComposition:
    losses: list[Mark] = []
    scores = _baseline_rules(data)
    for index, run in enumerate(data["runs"].values()):
        blocks = [block for block in np.array_split(run["loss"], _LOSS_POINTS) if len(block)]
        ends = np.cumsum([len(block) for block in blocks])
        losses.append(Line(ends, [block.mean() for block in blocks], colour=index % 6))
        scores.append(_score_line(run["validation_step"], run, f"seed {run['seed']}", index))
    panels = {
        "a": Panel("Training loss", "Update", "Loss", losses),
        "b": Panel(f"Validation: {data['metric']}", "Update", "Score", scores, legend="below"),
    }
    caption = (
        "The loss that training lowers, averaged in blocks, and the score on validation cases, "
        "which are not trained on and choose the checkpoint. Update 0 is the model before "
        "training. Broken lines are baselines."
    )
    return FigureComposition(["ab"], panels, caption, 0.38)


def _several_conditions(data: FigureData) -> FigureComposition:
    lengths = {len(run["loss"]) for run in data["runs"].values()} - {0}
    scores = _baseline_rules(data)
    for index, (title, roles) in enumerate(data["conditions"].items()):
        for run in map(data["runs"].get, roles):
            scale = 100 / max(len(run["loss"]), 1) if len(lengths) > 1 else 1
            scores.append(_score_line(run["validation_step"] * scale, run, title, index))
    x_label = "Share of its own training (%)" if len(lengths) > 1 else "Update"
    panel = Panel(f"Validation: {data['metric']}", x_label, "Score", scores, legend="below")
    caption = (
        "The score on validation cases during training, with a line for each seed. Broken lines "
        "are baselines. Losses differ in kind between models, so they are not compared."
    )
    return FigureComposition(["a"], {"a": panel}, caption, 0.45)


def _contract(roles: Iterable[str]) -> FigureInputContract:
    return FigureInputContract(dict.fromkeys(roles, SourceRole("run", arrays=_HISTORY)))


def learning_curves(*roles: str, metric: str = "") -> FigureSpec:
    """Of runs that differ only in their seed, and so have one loss. `metric` names the score."""
    return FigureSpec(
        "figure:learning-curves/v1",
        "Learning curves",
        _contract(roles),
        _prepare,
        _one_condition,
        parameters={"metric": metric},
    )


def validation_curves(conditions: Mapping[str, Sequence[str]], metric: str = "") -> FigureSpec:
    """`conditions` gives the roles of the runs that share each title."""
    return FigureSpec(
        "figure:validation-curves/v1",
        "The validation scores of several models",
        _contract(role for roles in conditions.values() for role in roles),
        _prepare,
        _several_conditions,
        parameters={"conditions": dict(conditions), "metric": metric},
    )


LEARNING_CURVES = learning_curves("run")
