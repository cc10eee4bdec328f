import io

import numpy as np
import pytest
from matplotlib.image import imread
from worlds import corpus, each, rooms, substrate

from ehp_research.analyses.route_decoding import ROUTE_DECODING
from ehp_research.analyses.spatial_tuning import SPATIAL_TUNING
from ehp_research.figures.cells import HPC_PLACE_SUMMARY, MEC_GRID_SUMMARY
from ehp_research.figures.latents import HRM_LATENT_DYNAMICS
from ehp_research.figures.overviews import ARENA_OVERVIEW, DAGFLOW_OVERVIEW, MAZEHARD_OVERVIEW
from ehp_research.figures.routes import DECODED_ROUTE, PROSPECT_OVERVIEW, ROUTEBIND_OVERVIEW
from ehp_sn import EhpError, prepare_figure, render_figure
from ehp_sn.figures import (
    FigureRequest,
    FigureSelection,
    FigureTelemetrySnapshot,
    Image,
    Labels,
    Points,
    RenderContext,
)

pytestmark = [pytest.mark.medium, pytest.mark.figures]


def panels(spec, source, request=None):
    found = spec.compose(prepare_figure(spec, source, request).data).panels
    assert all(panel.x_label for panel in found.values() if panel.frame)
    return found


def analysis(ref, summary, derived):
    arrays = {f"derived/{name}": array for name, array in derived.items()}
    return FigureTelemetrySnapshot.of(ref, {"summary": summary}, arrays, "analysis")


def test_the_arena_timeline_marks_every_step_once(tmp_path):
    source = corpus(tmp_path, "arena", rooms(tmp_path), steps=20).artifact
    marks = panels(ARENA_OVERVIEW, source)["c"].marks
    assert sorted(np.concatenate([mark.x for mark in marks])) == list(range(20))
    with pytest.raises(EhpError, match="test/30"):
        panels(ARENA_OVERVIEW, source, FigureRequest(FigureSelection(ids=(30,)), {"split": "test"}))
    with pytest.raises(EhpError, match="task:mazehard"):
        panels(MAZEHARD_OVERVIEW, source)


def test_only_the_mazes_target_panel_shows_the_route(tmp_path):
    records = corpus(tmp_path, "mazehard", {"topology": substrate(tmp_path, "maze-nd")})
    routes = [
        len(panel.marks[1].x) for panel in panels(MAZEHARD_OVERVIEW, records.artifact).values()
    ]
    assert routes == [0, records.load("train")["optimal_cost"][0] - 1]


def test_every_dagflow_edge_points_right_and_one_terminal_is_marked(tmp_path):
    records = substrate(tmp_path, "dagflow", train=1, validation=0, test=0)
    arrows, _, terminal, _ = panels(DAGFLOW_OVERVIEW, records.artifact)["a"].marks
    assert len(arrows.starts) == records.load("train")["adjacency"].sum()
    assert (arrows.starts[:, 0] < arrows.ends[:, 0]).all()
    assert len(terminal.x) == 1


def test_cell_summaries_show_the_best_units_with_colour_bars_and_never_compute_a_score():
    generator = np.random.default_rng(0)
    activity = generator.random((1, 600, 10))
    arrays = {
        "traces/structure": activity,
        "traces/place": activity,
        "cases/position": generator.integers(99, size=(1, 600)),
        "cases/passable": np.ones((1, 10, 10)),
    }
    summary, derived = SPATIAL_TUNING.compute(
        SPATIAL_TUNING.settings(shuffles=19), arrays, {"model": {}}
    )
    for spec, score, first, last in (
        (HPC_PLACE_SUMMARY, "spatial_information", "c", "j"),
        (MEC_GRID_SUMMARY, "grid_score", "e", "h"),
    ):
        shown = panels(spec, analysis(SPATIAL_TUNING.ref, summary, derived))
        assert shown[first].title.startswith(f"Unit {np.nanargmax(derived[score])}:")
        assert isinstance(shown[last].marks[0], Image)
        assert shown[last].marks[0].colour_bar
        with pytest.raises(EhpError, match=score):
            panels(
                spec,
                analysis(
                    SPATIAL_TUNING.ref, summary, {k: v for k, v in derived.items() if k != score}
                ),
            )


@pytest.mark.parametrize("side", [3, 5, 10])
def test_the_grid_figure_has_no_empty_panel_or_gap_in_any_arena(side):
    generator = np.random.default_rng(0)
    arrays = dict.fromkeys(("traces/structure", "traces/place"), generator.random((1, 600, 3)))
    arrays["cases/position"] = generator.integers(side**2, size=(1, 600))
    arrays["cases/passable"] = np.ones((1, side, side))
    found = SPATIAL_TUNING.compute(SPATIAL_TUNING.settings(shuffles=19), arrays, {"model": {}})
    projection = prepare_figure(MEC_GRID_SUMMARY, analysis(SPATIAL_TUNING.ref, *found))
    composition = MEC_GRID_SUMMARY.compose(projection.data)
    assert "." not in "".join(composition.layout)
    assert (len(composition.panels) == 1) == np.isnan(found[1]["grid_score"]).all()
    for panel in composition.panels.values():
        heights = [mark.y for mark in panel.marks if isinstance(mark, Points)]
        assert not heights or np.isfinite(np.concatenate(heights)).any()


def test_latent_dynamics_tell_the_two_states_apart_without_colour():
    names = ("z_h_norm", "z_l_norm", "z_h_change", "z_l_change", "change_ratio")
    source = analysis(
        "analysis:latent-dynamics/v1",
        {"cases": 1},
        {n: np.full(3, i + 1.0) for i, n in enumerate(names)},
    )
    slow, fast = panels(HRM_LATENT_DYNAMICS, source)["b"].marks
    assert (slow.y[0], fast.y[0]) == (3, 4)
    assert slow.style != fast.style


def labelled(panel, label):
    return next(mark for mark in panel.marks if getattr(mark, "label", "") == label)


def symbols_under(panel, label):
    """The numbers that are printed on the marks with this label."""
    numbers = next(mark for mark in panel.marks if isinstance(mark, Labels))
    text_at = dict(zip(zip(numbers.x, numbers.y, strict=True), numbers.texts, strict=True))
    marked = labelled(panel, label)
    return {int(text_at[place]) for place in zip(marked.x, marked.y, strict=True)}


def test_the_map_and_the_law_agree_on_the_start_and_the_goal(tmp_path):
    records = corpus(tmp_path, "routebind/v1", rooms(tmp_path, law=True))
    cases = records.load("train")
    answer = {name: cases[f"target_{name}"] for name in ("trajectory", "waypoint")}
    arrays = {f"cases/{name}": array for name, array in cases.items()}
    arrays |= {f"answer/{name}": array for name, array in answer.items()}
    decoded = ROUTE_DECODING.compute(
        ROUTE_DECODING.settings(), arrays, {"corpus": records.attributes}
    )
    for case in range(5):
        request = FigureRequest(FigureSelection(ids=(case,)))
        query = panels(ROUTEBIND_OVERVIEW, records.artifact, request)
        solved = panels(DECODED_ROUTE, analysis(ROUTE_DECODING.ref, *decoded), request)
        start = cases["symbols"][case][cases["start_flag"][case]].item()
        for panel in (query["a"], query["c"], solved["e"], solved["f"]):
            assert symbols_under(panel, "goal symbol") == {cases["goal_symbol"][case]}
            assert symbols_under(panel, "start") == {start}
        assert np.array_equal(query["c"].marks[0].ends, solved["f"].marks[0].ends)


def test_prospects_picture_shows_what_the_walk_saw_and_no_more(tmp_path):
    records = corpus(tmp_path, "prospect/v1", rooms(tmp_path, law=True), memory_steps=6)
    case = each(records.load("train"))[0]
    memory = panels(PROSPECT_OVERVIEW, records.artifact)["a"]
    walk = labelled(memory, "remembered walk")
    seen = case["symbols"][walk.y.astype(int), walk.x.astype(int)]
    assert seen.tolist() == case["memory_observation"].tolist()
    assert len(memory.marks[1].texts) <= 6 < case["passable"].sum()


@pytest.mark.parametrize("inches", [3.4, 7])
def test_a_small_mazes_legend_is_not_clipped(tmp_path, inches):
    mazes = substrate(tmp_path, "maze-nd", height=5, width=5, min_span=4)
    source = corpus(tmp_path, "mazehard", {"topology": mazes}, min_path_length=3).artifact
    context = RenderContext(format="png", dpi=60, width_inches=inches)
    pixels = imread(io.BytesIO(render_figure(MAZEHARD_OVERVIEW, source, None, context).content))
    assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 1 > pixels.min()
