"""A report's page: the finding, the task and models, a comparison, and each condition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ehp_sn.stages.report.findings import findings, side_by_side
from ehp_sn.stages.report.pictures import draw_pictures
from ehp_sn.stages.report.scores import show_number
from ehp_sn.stages.report.sections import sections_of
from ehp_sn.stages.report.tables import ScoreTable, column_groups
from ehp_sn.store.artifact import Artifact
from ehp_sn.workspace.workspace import Workspace

TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Page:
    html: str
    findings: list[str]


def render_page(
    results: Sequence[Artifact],
    commands: Sequence[str],
    titles: Mapping[str, str],
    workspace: Workspace,
) -> Page:
    """`results` are evaluations and analyses, and `commands` make them again."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    sections = sections_of(results, titles, workspace)
    shared = side_by_side(sections)
    found = findings(sections, shared)
    loader = FileSystemLoader(TEMPLATES)
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)

    def is_compared(table: ScoreTable) -> bool:
        return any(each.shows_all_of(table) for each in shared)

    helpers = {"number": show_number, "column_groups": column_groups, "is_compared": is_compared}
    html = pages.get_template("report.html", globals=helpers).render(
        findings=found,
        sections=sections,
        shared=shared,
        pictures=draw_pictures(sections, workspace),
        commands=commands,
    )
    return Page(html, found)
