"""Usage: python benchmarks/tem.py TORCH_TEM_CHECKOUT

One update at torch_tem's default sizes: 16 environments, 20 steps, 400 place units.
"""

import sys

from measuring import main, print_ratio, report_timing, run_side
from updates import time_updates


def ours() -> None:
    few = {"substrates.symbols.realization_count": 200, "corpora.main.train": 64}
    # Ramps end at once, so that the memories are as full as in a trained model.
    ramps = {"objective.rate_ramp": 1e-9, "objective.retention_ramp": 1e-9}
    time_updates("arena-tem", few | ramps, 20)


def peer(checkout: str) -> None:
    sys.path.insert(0, checkout)
    import numpy as np
    import torch
    from model import Model
    from parameters import parameter_iteration, parameters
    from world import World

    np.random.seed(0)
    torch.manual_seed(0)
    settings = parameters()
    model, steps = Model(settings), settings["n_rollout"]
    optimizer = torch.optim.Adam(model.parameters(), settings["lr_max"])
    rate, retention, offset, _, _, weights = parameter_iteration(settings["train_it"], settings)
    model.hyper.update({"eta": rate, "lambda": retention, "p2g_scale_offset": offset})
    worlds = [World(f"{checkout}/envs/5x5.json", True) for _ in range(settings["batch_size"])]
    walks = [world.generate_walks(steps * 5, 1)[0] for world in worlds]
    timeline = [
        [list(part) for part in zip(*step, strict=True)] for step in zip(*walks, strict=True)
    ]
    timeline = [[places, torch.stack(seen), actions] for places, seen, actions in timeline]
    carried = [None]

    def update() -> None:
        # Leaner than its own loop, which also weighs each environment's losses one at a time.
        rollout = model([timeline.pop(0) for _ in range(steps)], carried.pop())
        optimizer.zero_grad()
        sum((torch.stack(step.L).mean(1) * weights).sum() for step in rollout).backward(
            retain_graph=True
        )
        optimizer.step()
        carried.append([rollout[-1].detach()])

    report_timing(update, 4)


def compare(checkout: str) -> None:
    print_ratio("torch_tem", run_side(__file__, "ours"), run_side(__file__, "peer", checkout))


if __name__ == "__main__":
    main(compare, {"ours": ours, "peer": peer}, __doc__)
