"""Decoding a route from two predicted fields, and judging it. Routebind and Prospect share this."""

from collections.abc import Iterable

import numpy as np

from ehp_research.tasks.environments import ratio
from ehp_sn.core.arrays import Array, Arrays, take
from ehp_sn.core.settings import Tree
from ehp_sn.definitions import Metrics

Route = list[int]
RANDOM_DETOURS = 2


def _join(allowed: Array, start: int, stops: Iterable[int]) -> Route:
    """Shortest paths through `stops` in turn, within `allowed`. Empty if one cannot be reached."""
    from ehp_research.kernels.mazes import descend, distances

    route = [start]
    allowed = allowed.copy()
    for stop in stops:
        distance = distances(allowed, stop)
        if distance[route[-1]] < 0:
            return []
        route += descend(distance, route[-1], *allowed.shape)[1:].tolist()
    return route


def decode(trajectory: Array, waypoint: Array, start: int, attributes: Tree) -> Route:
    """Visit waypoints from brightest to dimmest, through predicted cells. Knows no wall or law."""
    is_stop = waypoint > attributes["waypoint_threshold"]
    stops = np.flatnonzero(is_stop)
    allowed = (trajectory > attributes["trajectory_threshold"]) | is_stop
    allowed.flat[start] = True
    return _join(allowed, start, stops[(-waypoint.flat[stops]).argsort(kind="stable")].tolist())


def acceptances(route: Route, case: Arrays, law: list[list[int]]) -> list[int] | None:
    """The cells of a lawful acceptance sequence that ends the route on its goal, if it has one."""
    symbols = case["symbols"].flat[route].tolist()
    legal = route and case["start_flag"].flat[route[0]] and case["passable"].flat[route].all()
    if not legal or symbols[-1] != case["goal_symbol"]:
        return None
    edges = set(map(tuple, law))
    chains: dict[int, list[int]] = {symbols[0]: []}
    chain = None
    for cell, symbol in zip(route[1:], symbols[1:], strict=True):
        options = ([*cells, cell] for last, cells in chains.items() if (last, symbol) in edges)
        chain = min(options, key=len, default=None)
        if chain:
            chains[symbol] = chain
    return chain


def decode_all(cases: Arrays, answer: Arrays, attributes: Tree) -> list[Route]:
    fields = zip(answer["trajectory"], answer["waypoint"], cases["start_flag"], strict=True)
    return [decode(path, stops, int(start.argmax()), attributes) for path, stops, start in fields]


def _judge(cases: Arrays, routes: list[Route], attributes: Tree) -> Metrics:
    ratios = [
        (len(route) - 1) / int(cases["optimal_cost"][index])
        for index, route in enumerate(routes)
        if acceptances(route, take(cases, index), attributes["law"])
    ]
    return {
        "valid_semantic_spatial_route_rate": ratio(len(ratios), len(routes)),
        # Below 1 only in Prospect, by a lucky short cut through cells that were never seen.
        "optimal_route_rate": ratio(sum(each <= 1 for each in ratios), len(routes)),
        "cost_ratio": ratio(sum(ratios), len(ratios)),
    }


def score(cases: Arrays, answer: Arrays, attributes: Tree) -> Metrics:
    metrics = _judge(cases, decode_all(cases, answer, attributes), attributes)
    for name in ("trajectory", "waypoint"):
        target = cases[f"target_{name}"]
        error = np.abs(answer[name] - target)
        halves = [error[cells].mean() for cells in (target > 0, target == 0) if cells.any()]
        metrics[f"{name}_balanced_error"] = float(np.mean(halves))
    return metrics


def baselines(cases: Arrays, attributes: Tree) -> dict[str, Metrics]:
    """Both see the walls and ignore the law. Detours show how far wandering alone gets."""
    from ehp_research.kernels.mazes import distances

    generator = np.random.default_rng(0)

    def route(index: int, detours: int) -> Route:
        passable = cases["passable"][index].copy()
        start = int(cases["start_flag"][index].argmax())
        reachable = np.flatnonzero(distances(passable, start) >= 0)
        stops = [start, *generator.choice(reachable, detours).tolist()]
        goals = reachable[cases["goal_flag"][index].flat[reachable]]
        nearest = int(goals[distances(passable, stops[-1])[goals].argmin()])
        return _join(passable, start, [*stops, nearest])

    indices = range(len(cases["passable"]))
    return {
        name: _judge(cases, [route(index, detours) for index in indices], attributes)
        for name, detours in (("ignore_law", 0), ("random_detours", RANDOM_DETOURS))
    }
