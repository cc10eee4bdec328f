"""A static site in one file, with no requests to anywhere."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

import typebench
from typebench.contracts.models import Results
from typebench.contracts.storage import save, write_atomically
from typebench.present import summary, text
from typebench.present.markdown import results_markdown
from typebench.present.spreadsheet import results_csv
from typebench.present.trends import trends
from typebench.site import charts, rerun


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
    entries = rerun.entries(files)
    comparisons = [entry.comparison for entry in entries]
    runs = [run for comparison in comparisons for run in comparison.runs]
    summaries = summary.summaries(comparisons)
    return templates.get_template("index.html").render(
        version=typebench.__version__,
        text=text,
        charts=charts,
        summary=summary,
        rerun=rerun,
        entries=entries,
        summaries=summaries,
        comparisons=comparisons,
        runs=runs,
        tools=sorted({run.tool for run in runs}),
        machines={run.environment.machine_id: run.environment for run in runs},
        failures=[(entry, run) for entry in entries for run in entry.comparison.failures],
        unmeasured=sorted({name for results in files for name in text.unmeasured(results)}),
        panels=[found for found in summaries if len(found.comparisons) > 1],
        trends=trends(comparisons),
    )


def build_site(files: Sequence[Results], folder: Path) -> Path:
    """Write index.html, results.md, results.csv and each comparison's JSON.

    Returns the path of the first.

        build_site([load_results(Path("results.json"))], Path("site"))
    """
    distinct = [results for index, results in enumerate(files) if results not in files[:index]]
    pages = {
        "index.html": render(distinct),
        "results.md": results_markdown(distinct),
        "results.csv": results_csv(distinct),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for entry in rerun.entries(distinct):
        save(entry.results, folder / entry.file)
    for name, content in pages.items():
        write_atomically(folder / name, content)
    return folder / "index.html"
