"""Prospect and HRM: the remembered map goes in, and two fields come out."""

from typing import Any

from ehp_research.adapters.routes import prospect_adapter
from ehp_research.models.hrm.supervised_halting import SupervisedHalting


class Bound(SupervisedHalting):
    def __init__(self, model: Any, objective: Any, corpus: dict[str, Any]) -> None:
        super().__init__(model, objective, prospect_adapter(corpus))
