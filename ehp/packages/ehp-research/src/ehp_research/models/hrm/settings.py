"""HRM's settings and its departures from its paper. Defaults are the published sizes."""

from pydantic import NonNegativeInt, PositiveInt

from ehp_research.models.slots.settings import SLOT_DEPARTURES, RecursionSettings
from ehp_sn.definitions import Model


class HrmSettings(RecursionSettings):
    # 0 removes the high level, as a control.
    layers_h: NonNegativeInt = 4
    layers_l: PositiveInt = 4


HRM = Model(
    "model:hrm/v1",
    "Hierarchical Reasoning Model: fast updates nested in slow ones, with supervised halting",
    HrmSettings,
    departures=(
        *SLOT_DEPARTURES,
        "Halting is one logit, trained on whether the answer is right, in place of Q-learning. "
        "As in the reference code, evaluation runs every step.",
    ),
)
HRM_RL = Model(
    "model:hrm-rl/v1",
    "HRM that learns when to halt by temporal differences, and halts at test time",
    HrmSettings,
    departures=(
        *SLOT_DEPARTURES,
        "Halting values are regressed on rewards (+1 right, -1 wrong, a cost for each further "
        "step) and come with a separate critic; the paper uses cross-entropy and no critic.",
        "The value of continuing is trained one update late, from a stored summary, which saves "
        "the reference code's extra forward pass.",
        "Evaluation halts greedily; the reference code runs every step.",
    ),
)
