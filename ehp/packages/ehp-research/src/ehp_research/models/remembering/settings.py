"""The settings of HRM with a TEM-t for its memory."""

from pydantic import Field, PositiveInt

from ehp_research.models.hrm.settings import HRM, HrmSettings
from ehp_research.models.tem_t.settings import TemTSettings
from ehp_sn.definitions import Model


class RememberingSettings(HrmSettings):
    memory: TemTSettings = TemTSettings()
    # The vocabulary that TEM-t was trained on. The task's symbols are the first of these.
    memory_symbols: PositiveInt = 45
    # A cell is recalled if its imagined position correlates this well with a remembered one. On
    # validation walks, 0.9 forgot 16% of the seen cells, and 0.7 invented 24% of the unseen.
    familiarity: float = Field(0.8, ge=-1, le=1)


TEM_T_HRM = Model(
    "model:tem-t-hrm/v1",
    "HRM that plans on the map which a trained, frozen TEM-t recalls",
    RememberingSettings,
    departures=(
        *HRM.departures,
        "Neither paper joins the two models. TEM-t is trained on Arena alone, and then frozen.",
        "TEM-t is asked about each cell by an imagined route from the walk's origin. HRM gets the "
        "recalled symbol, or a blank where no memory matches.",
    ),
)
