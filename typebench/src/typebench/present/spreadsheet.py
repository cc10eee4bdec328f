"""CSV, one row for each RunResult, failures included."""

import csv
import io
import itertools
from collections.abc import Callable, Sequence

from typebench.contracts.models import Estimate, Results, RunResult
from typebench.present import loop, text
from typebench.present.trends import trends

Cell = str | float | None

_COLUMNS: dict[str, Callable[[RunResult], Cell]] = {
    "started": lambda run: run.started.isoformat().replace("+00:00", "Z"),
    "project": lambda run: run.project,
    "scenario": lambda run: run.scenario,
    "thread_mode": lambda run: run.thread_mode,
    "cores": lambda run: run.cores,
    "machine_id": lambda run: run.environment.machine_id,
    "thread_cap": lambda run: run.thread_cap,
    "tool": lambda run: run.tool,
    "tool_version": lambda run: run.tool_version,
    "label": lambda run: run.label,
    "offered": lambda run: run.offered,
    "complete": lambda run: run.complete,
    "result_class": lambda run: run.result_class,
    "failure_phase": lambda run: run.failure_phase,
    "rank": lambda run: run.rank,
    "wall_s": lambda run: run.timing.wall_s.value if run.timing else None,
    "wall_low_s": lambda run: _low(run.timing.wall_s if run.timing else None),
    "wall_high_s": lambda run: _high(run.timing.wall_s if run.timing else None),
    "ratio": lambda run: run.ratio.value if run.ratio else None,
    "ratio_low": lambda run: _low(run.ratio),
    "ratio_high": lambda run: _high(run.ratio),
    "ratio_to": lambda run: run.ratio_to,
    "cpu_s": lambda run: run.timing.cpu_s if run.timing else None,
    "peak_bytes": lambda run: run.memory.peak_bytes if run.memory else None,
    "memory_method": lambda run: run.memory.method if run.memory else None,
    "lines": lambda run: run.project_info.lines if run.project_info else None,
    "lines_per_s": lambda run: run.timing.lines_per_s if run.timing else None,
    "files": lambda run: run.files,
    "diagnostics": lambda run: run.diagnostics,
    "error_detail": lambda run: run.error_detail,
    "route": loop.route,
    "importer_s": lambda run: _value(loop.importer_s(run)),
    "definition_s": lambda run: _value(loop.definition_s(run)),
}
_TREND_COLUMNS = ("trend", "trend_order", "trend_part", "trend_cut", "anchor", "ratio_to_anchor")


def _value(estimate: Estimate | None) -> float | None:
    return estimate.value if estimate else None


def _low(estimate: Estimate | None) -> float | None:
    return estimate.interval[0] if estimate and estimate.interval else None


def _high(estimate: Estimate | None) -> float | None:
    return estimate.interval[1] if estimate and estimate.interval else None


def _harmless(value: Cell) -> Cell:
    if not isinstance(value, str):
        return value
    # A spreadsheet would run these as formulas.
    quote = "'" if value.lstrip().startswith(("=", "+", "-", "@")) else ""
    return quote + text.printable(value)


def _trend_cells(comparisons: Sequence[text.Comparison]) -> dict[int, list[Cell]]:
    """By the id of each run in a trend. Its seconds are comparable only within one part."""
    cells: dict[int, list[Cell]] = {}
    for trend in trends(comparisons):
        order = itertools.count(1)
        for part, stretch in enumerate(trend.stretches, 1):
            for run, ratio in zip(stretch.runs, stretch.ratios, strict=True):
                place = [trend.title, next(order), part, stretch.change]
                cells[id(run)] = [*place, trend.anchor, _value(ratio)]
    return cells


def results_csv(files: Sequence[Results]) -> str:
    comparisons = [comparison for results in files for comparison in text.comparisons(results)]
    in_trends = _trend_cells(comparisons)
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow([*_COLUMNS, *_TREND_COLUMNS])
    for comparison in comparisons:
        for run in comparison.runs:
            cells = [read(run) for read in _COLUMNS.values()]
            cells += in_trends.get(id(run), [None] * len(_TREND_COLUMNS))
            writer.writerow(map(_harmless, cells))
    return output.getvalue()
