import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toys import TOY_FIGURE, toy_source

from ehp_sn import prepare_figure, render_figure, render_figure_projection
from ehp_sn.figures import (
    EphemeralSink,
    ExportSink,
    FigureComposition,
    FigureInputContract,
    FigureRequest,
    FigureSchedule,
    FigureSelection,
    FigureTelemetrySnapshot,
    Image,
    Line,
    Panel,
    RenderContext,
    ReportSink,
    TelemetrySink,
)
from ehp_sn.figures.drawing import for_one_column
from ehp_sn.figures.telemetry import Telemetry

pytestmark = [pytest.mark.small, pytest.mark.figures]
SPEC = replace(TOY_FIGURE, parameters={"scale": 1})


@pytest.fixture
def backend(monkeypatch):
    """Stands in for Matplotlib, and records what a backend is given."""
    calls = []
    monkeypatch.setattr("ehp_sn.figures.drawing.draw", lambda *given: calls.append(given) or b"toy")
    return calls


@given(st.lists(st.sampled_from([0.0, 1.0, 2.0, np.nan]), max_size=6), st.randoms())
def test_top_k_is_a_total_order_with_ties_to_the_lower_id(scores, random):
    ids = list(range(len(scores)))
    expected = sorted((i for i in ids if np.isfinite(scores[i])), key=lambda i: (-scores[i], i))
    random.shuffle(ids)
    chosen = FigureSelection(3, "highest", "exclude").resolve(
        np.array(ids, int), np.array(scores)[ids]
    )
    assert list(chosen.ids) == expected[:3]


@pytest.mark.parametrize(
    "make",
    [
        lambda: FigureSelection(0),
        lambda: FigureSelection(order="random"),
        lambda: FigureSelection(non_finite=None),
        lambda: FigureSelection(ids=(1, 1)),
        lambda: FigureSelection().resolve(np.array([1, 1]), np.zeros(2)),
        lambda: FigureSelection().resolve(np.array([1]), np.array([np.nan])),
        lambda: FigureComposition(["ab"], {}, ""),
        lambda: FigureTelemetrySnapshot.of("toy", {}, {"a": torch.ones(1, requires_grad=True)}),
        lambda: FigureTelemetrySnapshot.of("toy", {"model": torch.nn.Linear(1, 1)}, {}),
    ],
)
def test_an_underspecified_or_live_value_is_rejected(refused, make):
    with refused("contract_violation"):
        make()


def test_a_random_selection_has_its_own_generator():
    before = np.random.get_state()[1].copy()
    chosen = [
        FigureSelection(3, "random", seed=s).resolve(np.arange(50), np.zeros(50)) for s in (0, 0, 1)
    ]
    assert chosen[0] == chosen[1] != chosen[2]
    assert np.array_equal(before, np.random.get_state()[1])


@pytest.mark.parametrize(
    "sources",
    [
        {},
        {"wrong": toy_source()},
        {"source": {"a": 1}},
        "a/path",
        np.ones(3),
        toy_source(definition="analysis:other/v1"),
        toy_source(name="derived/other"),
    ],
)
def test_sources_must_meet_the_input_contract(refused, sources):
    with refused("incompatible_input"):
        prepare_figure(SPEC, sources)


def test_several_sources_must_be_named(refused):
    role = SPEC.contract.roles["source"]
    with refused("incompatible_input", "Name them"):
        prepare_figure(
            replace(SPEC, contract=FigureInputContract({"a": role, "b": role})), toy_source()
        )


def test_a_projection_is_read_only_and_records_its_provenance():
    projection = prepare_figure(SPEC, toy_source())
    assert projection.selection.ids == (0, 2)
    assert projection.sources == {"source": toy_source().fingerprint}
    with pytest.raises(ValueError, match="read-only"):
        projection.data["values"][0] = 0
    with pytest.raises(TypeError):
        projection.data["values"] = 0


@pytest.mark.parametrize(
    ("change", "same_projection", "same_rendering"),
    [
        ({}, True, True),
        ({"request": FigureRequest(FigureSelection(ids=(0, 2)))}, True, True),
        ({"request": FigureRequest(parameters={"scale": 1})}, True, True),
        ({"sources": toy_source((3.0, 0.0, 2.0))}, False, False),
        ({"request": FigureRequest(FigureSelection(2, "lowest"))}, False, False),
        ({"request": FigureRequest(parameters={"scale": 2})}, False, False),
        ({"spec": replace(SPEC, preparation_version=2)}, False, False),
        ({"spec": replace(SPEC, visual_version=2)}, True, False),
        ({"context": RenderContext(dpi=50)}, True, False),
        ({"context": RenderContext(format="pdf")}, True, False),
        ({"context": RenderContext(width_inches=3.4)}, True, False),
        ({"context": RenderContext(font_points=6)}, True, False),
    ],
)
def test_both_identities_respond_only_to_what_they_cover(
    backend, change, same_projection, same_rendering
):
    base = {"spec": SPEC, "sources": toy_source()}
    one, other = render_figure(**base), render_figure(**base | change)
    assert (one.projection_identity == other.projection_identity) == same_projection
    assert (one.identity == other.identity) == same_rendering


def test_the_backend_version_is_in_the_rendering_identity_only(backend, monkeypatch):
    one = render_figure(SPEC, toy_source())
    monkeypatch.setattr("ehp_sn.figures.pipeline.version", lambda _: "0")
    other = render_figure(SPEC, toy_source())
    assert (one.projection_identity, False) == (
        other.projection_identity,
        one.identity == other.identity,
    )


def test_rendering_neither_selects_nor_prepares_again(backend):
    projection = prepare_figure(SPEC, toy_source())
    inert = replace(projection, spec=replace(SPEC, prepare=pytest.fail, candidates=pytest.fail))
    assert render_figure_projection(inert) == render_figure(SPEC, toy_source())
    assert [type(given) for given in backend[0]] == [FigureComposition, RenderContext]
    with pytest.raises(ValueError, match="selection"):
        RenderContext(selection=1)


@pytest.mark.parametrize(
    ("kind", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
def test_each_format_renders_to_repeatable_bytes(kind, start):
    one, other = (
        render_figure(SPEC, toy_source(), None, RenderContext(format=kind, dpi=40)) for _ in "ab"
    )
    assert one.content == other.content
    assert one.content.startswith(start)
    assert (one._repr_svg_() is not None, one._repr_png_() is not None) == (
        kind == "svg",
        kind == "png",
    )


def test_sinks_deliver_the_same_figure_and_write_only_where_told(backend, tmp_path):
    figure, memory, report = render_figure(SPEC, toy_source()), EphemeralSink(), ReportSink()
    for sink in (memory, report, ExportSink(tmp_path / "a.svg"), TelemetrySink(tmp_path / "t")):
        sink.deliver(figure)
        sink.deliver(figure)
    assert memory.figures[0] == report.entries[0][0] == render_figure(SPEC, toy_source())
    written = {path.name: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert written == {"a.svg": b"toy", "toy.svg": b"toy"}


@pytest.mark.telemetry
def test_a_snapshot_is_a_read_only_copy():
    live = np.zeros(2)
    snapshot = FigureTelemetrySnapshot.of("toy", {}, {"a": live})
    live += 1
    assert not snapshot.array("a").any()
    assert not snapshot.array("a").flags.writeable


@pytest.mark.telemetry
@pytest.mark.parametrize(("limits", "kept"), [({"max_snapshots": 2}, 2), ({"max_bytes": 30}, 1)])
def test_a_slow_sink_drops_old_snapshots_and_never_blocks(backend, limits, kept):
    busy, release, seen = threading.Event(), threading.Event(), []

    class Slow:
        def deliver(self, figure):
            busy.set()
            release.wait()
            seen.append(figure.projection_identity)

    sources = [toy_source((float(step), 1.0, 2.0)) for step in range(6)]
    with Telemetry(SPEC, FigureSchedule(1, **limits), Slow()) as telemetry:
        for source in sources:
            telemetry.offer(source)
            busy.wait()
        release.set()
    assert seen == [prepare_figure(SPEC, s).identity for s in (sources[0], *sources[-kept:])]
    assert telemetry.dropped == 5 - kept


@pytest.mark.telemetry
def test_a_failing_figure_is_reported_and_later_ones_are_drawn(backend):
    with Telemetry(SPEC, FigureSchedule(1), sink := EphemeralSink()) as telemetry:
        telemetry.offer(toy_source(name="derived/other"))
        telemetry.offer(toy_source())
    assert (len(telemetry.failures), len(sink.figures)) == (1, 1)


def test_one_column_restacks_panels_and_keeps_them_all():
    raster, chart = (Panel("", "x", "y", [mark]) for mark in (Image([[0]]), Line([0], [0])))
    wide = FigureComposition(["abcd"], {"a": chart, "b": raster, "c": raster, "d": raster}, "")
    assert for_one_column(wide).layout == ["aa", "bc", "dd"]


def test_a_mark_may_be_a_function_that_draws_on_the_axes():
    seen = []

    def paint(axes):
        axes.errorbar([1, 10, 1000], [1, 2, 3], 0.5)
        axes.set_xscale("log")
        seen.append(axes)

    def compose(data):
        return FigureComposition(["a"], {"a": Panel("Title", "x", "y", [paint])}, "")

    render_figure(replace(SPEC, compose=compose), toy_source())
    (axes,) = seen
    assert (axes.get_title(), len(axes.containers)) == ("Title", 1)
    assert 100 in axes.get_xticks()
