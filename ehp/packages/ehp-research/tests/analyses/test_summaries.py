import numpy as np
import pytest

from ehp_research.analyses.latent_dynamics import LATENT_DYNAMICS
from ehp_research.analyses.memory_diagnostics import MEMORY_DIAGNOSTICS

pytestmark = [pytest.mark.small, pytest.mark.conformance]


def test_each_pathway_is_scored_by_kind_of_step_and_over_time():
    arrays = {
        "cases/observation": np.array([[1, 2, 1, 2]]),
        "cases/is_revisit": np.array([[0, 0, 1, 1]], bool),
        "cases/is_zero_shot": np.array([[0, 0, 1, 0]], bool),
        "cases/position": np.array([[0, 1, 0, 1]]),
        "answer/observation": np.array([[0, 0, 0, 2]]),
        "variants/posterior/observation": np.array([[1, 2, 1, 2]]),
    }
    summary, derived = MEMORY_DIAGNOSTICS.compute(
        MEMORY_DIAGNOSTICS.settings(time_bins=2), arrays, {"corpus": {"symbols": 4}}
    )
    assert summary["accuracy"]["path_integrated"] == {
        "zero_shot": 0,
        "novel_edge": None,
        "revisit": 0.5,
        "first_visit": 0,
    }
    assert derived["over_time/posterior"].tolist() == [1, 1]
    assert derived["over_time/node_agent"].tolist() == [0.25, 1]


def test_the_change_ratio_is_undefined_once_the_fast_state_stops():
    arrays = {name: np.array([[1.0, 1], [3, 1]]) for name in LATENT_DYNAMICS.needs}
    arrays["traces/z_l_change"] = np.array([[4.0, 0], [4, 0]])
    np.testing.assert_equal(
        LATENT_DYNAMICS.compute(None, arrays, {})[1]["change_ratio"], [0.5, np.nan]
    )
