"""The provider: everything that this package adds to the catalogue."""

from importlib.util import find_spec
from pathlib import Path

from ehp_research.analyses.latent_dynamics import LATENT_DYNAMICS
from ehp_research.analyses.memory_diagnostics import MEMORY_DIAGNOSTICS
from ehp_research.analyses.remapping import REMAPPING
from ehp_research.analyses.route_decoding import ROUTE_DECODING
from ehp_research.analyses.spatial_tuning import SPATIAL_TUNING
from ehp_research.figures.cells import (
    HPC_PLACE_SUMMARY,
    MEC_GRID_SUMMARY,
    MEC_RATE_MAPS,
    REMAPPING_SUMMARY,
)
from ehp_research.figures.latents import HRM_LATENT_DYNAMICS
from ehp_research.figures.overviews import (
    ARENA_OVERVIEW,
    DAGFLOW_OVERVIEW,
    MAZEHARD_OVERVIEW,
    WORLD_OVERVIEW,
)
from ehp_research.figures.routes import DECODED_ROUTE, PROSPECT_OVERVIEW, ROUTEBIND_OVERVIEW
from ehp_research.glossaries import GLOSSARIES
from ehp_research.substrates.dagflow import DAGFLOW
from ehp_research.substrates.dungeongen import DUNGEONGEN
from ehp_research.substrates.maze_nd import MAZE_ND
from ehp_research.substrates.obsfield import OBSFIELD
from ehp_research.substrates.world import WORLD
from ehp_research.tasks.arena import ARENA
from ehp_research.tasks.mazehard import MAZEHARD
from ehp_research.tasks.prospect import PARTIAL_PROSPECT, PROSPECT
from ehp_research.tasks.routebind import HARD_ROUTEBIND, ROUTEBIND
from ehp_sn.workspace.registry import Registry


def _bundled_experiments() -> list[Path]:
    """The checkout's experiments under an editable install, otherwise the wheel's copy."""
    package = Path(__file__).parent
    if package.parent.name == "src":
        return [package.parents[3] / "experiments"]
    spec = find_spec("ehp_research_experiments")
    return [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]


def register(registry: Registry) -> None:
    registry.add(DAGFLOW, DUNGEONGEN, MAZE_ND, OBSFIELD, WORLD)
    registry.add(ARENA, MAZEHARD, PROSPECT, ROUTEBIND)
    registry.add(HARD_ROUTEBIND, PARTIAL_PROSPECT)
    registry.defer("model:hrm/v1", "ehp_research.models.hrm.settings:HRM")
    registry.defer("model:hrm-rl/v1", "ehp_research.models.hrm.settings:HRM_RL")
    registry.defer("model:trm/v1", "ehp_research.models.trm.settings:TRM")
    registry.defer("model:transformer/v1", "ehp_research.models.transformer.settings:TRANSFORMER")
    registry.defer("model:conv/v1", "ehp_research.models.conv.settings:CONV")
    registry.defer("model:tem-t-hrm/v1", "ehp_research.models.remembering.settings:TEM_T_HRM")
    registry.defer("model:tem/v1", "ehp_research.models.tem.settings:TEM")
    registry.defer("model:tem-t/v1", "ehp_research.models.tem_t.settings:TEM_T")
    registry.add(LATENT_DYNAMICS, MEMORY_DIAGNOSTICS, ROUTE_DECODING, SPATIAL_TUNING)
    registry.add(ARENA_OVERVIEW, DAGFLOW_OVERVIEW, MAZEHARD_OVERVIEW)
    registry.add(HPC_PLACE_SUMMARY, HRM_LATENT_DYNAMICS, MEC_GRID_SUMMARY)
    registry.add(REMAPPING, MEC_RATE_MAPS, REMAPPING_SUMMARY, WORLD_OVERVIEW)
    registry.add(DECODED_ROUTE, PROSPECT_OVERVIEW, ROUTEBIND_OVERVIEW)
    registry.add(*GLOSSARIES)
    registry.experiment_folders += _bundled_experiments()
