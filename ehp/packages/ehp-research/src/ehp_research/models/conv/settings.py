"""The recurrent convolution's settings."""

from pydantic import PositiveInt

from ehp_sn.core.settings import Settings
from ehp_sn.definitions import Model


class ConvSettings(Settings):
    width: PositiveInt = 24
    inner_width: PositiveInt = 24
    # Gradients pass through the iterations of one step, and no further.
    iterations: PositiveInt = 8
    step_limit: PositiveInt = 6


CONV = Model(
    "model:conv/v1",
    "Recurrent convolution: one 3×3 rule applied again and again, on a grid of any size",
    ConvSettings,
    departures=(
        "It follows no one paper. It reads its input at every iteration, as in Bansal et al. "
        "(2022), and is supervised after every step, as HRM is.",
    ),
)
