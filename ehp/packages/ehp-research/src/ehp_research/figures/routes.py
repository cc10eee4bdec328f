"""Routebind and Prospect: a query, and a model's answer. The law is numbered as the map is."""

import numpy as np

from ehp_research.figures.marks import cells, graph_marks, graph_places, grid_panel, symbol_marks
from ehp_research.figures.overviews import record_figure
from ehp_sn.contracts import MOVES
from ehp_sn.core.arrays import Array
from ehp_sn.figures import (
    FigureComposition,
    FigureData,
    FigureSelection,
    Image,
    Line,
    Mark,
    Panel,
    Points,
    SourceRole,
    array_figure,
)
from ehp_sn.figures.composition import BLUE, GREEN, ORANGE, PURPLE, SKY

_FIELDS = {
    "trajectory": "Predicted path",
    "waypoint": "Predicted waypoints",
    "target_trajectory": "Target path",
    "target_waypoint": "Target waypoints",
}
_DECODED = (
    "optimal_cost",
    *_FIELDS,
    "passable",
    "symbols",
    "start_flag",
    "route",
    "accepted",
    "law",
)


def _area(grid: Array) -> float:
    """Of a marker that fits a cell."""
    return min((105 / max(grid.shape)) ** 2, 170)


def _query_marks(passable: Array, symbols: Array, start: Array, goal: int) -> list[Mark]:
    area = _area(symbols)
    return [
        *symbol_marks(passable, symbols),
        cells(start, "start", SKY, "s", 0.85 * area),
        cells(passable & (symbols == goal), "goal symbol", PURPLE, "D", 0.55 * area),
    ]


def _law_panel(law: Array, start: int, goal: int, chain: list[int]) -> Panel:
    x, y = graph_places(law).T
    marks = [
        *graph_marks(law, chain, "", True),
        Points([x[start]], [y[start]], "start", SKY, "s", 140),
        Points([x[goal]], [y[goal]], "goal symbol", PURPLE, "D", 120),
    ]
    return Panel("The hidden law", "", "", marks, legend="below", frame=False)


def _memory_panel(data: FigureData) -> Panel:
    symbols = data["symbols"]
    moves = np.array([*MOVES, (0, 0)])[data["memory_action"]]
    rows, columns = (np.divmod(data["memory_origin"], symbols.shape[1]) + moves.cumsum(0)).T
    seen = np.zeros(symbols.shape, bool)
    seen[rows, columns] = True
    marks = [
        Image(~seen * 0.3, scale="mask"),
        *symbol_marks(seen, symbols)[1:],
        Line(columns + 0.33, rows + 0.33, "remembered walk", BLUE),
        cells(data["start_flag"], "start", SKY, "s", 0.85 * _area(symbols)),
    ]
    return grid_panel(f"The memory: {data['memory_coverage']:.0%} of the map", marks)


def _query(data: FigureData) -> FigureComposition:
    symbols = data["symbols"]
    start = data["start_flag"]
    goal = int(data["goal_symbol"])
    law = np.zeros((data["attributes"]["symbols"],) * 2, bool)
    law[tuple(np.array(data["attributes"]["law"]).T)] = True
    query = _query_marks(data["passable"], symbols, start, goal)
    area = _area(symbols)
    accepted = (data["target_waypoint"] > 0) & (symbols != goal)
    on_route = (data["target_trajectory"] > 0) & ~start & ~accepted & (symbols != goal)
    answer = [
        *query,
        cells(on_route, "on an optimal route", GREEN, "o", 0.65 * area),
        cells(accepted, "symbol accepted", ORANGE, "o", area),
    ]
    remembers = "memory_action" in data
    panels = {
        "a": _memory_panel(data) if remembers else grid_panel("What the model sees", query),
        "b": grid_panel(f"The answer: {data['optimal_cost']} moves", answer),
        "c": _law_panel(law, int(symbols[start][0]), goal, []),
    }
    given = "the remembered walk, the start and" if remembers else "the map, the start and"
    caption = (
        f"Case {data['id']}. The model gets {given} the goal symbol, {goal}. A route must accept "
        "symbols along the arrows of the law, from the start's to the goal's. Dark cells are "
        f"walls{', and grey ones were never seen' * remembers}."
    )
    return FigureComposition(["abc"], panels, caption, 0.44)


def _answer(data: FigureData) -> FigureComposition:
    case = data["ids"][0]
    symbols = data["symbols"][case]
    start = data["start_flag"][case]
    route, accepted = (data[name][case][data[name][case] >= 0] for name in ("route", "accepted"))
    # The last waypoint is the dimmest.
    waypoints = data["target_waypoint"][case]
    goal = int(symbols.flat[np.where(waypoints > 0, waypoints, np.inf).argmin()])
    panels = {
        key: grid_panel(
            title,
            [Image(data[name][case], "Field value" if key == "d" else "")],
            "Row" if key == "a" else "",
        )
        for key, (name, title) in zip("abcd", _FIELDS.items(), strict=True)
    }
    width = symbols.shape[1]
    on_the_way = accepted[:-1]
    walked = [
        *_query_marks(data["passable"][case], symbols, start, goal),
        # Off centre, so that the line does not strike through the symbols.
        Line(route % width + 0.33, route // width + 0.33, "decoded route", GREEN),
        Points(
            on_the_way % width, on_the_way // width, "symbol accepted", ORANGE, size=_area(start)
        ),
    ]
    panels["e"] = grid_panel("Valid route" if len(accepted) else "No valid route", walked)
    chain = [*symbols[start].tolist(), *symbols.flat[accepted].tolist()]
    panels["f"] = _law_panel(data["law"], chain[0], goal, chain)
    caption = (
        f"Predicted and target fields for case {case}, where brighter cells come earlier; the "
        "route decoded from the prediction; and its symbols in the law, from the start's to the "
        f"goal, {goal}. By default this is the analysed case with the longest optimal route."
    )
    return FigureComposition(["abcd", "eeff"], panels, caption, 0.66, (1, 1.5))


ROUTEBIND_OVERVIEW = record_figure(
    "routebind-overview", "A query, its answer and the law", "corpus", "task:routebind", _query
)
PROSPECT_OVERVIEW = record_figure(
    "prospect-overview", "A memory, the answer and the law", "corpus", "task:prospect", _query
)
DECODED_ROUTE = array_figure(
    "figure:routebind-hrm-semantic-spatial/v1",
    "Predicted fields, the decoded route and the law",
    SourceRole("analysis", "analysis:route-decoding/v1", tuple(f"derived/{n}" for n in _DECODED)),
    _answer,
    FigureSelection(order="highest"),
)
