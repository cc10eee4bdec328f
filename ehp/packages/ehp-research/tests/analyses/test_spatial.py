import numpy as np
import pytest

from ehp_research.analyses import maps
from ehp_research.analyses.spatial_tuning import SpatialTuningSettings, compute
from ehp_research.tasks.walks import random_walks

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


def test_planted_cells_pass_the_shuffle_null_and_noise_does_not():
    side, generator = 16, np.random.default_rng(0)
    position = random_walks(np.ones((1, side, side), bool), np.array([1], np.uint64), 4000, 2.0)[0]
    bump = np.exp(-np.square(np.indices((side, side)) - 6).sum(0) / 6)
    planted = np.stack([lattice(side, 5, [7, 67, 127]), lattice(side, 5, [7, 97]), bump], 2)
    activity = np.concatenate(
        [planted.reshape(-1, 3)[position], generator.random((1, 4000, 12))], 2
    )
    arrays = {
        "traces/structure": activity,
        "traces/place": activity,
        "cases/position": position,
        "cases/passable": np.ones((1, side, side)),
    }
    summary, derived = compute(SpatialTuningSettings(shuffles=39), arrays, {"model": {}})
    assert np.flatnonzero(derived["is_grid_cell"]).tolist() == [0]
    assert np.flatnonzero(derived["is_fourfold_cell"]).tolist() == [1]
    assert np.flatnonzero(derived["is_place_cell"]).tolist() == [2]
    assert derived["field_centre"][2].tolist() == [6, 6]
    assert summary["shuffled_grid_scores_above_0.3"] > 0
