"""Grid cells on new seeds, what lesioning them costs, and which settings remove them.

    python benchmarks/grid_cells.py WORKSPACE CONDITION SEED...

It prints one line for each seed, and reuses what the workspace already holds.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import ehp_sn
from ehp_sn import Artifact

# Each but the first two puts back one of TEM-t's defaults. The slow ones leave out the last
# stage, which only sharpens recall once the maps have formed.
CONDITIONS: dict[str, dict[str, object]] = {
    "recipe": {},
    "two-scales": {},
    "learned-sharpness": {"model.sharpness": 0.0, "objective.refine_after": 0.0},
    "no-penalty": {"objective.initial_penalty": 0.0, "objective.transition_penalty": 0.0},
    "projected-keys": {"model.keys": "projected"},
    "linear-readout": {"model.readout": "linear", "objective.refine_after": 1.0},
    "landmarks": {"model.landmark_correction": True, "objective.refine_after": 1.0},
    "de-duplication": {"model.duplicate_similarity": 0.95, "objective.refine_after": 1.0},
}
LESIONED = 8
DRAWS = 3


def zero_shot(
    weights: Path, workspace: str, regime: str = "test", units: Iterable[int] = ()
) -> float:
    lesions = {"structure": list(units)} if list(units) else {}
    scored = ehp_sn.evaluate(
        checkpoint=weights, regime=regime, lesions=lesions, workspace=workspace
    )
    return round(scored.read_json("metrics.json")["metrics"]["zero_shot_accuracy"], 4)


def lesion_costs(weights: Path, tuning: Artifact, workspace: str) -> dict[str, float]:
    """Mean accuracy without random grid cells, and without as many of the most active others."""
    is_grid = tuning.array("derived/is_grid_cell")
    if min(is_grid.sum(), (~is_grid).sum()) < LESIONED:
        return {}
    activity = np.nanmean(tuning.array("derived/structure_maps"), (1, 2))
    others = np.flatnonzero(~is_grid)
    others = others[np.argsort(-activity[others])[:LESIONED]]
    generator = np.random.default_rng(0)
    draws = [generator.choice(np.flatnonzero(is_grid), LESIONED, False) for _ in range(DRAWS)]
    scores = [zero_shot(weights, workspace, units=draw) for draw in draws]
    return {
        "without grid cells": float(np.mean(scores)),
        "without others": zero_shot(weights, workspace, units=others),
        "the others' share of activity": float(activity[others].sum() / activity.sum()),
    }


def measure(workspace: str, condition: str, seed: int) -> dict[str, object]:
    changes = CONDITIONS[condition]
    run = ehp_sn.train(
        "arena-grid-cells",
        preset="two-scales" if condition == "two-scales" else "laptop",
        seed=seed,
        overrides={f"experiment.{name}": value for name, value in changes.items()},
        reuse=True,
        workspace=workspace,
    )
    # Without the last stage, the best score on long walks may come before the maps have formed.
    weights = run.path(f"checkpoints/{'last' if changes else 'best'}.safetensors")
    walks = ehp_sn.evaluate(checkpoint=weights, regime="maps", workspace=workspace)
    tuning = ehp_sn.analyze("spatial-tuning", evaluation=walks, workspace=workspace)
    found = tuning.attributes["summary"] | {"CPU seconds": run.provenance["cpu_seconds"]}
    for regime in ("test",) if changes else ("test", "128-steps", "500-steps"):
        found[regime] = zero_shot(weights, workspace, regime)
    return found | lesion_costs(weights, tuning, workspace)


if __name__ == "__main__":
    folder, name, *seeds = sys.argv[1:]
    for each in seeds:
        print(name, each, measure(folder, name, int(each)), flush=True)
