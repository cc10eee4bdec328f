"""Version 2 of Routebind and Prospect, and that version 1 of each task is as it was released."""

import hashlib

import numpy as np
import pytest
import torch
from worlds import corpus, images, rooms, substrate

from ehp_research.adapters.routes import UNKNOWN, summed_moves
from ehp_research.tasks.near_copies import far_from
from ehp_research.tasks.prospect import MEMORY
from ehp_research.tasks.route_scoring import baselines, score
from ehp_sn import EhpError

pytestmark = [pytest.mark.medium, pytest.mark.conformance]
VALID = "valid_semantic_spatial_route_rate"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    root = tmp_path_factory.mktemp("hard")
    size = {"height": 8, "width": 8}
    parents = {
        "topology": substrate(root, "dungeongen", **size, room_count=6, min_states=40),
        "field": substrate(root, "obsfield", **size, symbols=12),
        "law": substrate(root, "dagflow", node_count=12, train=1, validation=0, test=0),
    }
    return lambda task, **settings: corpus(root, task, parents, train=800, test=60, **settings)


@pytest.mark.regression
@pytest.mark.parametrize(
    ("task", "digest"),
    # From release 0.2.0.
    [
        ("mazehard/v1", "abeb878bb61fd7f1"),
        ("routebind/v1", "e5ed5b9a518b162c"),
        ("prospect/v1", "a85288ed304da55c"),
    ],
)
def test_released_tasks_pose_the_cases_that_they_did(tmp_path, task, digest):
    mazes = {"topology": substrate(tmp_path, "maze-nd", record_count=200, min_span=16)}
    records = corpus(tmp_path, task, mazes if "maze" in task else rooms(tmp_path, law=True))
    whole = hashlib.sha256()
    for split in ("train", "validation", "test"):
        for _, array in sorted(records.load(split).items()):
            whole.update(array.tobytes())
    assert whole.hexdigest()[:16] == digest


def test_wandering_fails_the_default_routebind_and_not_version_1(build):
    hard, easy = build("routebind"), build("routebind/v1")
    assert hard.load("train")["optimal_cost"].min() >= 8
    luck = [baselines(r.load("train"), r.attributes)["random_detours"][VALID] for r in (hard, easy)]
    assert luck[0] < 0.2 < 0.4 < luck[1]


def test_a_law_too_shallow_for_the_queries_is_named_as_the_cause(build):
    with pytest.raises(EhpError, match="steps apart"):
        build("routebind", min_acceptances=11)


def nearest(layouts, others):
    turned = np.array([image for other in others for image in images(other)])
    return (layouts[:, None] != turned).sum((2, 3)).min(1)


def test_distances_between_layouts_equal_brute_force():
    layouts, others = np.random.default_rng(0).random((2, 50, 9, 9)) < 0.5
    kept = far_from(layouts, others, 28)
    assert np.array_equal(kept, nearest(layouts, others) >= 28)
    assert 0 < kept.sum() < 50


def test_no_test_layout_is_a_near_copy_of_a_training_layout(build):
    def least(cells):
        records = build("routebind", min_layout_distance=cells)
        return nearest(*(records.load(split)["passable"] for split in ("test", "train"))).min()

    assert least(0) < 7 <= least(7)


def test_prospects_walk_is_partial_and_its_targets_keep_to_what_it_saw(build):
    records = build("prospect")
    cases = records.load("train")
    walk = {name: torch.tensor(cases[name].astype(int)) for name in MEMORY}
    seen = summed_moves(walk | {"memory_mask": walk["memory_mask"].bool()}, (8, 8)) != UNKNOWN
    assert 0.4 < cases["memory_coverage"].mean() < 0.7
    assert not cases["target_trajectory"][~seen.numpy()].any()
    perfect = {name: cases[f"target_{name}"] for name in ("trajectory", "waypoint")}
    assert score(cases, perfect, records.attributes)["optimal_route_rate"] == 1
    walks = {}
    for environment, actions in zip(cases["memory_entry_id"], cases["memory_action"], strict=True):
        assert walks.setdefault(environment, actions.tobytes()) == actions.tobytes()
    assert len(walks) < 800, "some queries must share an environment"
