"""Making and solving mazes. Cells are row-major positions; actions are up, right, down, left."""

import numpy as np
from numba import njit

from ehp_sn.core.arrays import Array


@njit(cache=True, inline="always")
def neighbour(cell: int, action: int, height: int, width: int) -> int:
    """The cell that `action` leads to, or -1 at the edge."""
    if action == 0:
        return cell - width if cell >= width else -1
    if action == 1:
        return cell + 1 if (cell + 1) % width else -1
    if action == 2:
        return cell + width if cell + width < height * width else -1
    return cell - 1 if cell % width else -1


@njit(cache=True)
def distances(passable: Array, source: int) -> Array:
    """Breadth-first moves from `source` to every cell, flat; -1 where there is no way."""
    height, width = passable.shape
    free = passable.ravel()
    distance = np.empty(free.size, np.int16)
    distance[:] = -1
    queue = np.empty(free.size, np.int64)
    distance[source] = 0
    queue[0] = source
    head = 0
    tail = 1
    while head < tail:
        cell = queue[head]
        head += 1
        for action in range(4):
            near = neighbour(cell, action, height, width)
            if near >= 0 and free[near] and distance[near] < 0:
                distance[near] = distance[cell] + 1
                queue[tail] = near
                tail += 1
    return distance


@njit(cache=True)
def descend(distance: Array, start: int, height: int, width: int) -> Array:
    """The cells from `start` to distance 0, both included. Ties go to the first action."""
    route = np.empty(distance[start] + 1, np.int64)
    route[0] = start
    for index in range(1, len(route)):
        for action in range(4):
            near = neighbour(route[index - 1], action, height, width)
            if near >= 0 and distance[near] == len(route) - 1 - index:
                route[index] = near
                break
    return route


@njit(cache=True)
def _uniform(state: Array) -> float:
    """The next number of the stream that `sampling.uniforms` gives in bulk."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    word = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((word ^ (word >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@njit(cache=True)
def scatter_walls(mazes: Array, seeds: Array, low: float, high: float) -> None:
    """Give each maze a wall probability between `low` and `high`, and draw each cell with it."""
    for index in range(len(mazes)):
        state = seeds[index : index + 1]
        free = mazes[index].ravel()
        probability = low + (high - low) * _uniform(state)
        for cell in range(free.size):
            free[cell] = _uniform(state) >= probability


@njit(cache=True)
def carve(mazes: Array, seeds: Array) -> None:
    """Perfect mazes by depth-first search: rooms at odd coordinates, inside a border wall."""
    rows = mazes.shape[1] // 2
    columns = mazes.shape[2] // 2
    stack = np.empty(rows * columns, np.int64)
    options = np.empty(4, np.int64)
    for index in range(len(mazes)):
        state = seeds[index : index + 1]
        maze = mazes[index]
        stack[0] = int(_uniform(state) * rows * columns)
        depth = 1
        while depth:
            room = stack[depth - 1]
            count = 0
            row = room // columns
            column = room % columns
            maze[2 * row + 1, 2 * column + 1] = True
            for action in range(4):
                near = neighbour(room, action, rows, columns)
                if near >= 0 and not maze[2 * (near // columns) + 1, 2 * (near % columns) + 1]:
                    options[count] = near
                    count += 1
            if count:
                near = options[int(_uniform(state) * count)]
                maze[row + near // columns + 1, column + near % columns + 1] = True
                stack[depth] = near
            depth += 1 if count else -1


@njit(cache=True)
def spans(mazes: Array, sources: Array) -> Array:
    """A lower bound on each maze's longest shortest path, from two sweeps."""
    found = np.empty(len(mazes), np.int64)
    for index in range(len(mazes)):
        farthest = int(distances(mazes[index], sources[index]).argmax())
        found[index] = distances(mazes[index], farthest).max()
    return found


@njit(cache=True)
def pose(mazes: Array, goals: Array, draws: Array, shortest: int) -> tuple[Array, Array, Array]:
    """For each goal, draw a start at least `shortest` moves away (-1 if none) and solve.

    Returns the starts, the distances to the goal, and the cells of the labelled route.
    """
    count, height, width = mazes.shape
    starts = np.empty(count, np.int64)
    distance = np.empty((count, height * width), np.int16)
    on_route = np.zeros((count, height * width), np.bool_)
    far = np.empty(height * width, np.int64)
    for index in range(count):
        own = distances(mazes[index], goals[index])
        candidates = 0
        for cell in range(len(own)):
            distance[index, cell] = own[cell]
            if own[cell] >= shortest:
                far[candidates] = cell
                candidates += 1
        starts[index] = far[int(draws[index] * candidates)] if candidates else -1
        if candidates:
            for cell in descend(own, starts[index], height, width):
                on_route[index, cell] = True
    return starts, distance, on_route
