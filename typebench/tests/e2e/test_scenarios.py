"""Every scenario against the real checkers."""

import pytest

from typebench.adapters import ADAPTERS
from typebench.contracts.runconfig import Plan, ProjectSpec
from typebench.contracts.taxonomy import Scenario, ThreadMode
from typebench.corpus.projects import prepare
from typebench.engine.collector import run_single
from typebench.present import text
from typebench.suite.runner import compare


def measure(folder, tools, scenario, memory_runs=0):
    projects = [{"name": "small", "path": str(folder)}]
    counts = {"runs": 1, "warmup": 0, "memory_runs": memory_runs, "timeout": 120}
    plan = Plan(
        projects=projects, tools=tools, scenarios=[scenario], **counts, thread_modes=["pinned"]
    )
    return {run.tool: run for run in compare(plan).runs}


@pytest.mark.parametrize("tool", sorted(set(ADAPTERS) - {"mypy"}))
def test_language_server_reports_an_edit(tool, small):
    run = measure(small, [tool], "lsp-edit")[tool]
    assert run.result_class == "diagnostics", run.error_detail
    assert (run.proof.reported, run.proof.problems) == (12, [])
    assert run.delivery in ("push", "pull")
    assert run.timing.lines_per_s is None


def test_first_diagnostics_arrive_pushed_or_pulled_and_mypy_offers_none(small):
    runs = measure(small, ["mypy", "pyrefly", "ty"], "lsp-start", memory_runs=1)
    assert (runs["pyrefly"].delivery, runs["ty"].delivery) == ("push", "pull")
    assert runs["ty"].memory.peak_bytes > 2**22
    assert text.standing(runs["mypy"]) == "not offered"
    assert (runs["mypy"].result_class, runs["mypy"].rank, runs["mypy"].samples) == (None, None, [])


@pytest.mark.parametrize("scenario", ["warm", "edit"])
def test_cached_scenarios_report_the_plant_and_only_mypy_offers_them(scenario, small):
    runs = measure(small, [], scenario)
    assert [tool for tool, run in runs.items() if run.offered] == ["mypy"]
    assert (runs["mypy"].diagnostics, runs["mypy"].rank) == (1, 1)


def test_a_cache_that_ignores_the_edit_is_caught(checker, small):
    class Stale(ADAPTERS["mypy"]):
        def command(self, config):
            saved = config.cache_dir / "answer"
            replay = f'test -f {saved} || "$@" > {saved}; cat {saved}; exit 1'
            return ["/bin/sh", "-c", replay, "sh", *super().command(config)]

    result = run_single(
        Stale(checker("mypy").installation),
        "small",
        ThreadMode.PINNED,
        warmup=0,
        runs=1,
        timeout=120,
        prepared=prepare(ProjectSpec(name="small", path=str(small))),
        scenario=Scenario.EDIT,
    )
    assert (result.result_class, result.failure_phase) == ("failed{env}", "timing")
    assert "missed the error planted in shop/prices.py" in result.error_detail
