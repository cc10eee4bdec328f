import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ehp_sn.contracts import (
    MOVES,
    CategoricalField,
    Domain,
    RasterTopology,
    SimpleDigraph,
    Vocabulary,
)

pytestmark = [pytest.mark.small, pytest.mark.contract]
shapes = st.tuples(st.integers(1, 4), st.integers(1, 4))
TWO = Vocabulary("toy", 2)


def closure(adjacency):
    reach = adjacency.copy()
    for middle in range(len(reach)):
        reach |= reach[:, [middle]] & reach[[middle]]
    return reach


@given(shapes)
def test_positions_run_row_by_row_and_round_trip(shape):
    domain = Domain(*shape)
    for position, cell in enumerate(itertools.product(*map(range, shape))):
        assert (domain.position(*cell), domain.coordinates(position)) == (position, cell)


@given(arrays(bool, shapes).filter(np.any))
def test_moves_are_symmetric_single_steps_between_passable_cells(grid):
    topology = RasterTopology(Domain(*grid.shape), grid.ravel())
    cells = list(map(tuple, np.argwhere(grid)))
    assert topology.position_to_state[topology.state_to_position].tolist() == [*range(len(cells))]
    joined = np.eye(len(cells), dtype=bool)
    for (state, cell), (action, move) in itertools.product(enumerate(cells), enumerate(MOVES)):
        target, after = (cell[0] + move[0], cell[1] + move[1]), topology.next_state[state, action]
        assert after == (cells.index(target) if target in cells else -1) != state
        if after >= 0:
            assert topology.next_state[after, (action + 2) % 4] == state
            joined[state, after] = True
    assert topology.component_count == len(np.unique(closure(joined), axis=0))
    assert topology.connected == closure(joined).all()


@given(arrays(np.int8, shapes, elements=st.integers(-1, 2)))
def test_a_field_conforms_exactly_when_its_symbols_are_in_range(refused, grid):
    if grid.min() >= 0 and grid.max() < 2:
        assert CategoricalField(Domain(*grid.shape), TWO, grid.ravel()).domain.size == grid.size
    else:
        with refused("contract_violation", "below 2"):
            CategoricalField(Domain(*grid.shape), TWO, grid.ravel())


@given(st.integers(1, 5).flatmap(lambda n: arrays(bool, (n, n))))
def test_graph_properties_follow_from_reachability(adjacency):
    np.fill_diagonal(adjacency, False)
    graph = SimpleDigraph.from_record({"adjacency": adjacency, "node_count": len(adjacency)}, {})
    assert graph.acyclic == (not closure(adjacency).diagonal().any())


@pytest.mark.parametrize(
    "make",
    [
        lambda: Domain(0, 2),
        lambda: Domain(2.0, 2),
        lambda: Domain(2, 2).position(0, 2),
        lambda: Domain(2, 2).coordinates(4),
        lambda: RasterTopology(Domain(2, 2), np.ones(3, bool)),
        lambda: RasterTopology(Domain(2, 2), np.ones(4, int)),
        lambda: RasterTopology(Domain(2, 2), np.zeros(4, bool)),
        lambda: RasterTopology.from_record(
            {"extent": np.ones(2, int), "passable": np.ones((2, 2), bool)}, {}
        ),
        lambda: Vocabulary("toy", 0),
        lambda: Vocabulary("", 1),
        lambda: CategoricalField(Domain(2, 2), TWO, np.zeros(3, int)),
        lambda: CategoricalField(Domain(2, 2), TWO, np.zeros(4)),
        lambda: SimpleDigraph(0, ()),
        lambda: SimpleDigraph(2, ((0, 2),)),
        lambda: SimpleDigraph(2, ((1, 1),)),
        lambda: SimpleDigraph(2, ((0, 1), (0, 1))),
        lambda: SimpleDigraph(2, ((1, 0), (0, 1))),
    ],
)
def test_a_malformed_value_is_rejected(refused, make):
    with refused("contract_violation"):
        make()


def test_equal_size_is_not_identity(refused):
    Domain(2, 3).require_same(Domain(2, 3))
    with refused("incompatible_input"):
        Domain(2, 3).require_same(Domain(3, 2))
    assert Vocabulary("other", 2) != TWO
    assert SimpleDigraph(2, ((0, 1),)) != SimpleDigraph(2, ((1, 0),))
