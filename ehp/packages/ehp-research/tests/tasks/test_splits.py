import itertools

import numpy as np
import pytest
from worlds import corpus, each, images, rooms, substrate

from ehp_research.tasks.environments import orbit_keys
from ehp_sn import EhpError

pytestmark = [pytest.mark.medium, pytest.mark.conformance]


def orbit(grid):
    return min((image.shape, image.tobytes()) for image in images(grid))


def test_orbit_keys_agree_exactly_on_rotations_and_mirrors():
    grids = np.array(list(itertools.product([False, True], repeat=9))).reshape(-1, 3, 3)
    pairs = set(zip(orbit_keys(grids).tolist(), map(orbit, grids), strict=True))
    # OEIS A054247: 3 × 3 binary grids have 102 classes under the square's symmetries.
    assert len(pairs) == len({key for key, _ in pairs}) == 102
    oblong = np.arange(6).reshape(2, 3)
    assert len({orbit_keys(image[None]).item() for image in images(oblong)}) == 1


@pytest.mark.parametrize("task", ["arena", "open arena", "mazehard", "routebind/v1", "prospect/v1"])
def test_no_environment_or_image_of_one_is_in_two_splits_of_any_corpus(tmp_path, task):
    size, settings, key = {"height": 3, "width": 3}, {}, lambda case: case["passable"]
    if task == "mazehard":
        parents = {"topology": substrate(tmp_path, "maze-nd", **size)}
        settings, key = {"min_path_length": 1}, lambda case: case["maze"] > 1
    elif task == "open arena":
        parents = {
            "topology": substrate(tmp_path, "dungeongen", **size, layout="open", record_count=1),
            "field": substrate(tmp_path, "obsfield", **size, symbols=2),
        }
        key = lambda case: case["symbols"]  # noqa: E731
    else:
        parents = rooms(tmp_path, law=task != "arena")
    splits, grids = {}, set()
    for seed in (0, 1):
        made = corpus(
            tmp_path, task.split()[-1], parents, seed=seed, train=200, test=50, **settings
        )
        for split in made.splits:
            for case in each(made.load(split)):
                assert splits.setdefault(orbit(key(case)), split) == split
                grids.add(key(case).tobytes())
    assert len(grids) > len(splits), "the sample must contain images of one another"


def test_parents_must_share_a_domain_and_fill_every_split(tmp_path):
    field = substrate(tmp_path, "obsfield", height=4, width=6)
    with pytest.raises(EhpError, match="one height and width"):
        corpus(
            tmp_path,
            "arena",
            {"topology": substrate(tmp_path, "dungeongen", height=6, width=4), "field": field},
        )
    with pytest.raises(EhpError, match="needs raster-topology"):
        corpus(tmp_path, "arena", {"topology": field, "field": field})
    with pytest.raises(EhpError, match="No environment belongs"):
        corpus(
            tmp_path,
            "mazehard",
            {"topology": substrate(tmp_path, "maze-nd", record_count=1)},
            min_path_length=1,
        )
