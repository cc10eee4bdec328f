"""How HRM's two states move from one deliberation step to the next."""

import numpy as np

from ehp_sn.core.arrays import Arrays
from ehp_sn.core.settings import Settings, Tree
from ehp_sn.definitions import Analysis

SERIES = ("z_h_norm", "z_l_norm", "z_h_change", "z_l_change")


def compute(settings: Settings, arrays: Arrays, attributes: Tree) -> tuple[Tree, Arrays]:
    """The traces hold, for each case and step, the Euclidean size averaged over slots."""
    derived = {name: arrays[f"traces/{name}"].mean(0, dtype=np.float64) for name in SERIES}
    high = derived["z_h_change"]
    low = derived["z_l_change"]
    derived["change_ratio"] = high / np.where(low > 0, low, np.nan)
    summary = {
        "cases": len(arrays["traces/z_h_norm"]),
        "steps": len(high),
        "last_z_h_change": float(high[-1]),
        "last_z_l_change": float(low[-1]),
    }
    return summary, derived


LATENT_DYNAMICS = Analysis(
    "analysis:latent-dynamics/v1",
    "Size and step-to-step change of HRM's slow and fast states",
    Settings,
    tuple(f"traces/{name}" for name in SERIES),
    compute,
)
