"""How well each memory pathway names the symbol: by kind of step, and along the walk."""

import numpy as np
from pydantic import PositiveInt

from ehp_research.tasks.arena import agents, step_kinds
from ehp_research.tasks.environments import ratio
from ehp_sn.core.arrays import Arrays, under
from ehp_sn.core.settings import Settings, Tree
from ehp_sn.definitions import Analysis


class MemoryDiagnosticsSettings(Settings):
    time_bins: PositiveInt = 16


def compute(
    settings: MemoryDiagnosticsSettings, arrays: Arrays, attributes: Tree
) -> tuple[Tree, Arrays]:
    cases = under(arrays, "cases")
    symbols = attributes["corpus"]["symbols"]
    answers = {"path_integrated": arrays["answer/observation"]}
    answers |= {name.partition("/")[0]: a for name, a in under(arrays, "variants").items()}
    right = {name: answer == cases["observation"] for name, answer in answers.items()}
    steps = cases["observation"].shape[1]
    bins = np.array_split(np.arange(steps), min(settings.time_bins, steps))
    derived = {"time": np.array([times.mean() for times in bins])}
    for name, correct in (right | agents(cases, symbols)).items():
        derived[f"over_time/{name}"] = np.array([correct[:, times].mean() for times in bins])
    accuracy = {
        name: {
            kind: ratio(correct[own].sum(), own.sum()) for kind, own in step_kinds(cases).items()
        }
        for name, correct in right.items()
    }
    return {"accuracy": accuracy, "chance": 1 / symbols}, derived


MEMORY_DIAGNOSTICS = Analysis(
    "analysis:memory-diagnostics/v1",
    "Accuracy of each memory pathway on first visits, revisits and zero-shot steps",
    MemoryDiagnosticsSettings,
    (
        "answer/observation",
        "cases/observation",
        "cases/is_revisit",
        "cases/is_zero_shot",
        "cases/position",
    ),
    compute,
)
