"""The daily loop's table."""

from typebench.contracts.models import Estimate, RunResult
from typebench.contracts.taxonomy import Route
from typebench.stats.intervals import geometric_mean

COLUMNS = ("Checker", "Rank", "Route", "Edit", "Importer", "Definition", "After 100 edits")
LEGEND = (
    "Edit is the time from saving a file to its diagnostic, and gives the rank. Importer is the "
    "time to the diagnostic in a file that imports it. Definition is go-to-definition from there. "
    "The last column is memory. Every answer was checked."
)


def route(run: RunResult) -> str:
    """A daemon goes by the name of its program."""
    if run.route is Route.DAEMON and run.command:
        return run.command[0].rpartition("/")[2]
    return run.route or ""


def _mean(values: list[float | None]) -> Estimate | None:
    measured = [value for value in values if value]
    return geometric_mean(measured) if measured else None


def importer_s(run: RunResult) -> Estimate | None:
    return _mean([sample.importer_s for sample in run.samples]) if run.timing else None


def definition_s(run: RunResult) -> Estimate | None:
    return _mean([sample.definition_s for sample in run.samples]) if run.timing else None
