"""Learning curves of one run or several, against the task's baselines."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ehp_sn.core.references import parse_reference
from ehp_sn.figures.composition import BLACK, GREY, FigureComposition, Line, Mark, Panel, Rule
from ehp_sn.figures.spec import FigureData, FigureInputContract, FigureSpec, SourceRole, Sources

_HISTORY = ("history/loss", "history/validation_step", "history/validation_score")
_LOSS_POINTS = 100


def _prepare(sources: Sources, ids: tuple[int, ...], parameters: Mapping[str, Any]) -> FigureData:
    runs = [
        {name.removeprefix("history/"): run.array(name) for name in _HISTORY}
        | {"experiment": parse_reference(run.definition).name, "seed": run.attributes["seed"]}
        for run in sources.values()
    ]
    first = next(iter(sources.values())).attributes
    shared = all(run.attributes["baselines"] == first["baselines"] for run in sources.values())
    baselines = first["baselines"] if shared else {}
    return {"runs": runs, "metric": first["primary_metric"], "baselines": baselines}


def _compose(data: FigureData) -> FigureComposition:
    losses: list[Mark] = []
    scores: list[Mark] = []
    for index, run in enumerate(data["runs"]):
        label = f"{run['experiment']}, seed {run['seed']}"
        colour = index % 6
        blocks = [block for block in np.array_split(run["loss"], _LOSS_POINTS) if len(block)]
        ends = np.cumsum([len(block) for block in blocks])
        losses.append(Line(ends, [block.mean() for block in blocks], colour=colour))
        marker = "osD^v"[index % 5]
        scores.append(
            Line(run["validation_step"], run["validation_score"], label, colour, "-", marker)
        )
    for index, (name, value) in enumerate(data["baselines"].items()):
        if value is not None:
            style: Any = ("--", ":", "-.")[index % 3]
            scores.append(Rule(value, name.replace("_", " "), (BLACK, GREY)[index % 2], style))
    metric = data["metric"].replace("_", " ")
    panels = {
        "a": Panel("Training loss", "Update", "Loss", losses),
        "b": Panel(f"Validation: {metric}", "Update", "Score", scores, legend="below"),
    }
    caption = (
        f"Training loss, averaged in blocks, and {metric} on validation cases. Update 0 is the "
        "model before training. Broken lines are baselines."
    )
    return FigureComposition(["ab"], panels, caption, 0.38)


def learning_curves(*roles: str) -> FigureSpec:
    contract = FigureInputContract(dict.fromkeys(roles, SourceRole("run", arrays=_HISTORY)))
    return FigureSpec("figure:learning-curves/v1", "Learning curves", contract, _prepare, _compose)


LEARNING_CURVES = learning_curves("run")
