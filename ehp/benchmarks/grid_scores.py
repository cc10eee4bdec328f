"""Usage: python benchmarks/grid_scores.py PYTHON_WITH_OPEXEBO

Scores the same synthetic 40×40 maps with our analyses and with opexebo.
"""

import json
import time

import numpy as np
from scipy.ndimage import gaussian_filter

from measuring import main, run_side

KINDS, EACH = ("hexagonal", "square", "random"), 20


def synthetic_maps() -> tuple[np.ndarray, np.ndarray]:
    generator, (rows, columns), made = np.random.default_rng(0), np.indices((40, 40)), []
    for angles, stretch in (([0, 60, 120], 2 / 3**0.5), ([0, 90], 1), ([], 0)):
        for _ in range(EACH):
            number = 2 * np.pi * stretch / generator.uniform(8, 14)
            turned = np.radians(np.array(angles) + generator.uniform(0, 60))
            waves = sum(np.cos(number * (rows * np.sin(a) + columns * np.cos(a))) for a in turned)
            rates = waves + 3 * gaussian_filter(generator.normal(size=(40, 40)), 1.5)
            made.append(rates - rates.min())
    return np.array(made), generator.integers(1, 10, (40, 40))


def fields(rates: np.ndarray) -> np.ndarray:
    """On or off. opexebo drops the negative terms of Skaggs' sum, and such maps have none."""
    return (rates > rates.max((-2, -1), keepdims=True) / 2) * 1.0


def ours() -> None:
    from ehp_research.analyses import maps

    (rates, visits), started = synthetic_maps(), time.process_time()
    correlograms = maps.autocorrelograms(rates)
    scores = (
        maps.symmetry_scores(correlograms)[0],
        maps.spacings(correlograms),
        maps.spatial_information(fields(rates), visits),
    )
    print(json.dumps([np.array(scores).tolist(), time.process_time() - started]))


def peer() -> None:
    from opexebo import analysis

    (rates, visits), started, rows = synthetic_maps(), time.process_time(), []
    for rate in rates:
        score, grid = analysis.grid_score(analysis.autocorrelation(rate))
        information = analysis.rate_map_stats(np.ma.array(fields(rate)), np.ma.array(visits * 1.0))
        rows.append((score, grid["grid_spacing"], information["spatial_information_content"]))
    print(json.dumps([np.array(rows, float).T.tolist(), time.process_time() - started]))


def compare(python: str) -> None:
    (own, own_seconds), (other, other_seconds) = (
        run_side(__file__, "ours"),
        run_side(__file__, "peer", python=python),
    )
    own, other = (np.reshape(scores, (3, len(KINDS), EACH)) for scores in (own, other))
    for index, kind in enumerate(KINDS):
        print(f"{kind}: {np.nanmean(own[0, index]):.2f}, opexebo {np.nanmean(other[0, index]):.2f}")
    both = np.isfinite(own[0] + other[0])
    print(f"r over {both.sum()} maps: {np.corrcoef(own[0][both], other[0][both])[0, 1]:.3f}")
    print(f"median spacing difference: {np.nanmedian(np.abs(own[1, 0] - other[1, 0])):.2f} cells")
    print(f"largest difference in information: {np.abs(own[2] - other[2]).max():.2g} bits")
    print(f"CPU seconds: ours {own_seconds:.2f}, opexebo {other_seconds:.2f}")


if __name__ == "__main__":
    main(compare, {"ours": ours, "peer": peer}, __doc__)
