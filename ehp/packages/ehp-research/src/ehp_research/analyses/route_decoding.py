"""The routes that predicted fields decode to, and the symbols that each accepts."""

import numpy as np
from pydantic import PositiveInt

from ehp_research.tasks.route_scoring import acceptances, decode_all
from ehp_sn.core.arrays import Array, Arrays, take, under
from ehp_sn.core.settings import Settings, Tree
from ehp_sn.definitions import Analysis

_KEPT = (
    "passable",
    "symbols",
    "start_flag",
    "optimal_cost",
    "target_trajectory",
    "target_waypoint",
)


class RouteDecodingSettings(Settings):
    cases: PositiveInt = 64


def _padded(rows: list[list[int]]) -> Array:
    width = max(1, *map(len, rows))
    return np.array([row + [-1] * (width - len(row)) for row in rows])


def compute(
    settings: RouteDecodingSettings, arrays: Arrays, attributes: Tree
) -> tuple[Tree, Arrays]:
    cases, answer = (
        take(under(arrays, name), slice(settings.cases)) for name in ("cases", "answer")
    )
    corpus = attributes["corpus"]
    routes = decode_all(cases, answer, corpus)
    accepted = [acceptances(r, take(cases, i), corpus["law"]) or [] for i, r in enumerate(routes)]
    law = np.zeros((corpus["symbols"],) * 2, bool)
    law[tuple(np.array(corpus["law"]).T)] = True
    derived = {name: cases[name] for name in _KEPT} | answer
    derived |= {"route": _padded(routes), "accepted": _padded(accepted), "law": law}
    summary = {
        "cases": len(routes),
        "decoded": sum(map(bool, routes)),
        "valid": sum(map(bool, accepted)),
    }
    return summary, derived


ROUTE_DECODING = Analysis(
    "analysis:route-decoding/v1",
    "Decoded routes and their acceptance sequences, for the first cases",
    RouteDecodingSettings,
    ("answer/trajectory", "answer/waypoint", *(f"cases/{name}" for name in _KEPT)),
    compute,
)
