"""The daily loop against the real checkers, and against ones that answer wrongly."""

from dataclasses import replace

import pytest

from typebench.adapters import ADAPTERS
from typebench.contracts.storage import load_results
from typebench.engine.trials import loop, routes


@pytest.fixture
def measure(cli, small, tmp_path, monkeypatch):
    # Left to the clock, the choice of route would follow the machine's load.
    def run(tool, memory_runs=0, fastest=("language server", "daemon")):
        monkeypatch.setattr(loop.LoopTrial, "_try_route", lambda _, s: s.route not in fastest)
        counts = ("--runs", 1, "--warmup", 0, "--memory-runs", memory_runs, "--timeout", 300)
        output = tmp_path / "loop.json"
        ran = cli("compare", small, "--scenario=loop", "--tool", tool, *counts, "--output", output)
        return ran.stdout, load_results(output).runs[0]

    return run


# basedpyright shares pyright's adapter and server.
@pytest.mark.parametrize("tool", sorted(set(ADAPTERS) - {"basedpyright"}))
def test_every_step_is_answered_and_the_route_is_named(measure, tool):
    shown, run = measure(tool)
    assert run.result_class == "diagnostics", run.error_detail
    (sample,) = run.samples
    assert min(sample.wall_s, sample.importer_s, sample.definition_s) > 0
    (row,) = (line for line in shown.splitlines() if line.startswith(run.label))
    assert ("dmypy" if tool == "mypy" else "language server") in row


def test_memory_is_read_after_100_checked_edits(measure, monkeypatch):
    sources = set()
    edit = routes.ServerSession.edit

    def counting(session, path, source, expected):
        sources.add(source)
        return edit(session, path, source, expected)

    monkeypatch.setattr(routes.ServerSession, "edit", counting)
    _, run = measure("ty", memory_runs=1)
    # The timed round makes two.
    assert (len(sources), run.memory.peak_bytes > 2**22) == (102, True)


def test_the_command_line_has_no_definition_and_keeps_no_memory(measure):
    _, run = measure("ty", memory_runs=1, fastest=("command line",))
    (sample,) = run.samples
    assert (run.route, run.memory, sample.definition_s) == ("command line", None, None)
    assert sample.importer_s > 0


def test_the_fastest_route_is_the_one_timed(cli, small, tmp_path, monkeypatch):
    monkeypatch.setattr(routes.CommandSession, "edit", lambda *_: 1e-9)
    counts = ("--runs", 1, "--warmup", 0, "--memory-runs", 0, "--output", tmp_path / "out.json")
    assert "command line" in cli("compare", small, "--scenario=loop", "--tool=ty", *counts).stdout


def test_a_definition_in_the_wrong_place_is_a_failure(measure, monkeypatch):
    definition = routes.ServerSession.definition

    def one_line_off(session, use):
        seconds, places = definition(session, use)
        return seconds, [replace(place, line=place.line + 1) for place in places]

    monkeypatch.setattr(routes.ServerSession, "definition", one_line_off)
    _, run = measure("ty")
    assert (run.result_class, run.rank) == ("failed{env}", None)
    assert "Go-to-definition led to shop/prices.py" in run.error_detail


def test_a_route_that_misses_the_edit_is_a_failure(measure, monkeypatch):
    def without_saving(session, path, source, expected):
        return session._check(session.command(), expected)

    monkeypatch.setattr(routes.CommandSession, "edit", without_saving)
    _, run = measure("ty", fastest=("command line",))
    assert "missed the error planted in shop/prices.py" in run.error_detail
