import numpy as np
import pytest

from ehp_research.analyses import maps
from ehp_research.analyses.cell_classes import CLASSES, classify, familywise_p
from ehp_research.analyses.remapping import REMAPPING
from ehp_research.analyses.spatial_tuning import SpatialTuningSettings, compute
from ehp_research.analyses.walk import Walk
from ehp_research.tasks.walks import random_walks, walk_graphs
from ehp_research.worlds import hexagonal

pytestmark = [pytest.mark.small, pytest.mark.conformance]


def lattice(side, spacing, degrees):
    """Plane waves at these angles, whose peaks are `spacing` apart."""
    rows, columns = np.indices((side, side))
    number = 2 * np.pi / spacing / (np.sqrt(3) / 2 if len(degrees) == 3 else 1)
    return sum(
        np.cos(number * (rows * np.sin(a) + columns * np.cos(a))) for a in np.radians(degrees)
    )


def test_a_rate_map_is_the_mean_per_cell_and_nan_where_unvisited():
    rates, visits = maps.rate_maps(np.array([[1.0], [3.0], [5.0]]), np.array([0, 0, 3]), (2, 2))
    np.testing.assert_equal(rates, [[[2, np.nan], [np.nan, 5]]])
    assert visits.tolist() == [[2, 0], [0, 1]]


def test_spatial_information_is_the_surprise_of_a_single_field():
    rates = np.array(
        [[4.0, 0, 0, np.nan], [1, 1, 1, np.nan], [0, 0, 0, np.nan], [2, -1, 1, np.nan]]
    )
    found = maps.spatial_information(rates.reshape(4, 2, 2), np.array([[1, 3], [4, 0]]))
    np.testing.assert_allclose(found, [3, 0, np.nan, np.nan], atol=1e-12)


def test_an_autocorrelogram_is_pearsons_r_over_the_overlap():
    rates = np.random.default_rng(0).random((6, 7))
    rates[2, 3] = np.nan
    found = maps.autocorrelograms(rates[None])[0]
    one, other = rates[1:, 2:].ravel(), rates[:-1, :-2].ravel()
    known = np.isfinite(one + other)
    assert found[5 + 1, 6 + 2] == pytest.approx(np.corrcoef(one[known], other[known])[0, 1])
    assert found[5, 6] == pytest.approx(1)
    assert np.isnan(found[0, 0])
    assert np.isnan(maps.autocorrelograms(np.ones((1, 6, 7)))).all()


def test_scores_separate_hexagonal_square_and_random_maps():
    noise = np.random.default_rng(0).random((30, 30))
    correlograms = maps.autocorrelograms(
        np.stack([lattice(30, 8, [7, 67, 127]), lattice(30, 8, [7, 97]), noise])
    )
    grid, fourfold = maps.symmetry_scores(correlograms)
    assert grid[0] > 1 > 0.4 > grid[2] > grid[1]
    assert fourfold[1] > 1 > 0.4 > max(fourfold[0], fourfold[2])
    assert maps.spacings(correlograms)[0] == pytest.approx(8, abs=0.5)


def open_walk(side, steps):
    passable = np.ones((side, side), bool)
    return Walk(random_walks(passable[None], np.array([1], np.uint64), steps, 2.0)[0][0], passable)


def synthetic(kind, side, generator):
    """Written apart from the ideal cells that the analysis plants, and in other shapes."""
    rows, columns = np.indices((side, side))
    angle = generator.uniform(0, 180)
    if kind == "border":
        depth = np.rot90(rows, generator.integers(4))
        return np.exp(-np.square(depth / generator.uniform(1, 2.5)))
    if kind == "place":
        row, column = generator.uniform(0, side - 1, 2)
        return np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / generator.uniform(3, 8))
    if kind == "slope":
        return side * 1.5 + rows * np.sin(angle) + columns * np.cos(angle)
    if kind == "noise":
        return np.zeros((side, side))
    waves = {"grid": [0, 60, 120], "fourfold": [0, 90], "band": [0]}[kind]
    return lattice(side, generator.uniform(5, 7.5), np.add(waves, angle)) + len(waves)


def population(kind, walk, units=12):
    generator = np.random.default_rng(0)
    cells = np.stack([synthetic(kind, len(walk.passable), generator) for _ in range(units)], 2)
    activity = cells.reshape(-1, units)[walk.position]
    return (activity + 0.1 * generator.normal(size=activity.shape)).clip(min=0)


def analyse(activity, walk):
    arrays = {
        "traces/structure": activity[None],
        "traces/place": activity[None],
        "cases/position": walk.position[None],
        "cases/passable": walk.passable[None],
    }
    return compute(SpatialTuningSettings(shuffles=39), arrays, {"model": {}})


@pytest.mark.parametrize("kind", [*CLASSES, "slope", "noise"])
def test_each_class_finds_its_own_cells_and_those_of_no_other(kind):
    walk = open_walk(16, 4000)
    activity, shifts = population(kind, walk), np.linspace(400, 3600, 19).astype(int)
    for name in CLASSES:
        # Alone, so that no class is saved by an earlier one taking the unit.
        called = classify(activity, walk, [name], shifts, 0.05)[f"is_{name}_cell"].sum()
        assert called >= 11 if name == kind else called == 0, (name, called)


def test_border_cells_in_the_hippocampal_units_are_no_place_cells():
    walk = open_walk(10, 2000)
    summary, _ = analyse(population("border", walk), walk)
    assert (summary["border_cells"], summary["place_cells"]) == (12, 0)


def test_a_small_arena_cannot_show_grid_cells_and_a_large_one_can():
    small, large = open_walk(5, 400), open_walk(16, 4000)
    assert analyse(population("grid", small), small)[0]["grid_cells"] == "not measurable"
    assert analyse(population("noise", large), large)[0]["grid_cells"] == 0


def test_an_undefined_shuffle_is_not_a_beaten_one():
    null = np.tile(np.linspace(0, 0.1, 99)[:, None], 2)
    null[:50, 1] = np.nan
    assert familywise_p(np.ones(2), null) == pytest.approx([0.01, 0.51])


def test_cells_in_a_hexagonal_world_are_judged_at_their_true_positions():
    graph, generator = hexagonal(16).graph, np.random.default_rng(0)
    position = walk_graphs(graph.next_state[None], [0], generator.random((1, 6000)), 2.0)[0]
    rows, columns = graph.coordinates.T

    def waves(degrees):
        return sum(np.cos(rows * np.sin(a) + columns * np.cos(a)) for a in np.radians(degrees))

    activity = np.stack([waves([10, 70, 130]), waves([10, 100]), waves([10])], 1)[position]
    arrays = {"traces/structure": activity, "traces/place": activity, "cases/position": position}
    arrays["cases/passable"] = np.ones((1, 1, len(rows)))
    world = {"is_raster": False, "coordinates": graph.coordinates.tolist()}
    facts = {"model": {}, "split": "test", "corpus": {"worlds": {"test": world}}}
    derived = compute(SpatialTuningSettings(shuffles=39), arrays, facts)[1]
    called = [derived[f"is_{name}_cell"] for name in ("grid", "fourfold", "band")]
    assert np.array_equal(called, np.eye(3))
    assert derived["spacing"][0] == pytest.approx(4 * np.pi / np.sqrt(3), abs=0.5)


@pytest.mark.parametrize("coherent", ["structure", "place"])
def test_only_a_population_that_shifts_as_one_keeps_its_relations(coherent):
    walk, generator = open_walk(16, 3000), np.random.default_rng(0)
    fields = {
        "structure": lattice(16, 8 / np.sqrt(3) * 2, [0, 60, 120]),
        "place": np.exp(-np.square(np.indices((16, 16)) - 8).sum(0) / 8),
    }
    arrays = {
        "cases/position": np.tile(walk.position, (4, 1)),
        "cases/passable": np.ones((4, 16, 16)),
    }
    for name, field in fields.items():
        phases = generator.integers(16, size=(1 if name == coherent else 4, 20, 2))
        shifts = phases + generator.integers(16, size=(4, 1, 2))
        rates = np.array([[np.roll(field, s, (0, 1)).ravel() for s in own] for own in shifts])
        arrays[f"traces/{name}"] = rates[:, :, walk.position].transpose(0, 2, 1)
    summary = REMAPPING.compute(REMAPPING.settings(), arrays, {})[0]
    for name in fields:
        if name == coherent:
            assert summary[name]["relation_correlation"] > 0.9 > 0.01 > summary[name]["p"]
        else:
            assert abs(summary[name]["relation_correlation"]) < 0.15
            assert summary[name]["p"] > 0.05
