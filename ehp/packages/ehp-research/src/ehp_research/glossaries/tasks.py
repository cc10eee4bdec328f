"""The tasks, with their metrics, baselines and controls."""

import math

from ehp_sn.definitions import Glossary, Term


def _share(title: str, meaning: str, reference: str) -> Term:
    return Term(title, meaning, "higher", reference, (0, 1))


def _steps(kind: str) -> Term:
    return Term(f"{kind} steps", "", is_count=True)


_GUESSING = "Guessing scores one in the number of symbols, and the ceiling is 1."
ARENA = Glossary(
    "glossary:arena/v1",
    "The model walks at random through a world in which every place shows a symbol. It is told "
    "each move, and must name the symbol at the place that it reaches before it sees it. It never "
    "sees a map, and symbols are drawn anew for each environment, so it must learn how moves "
    "combine. A case is one walk; no environment of a test case is in the training cases.",
    "Arena",
    covers=("task:arena",),
    terms={
        "zero_shot_accuracy": _share(
            "zero-shot accuracy",
            "The share of symbols named right on steps that reach a place visited before, by a "
            "move not yet made from where the step began. Many such steps only undo an earlier "
            "move, so read it against the undo agent.",
            _GUESSING,
        ),
        "novel_edge_accuracy": _share(
            "novel-edge accuracy",
            "The same, where the walk has not yet crossed between the two places in either "
            "direction. Only a model that knows the world's structure can predict these.",
            _GUESSING,
        ),
        "revisit_accuracy": _share(
            "revisit accuracy", "The share right on all steps to a place visited before.", _GUESSING
        ),
        "first_visit_accuracy": Term(
            "first-visit accuracy",
            "The share right at places not visited before, which nothing can predict.",
            reference="It must stay at chance: more would mean that the answer leaks.",
            bounds=(0, 1),
        ),
        "accuracy": _share(
            "overall accuracy",
            "The share right on all steps.",
            "First visits keep it below 1: the ceiling is the node agent's score.",
        ),
        "zero_shot_steps": _steps("zero-shot"),
        "novel_edge_steps": _steps("novel-edge"),
        "revisit_steps": _steps("revisit"),
        "first_visit_steps": _steps("first-visit"),
        "node_agent": Term(
            "node agent",
            "Always knows where it is, and remembers every place that it has visited. Its guesses "
            "count at their expected value, so a lucky model can pass it slightly overall.",
            is_ceiling=True,
        ),
        "undo_agent": Term(
            "undo agent",
            "Has no map. It remembers each move made, knows that a move can be undone, and "
            "otherwise guesses.",
        ),
        "edge_agent": Term("edge agent", "Remembers only each move made, and otherwise guesses."),
        "chance": Term("chance", "Guesses at every step."),
    },
)
MAZEHARD = Glossary(
    "glossary:mazehard/v1",
    "The model sees a whole maze with a start and a goal, and must mark every cell of a shortest "
    "route between them. A case is one maze. Generated test mazes are not among the training "
    "mazes, even turned or mirrored.",
    "MazeHard",
    covers=("task:mazehard",),
    terms={
        "any_valid_optimal_path_rate": _share(
            "share of mazes solved",
            "The share of mazes in which the marked cells are exactly one shortest route, "
            "whichever of several that is.",
            "Guessing scores 0, and the ceiling is 1.",
        ),
        "exact_accuracy": _share(
            "exact match",
            "The share of mazes in which every cell equals the stored answer, which is one of the "
            "shortest routes.",
            "Guessing scores 0, and the ceiling is 1.",
        ),
        "token_accuracy": _share(
            "cell accuracy",
            "The share of cells labelled right.",
            "It flatters: most cells are off the route, so copying the input scores near 1.",
        ),
        "copy_input": Term("copy the input", "Returns the maze with no route marked."),
    },
)

_LAW = (
    "On the way, a route must pass symbols in an order that a hidden law allows, from the start's "
    "symbol to the goal's. The law is the same in all cases and is never shown. A case is one "
    "query, and test cases have layouts that no training case has."
)


def _field_error(name: str, field: str) -> Term:
    meaning = f"The mean error of the predicted {field}, with cells on and off it weighed equally."
    return Term(f"{name} error", meaning, "lower", "A perfect prediction has 0.", (0, 1))


_ROUTES = {
    "valid_semantic_spatial_route_rate": _share(
        "share of valid routes",
        "The share of queries whose route avoids walls and reaches the goal symbol in a lawful "
        "order. A long wander can be valid by luck.",
        "Random detours show how often, and the ceiling is 1.",
    ),
    "optimal_route_rate": _share(
        "share of optimal routes",
        "The share of queries whose route is valid and as short as possible.",
        "The baselines show what luck gives, and the ceiling is 1.",
    ),
    "cost_ratio": Term(
        "length ratio",
        "The mean length of the valid routes, as a multiple of the optimal one's.",
        "lower",
        "Optimal routes give 1; in Prospect, a short cut through unseen cells gives less. It is "
        "undefined if no route is valid.",
        (0, math.inf),
    ),
    "trajectory_balanced_error": _field_error("path", "path"),
    "waypoint_balanced_error": _field_error("waypoint", "set of cells where symbols are accepted"),
    "ignore_law": Term("ignore the law", "Sees the map, and walks straight to the nearest goal."),
    "random_detours": Term(
        "random detours", "Sees the map, and visits two random cells before the nearest goal."
    ),
}
ROUTEBIND = Glossary(
    "glossary:routebind/v1",
    "The model sees a map with a symbol in every cell, and must find the shortest route from a "
    f"start to any cell with a goal symbol. {_LAW}",
    "Routebind",
    covers=("task:routebind",),
    terms=_ROUTES,
)
PROSPECT = Glossary(
    "glossary:prospect/v1",
    "The model must find the shortest route from a start to any cell with a goal symbol, but has "
    f"no map: only the moves and symbols of one earlier walk, which is its memory. {_LAW}",
    "Prospect",
    covers=("task:prospect",),
    terms=_ROUTES
    | {
        "zeroed_memory": Term("no memory", "The same model, with its memory set to zero."),
        "wrong_memory": Term("wrong memory", "The same model, with a walk from another map."),
    },
)
