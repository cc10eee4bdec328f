"""A static site in one file, with no requests to anywhere."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

import typebench
from typebench.contracts.models import Results
from typebench.contracts.storage import write_atomically
from typebench.present import text
from typebench.present.markdown import results_markdown
from typebench.present.spreadsheet import results_csv
from typebench.site import charts
from typebench.site.trends import calibration_s, trends


def _finalize(value: object) -> object:
    return text.printable(value) if type(value) is str else value


def render(files: Sequence[Results]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("typebench.site"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    comparisons = [comparison for results in files for comparison in text.comparisons(results)]
    comparisons.sort(key=lambda c: (c.first.project, c.first.started))
    runs = [run for comparison in comparisons for run in comparison.runs]
    return templates.get_template("index.html").render(
        version=typebench.__version__,
        text=text,
        charts=charts,
        calibration_s=calibration_s,
        comparisons=comparisons,
        runs=runs,
        tools=sorted({run.tool for run in runs}),
        machines={run.environment.machine_id: run.environment for run in runs},
        failures=[(c, run) for c in comparisons for run in c.failures],
        unmeasured=sorted({name for results in files for name in text.unmeasured(results)}),
        panels=charts.panels(comparisons),
        trends=trends(comparisons),
    )


def build_site(files: Sequence[Results], folder: Path) -> Path:
    """Write index.html, results.md and results.csv, and return the path of the first."""
    distinct = [results for index, results in enumerate(files) if results not in files[:index]]
    pages = {
        "index.html": render(distinct),
        "results.md": results_markdown(distinct),
        "results.csv": results_csv(distinct),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in pages.items():
        write_atomically(folder / name, content)
    return folder / "index.html"
