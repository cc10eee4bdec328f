"""CSV, one row for each RunResult, failures included."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from typebench.contracts.models import Results
from typebench.present import text

# Each column, and where its value is in a stored RunResult.
_COLUMNS = {
    **{name: name for name in ("started", "project", "scenario", "thread_mode", "cores")},
    "machine_id": "environment.machine_id",
    **{name: name for name in ("thread_cap", "tool", "tool_version", "label", "offered")},
    **{name: name for name in ("complete", "result_class", "failure_phase", "rank")},
    "wall_s": "timing.wall_s.value",
    "wall_low_s": "timing.wall_s.interval.0",
    "wall_high_s": "timing.wall_s.interval.1",
    "ratio": "ratio.value",
    "ratio_low": "ratio.interval.0",
    "ratio_high": "ratio.interval.1",
    "ratio_to": "ratio_to",
    "cpu_s": "timing.cpu_s",
    "peak_bytes": "memory.peak_bytes",
    "memory_method": "memory.method",
    "lines": "project_info.lines",
    "lines_per_s": "timing.lines_per_s",
    **{name: name for name in ("files", "diagnostics", "error_detail")},
}


def _cell(value: Any, path: str) -> object:
    for key in path.split("."):
        if value is not None:
            value = value[int(key) if key.isdigit() else key]
    if not isinstance(value, str):
        return value
    # A spreadsheet would run these as formulas.
    quote = "'" if value.lstrip().startswith(("=", "+", "-", "@")) else ""
    return quote + text.printable(value)


def results_csv(files: Sequence[Results]) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(_COLUMNS)
    for results in files:
        for comparison in text.comparisons(results):
            for run in comparison.runs:
                stored = run.model_dump(mode="json")
                writer.writerow(_cell(stored, path) for path in _COLUMNS.values())
    return output.getvalue()
