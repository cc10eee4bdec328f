"""Routebind's oracle: a search over states (cell, last accepted symbol), one cost at a time."""

import numpy as np
from numba import njit

from ehp_research.kernels.mazes import neighbour
from ehp_sn.core.arrays import Array

NEVER = 30_000
# Actions 0 to 3 are moves.
ACCEPT = 4


@njit(cache=True)
def _successor(state: int, action: int, passable: Array, symbols: Array, law: Array) -> int:
    """The state after a move or an acceptance; -1 if it is not allowed."""
    height, width = passable.shape
    cell = state // len(law)
    last = state % len(law)
    if action == ACCEPT:
        symbol = symbols[cell // width, cell % width]
        return cell * len(law) + symbol if law[last, symbol] else -1
    near = neighbour(cell, action, height, width)
    return near * len(law) + last if near >= 0 and passable[near // width, near % width] else -1


@njit(cache=True)
def solve(
    passable: Array, symbols: Array, law: Array, starts: Array, goals: Array, max_cost: int
) -> tuple[Array, Array, Array]:
    """Each query's optimal cost and, for every cell, the fewest moves to reach it and the fewest
    acceptances up to and including one there, over all optimal routes. NEVER marks none."""
    count = len(starts)
    cells = passable[0].size
    kinds = len(law)
    costs = np.full(count, NEVER, np.int16)
    moves = np.full((count, cells), NEVER, np.int16)
    acceptances = np.full((count, cells), NEVER, np.int16)
    order = np.empty(cells * kinds, np.int64)
    for query in range(count):
        free = passable[query]
        shown = symbols[query]
        goal = goals[query]
        cost = np.full(cells * kinds, NEVER, np.int16)
        accepted = np.full(cells * kinds, NEVER, np.int16)
        order[0] = starts[query] * kinds + shown.ravel()[starts[query]]
        cost[order[0]] = 0
        accepted[order[0]] = 0
        begin = 0
        end = 1
        for level in range(max_cost + 1):
            # Acceptances are free, so they join this level before any move leaves it.
            level_end = end
            for accepting in (True, False):
                level_end = end
                for state in order[begin:level_end]:
                    for action in range(ACCEPT, ACCEPT + 1) if accepting else range(ACCEPT):
                        after = _successor(state, action, free, shown, law)
                        arrival = level + (action < ACCEPT)
                        if after < 0 or cost[after] < arrival or arrival > costs[query]:
                            continue
                        if cost[after] == NEVER:
                            cost[after] = arrival
                            order[end] = after
                            end += 1
                        accepted[after] = min(accepted[after], accepted[state] + (action == ACCEPT))
                        if after % kinds == goal:
                            costs[query] = level
            if costs[query] != NEVER:
                break
            begin = level_end
        optimal = np.zeros(cells * kinds, np.bool_)
        # An acceptance can lead to a state that a move queued earlier, so sweep until stable.
        changed = costs[query] != NEVER
        while changed:
            changed = False
            for index in range(end - 1, -1, -1):
                state = order[index]
                cell = order[index] // kinds
                useful = state % kinds == goal
                for action in range(0 if useful else ACCEPT + 1):
                    after = _successor(state, action, free, shown, law)
                    if (
                        after >= 0
                        and optimal[after]
                        and cost[after] == cost[state] + (action < ACCEPT)
                    ):
                        useful = True
                        if action == ACCEPT:
                            fewest = min(acceptances[query, cell], accepted[state] + 1)
                            acceptances[query, cell] = fewest
                if useful and not optimal[state]:
                    optimal[state] = changed = True
                    moves[query, cell] = min(moves[query, cell], cost[state])
    return costs, moves, acceptances
