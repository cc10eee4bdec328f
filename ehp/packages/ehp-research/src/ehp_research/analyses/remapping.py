"""Whether units that fire together in one environment still do in the next."""

import itertools

import numpy as np
from pydantic import Field

from ehp_research.analyses import maps
from ehp_research.analyses.cell_classes import SILENT
from ehp_research.analyses.walk import Walk
from ehp_sn.core.arrays import Array, Arrays
from ehp_sn.core.random import Seed
from ehp_sn.core.settings import Settings, Tree
from ehp_sn.definitions import Analysis
from ehp_sn.errors import require

POPULATIONS = ("structure", "place")
MIN_UNITS = 4


class RemappingSettings(Settings):
    environments: int = Field(8, ge=2, le=256)
    skip_fraction: float = Field(0.25, ge=0, le=0.9)
    shuffles: int = Field(199, ge=19, le=10_000)
    seed: Seed = 0


def relations(rates: Array) -> Array:
    """[units, units]: how alike each two units' maps are in one environment; NaN if silent."""
    observed = rates[:, np.isfinite(rates).all(0)]
    spread = observed.std(1)
    active = spread > SILENT * spread.max()
    centred = observed - observed.mean(1, keepdims=True)
    standard = centred / np.where(active, spread, np.nan)[:, None]
    return standard @ standard.T / observed.shape[1]


def _agreement(one: Array, other: Array) -> float:
    pairs = np.triu_indices(len(one), 1)
    return float(maps.map_correlations(one[pairs][None, None], other[pairs][None, None])[0])


def _population(rates: list[Array], settings: RemappingSettings) -> tuple[Tree, Array]:
    """Compare each environment's maps with the next one's. Also gives the first two relations."""
    generator = np.random.default_rng(settings.seed)
    observed: list[float] = []
    nulls: list[list[float]] = []
    example = np.zeros((2, 0))
    for one, other in itertools.pairwise(map(relations, rates)):
        active = np.flatnonzero(np.isfinite(one.diagonal() + other.diagonal()))
        one, other = (matrix[np.ix_(active, active)] for matrix in (one, other))
        if len(active) < MIN_UNITS or not np.isfinite(agreement := _agreement(one, other)):
            continue
        if not observed:
            example = np.stack([one, other])[:, *np.triu_indices(len(active), 1)]
        observed.append(agreement)
        orders = (generator.permutation(len(active)) for _ in range(settings.shuffles))
        nulls.append([_agreement(one, other[np.ix_(order, order)]) for order in orders])
    same_unit = np.array([maps.map_correlations(*pair) for pair in itertools.pairwise(rates)])
    same_unit = same_unit[np.isfinite(same_unit)]
    summary: Tree = {"relation_correlation": None, "shuffled_95th_percentile": None, "p": None}
    if observed:
        null = np.mean(nulls, 0)
        summary["relation_correlation"] = mean = float(np.mean(observed))
        summary["shuffled_95th_percentile"] = float(np.quantile(null, 0.95))
        summary["p"] = float((1 + (null >= mean).sum()) / (1 + len(null)))
    summary["map_correlation"] = float(same_unit.mean()) if len(same_unit) else None
    return summary, example


def compute(settings: RemappingSettings, arrays: Arrays, attributes: Tree) -> tuple[Tree, Arrays]:
    count = min(len(arrays["traces/structure"]), settings.environments)
    require(count > 1, "Remapping needs two or more traced walks.", "incompatible_input")
    late = slice(int(settings.skip_fraction * arrays["cases/position"].shape[1]), None)
    walks = [Walk.of(arrays, attributes, [case], late) for case in range(count)]
    summary: Tree = {"environments": count}
    derived: Arrays = {}
    for name in POPULATIONS:
        activity = arrays[f"traces/{name}"][:count, late]
        rates = [walk.rate_maps(own) for walk, own in zip(walks, activity, strict=True)]
        summary[name], derived[f"{name}_pairs"] = _population(rates, settings)
    return summary, derived


REMAPPING = Analysis(
    "analysis:remapping/v1",
    "Whether entorhinal and hippocampal units keep their relations across environments",
    RemappingSettings,
    ("traces/structure", "traces/place", "cases/position", "cases/passable"),
    compute,
)
