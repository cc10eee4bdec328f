"""A report's figures, each drawn for a page and for a phone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ehp_sn.core.progress import track
from ehp_sn.core.references import parse_reference
from ehp_sn.figures import FigureSource, FigureSpec, RenderContext, ReportSink, Sources
from ehp_sn.figures.learning import learning_curves, validation_curves
from ehp_sn.figures.pipeline import prepare_figure, render_figure_projection
from ehp_sn.stages.figures import figures_for
from ehp_sn.stages.report.sections import Section
from ehp_sn.store.artifact import Artifact
from ehp_sn.workspace.workspace import Workspace

PHONE = RenderContext(width_inches=3.3)
# More curves than this cannot be told apart.
MAX_COMPARED_CURVES = 12


@dataclass(frozen=True)
class Picture:
    """`wide` and `narrow` are data URIs, and `source` is the fingerprint of what it shows."""

    ref: str
    caption: str
    caveat: str
    source: str
    wide: str
    narrow: str


@dataclass
class Pictures:
    """Those of the finding, of the task, of all conditions together, and of each by its title."""

    finding: list[Picture] = field(default_factory=list)
    task: list[Picture] = field(default_factory=list)
    together: list[Picture] = field(default_factory=list)
    by_section: dict[str, list[Picture]] = field(default_factory=dict)


def _picture(spec: FigureSpec, sources: Sources | FigureSource, section: Section) -> Picture:
    projection = prepare_figure(spec, sources)
    sink = ReportSink()
    for context in (RenderContext(), PHONE):
        sink.deliver(render_figure_projection(projection, context))
    (figure, wide), (_, narrow) = sink.entries
    caveat = section.wording.caveats.get(parse_reference(spec.ref).name, "")
    source = next(iter(projection.sources.values()))
    return Picture(spec.ref, figure.caption, caveat, source, wide, narrow)


def _task_sources(section: Section, workspace: Workspace) -> list[Artifact]:
    """A corpus's parents number things their own way, so they are drawn only if it is not."""
    corpus = section.data[:1]
    return corpus if corpus and figures_for(corpus[0], workspace) else section.data


def _result_sources(section: Section) -> list[Artifact]:
    first_seed = section.runs[0].fingerprint
    scored = [each for each in section.evaluations if each.manifest.inputs["run"] == first_seed]
    return [*scored, *(analysis.artifacts[0] for analysis in section.analyses)]


def _shows_the_finding(picture: Picture, section: Section) -> bool:
    return any(
        analysis.glossary
        and analysis.glossary.finding_figure == parse_reference(picture.ref).name
        and analysis.artifacts[0].fingerprint == picture.source
        and analysis.finding_counts
        and all(counts[0] for counts in analysis.finding_counts.values())
        for analysis in section.analyses
    )


def draw_pictures(sections: Sequence[Section], workspace: Workspace) -> Pictures:
    pictures = Pictures(by_section={section.title: [] for section in sections})
    wanted: list[tuple[list[Picture], FigureSpec, Sources | FigureSource, Section]] = []
    seen: set[str] = set()
    for section in sections:
        own = pictures.by_section[section.title]
        if not section.is_control:
            runs = {run.fingerprint: run for run in section.runs}
            wanted.append(
                (own, learning_curves(*runs, metric=section.primary_title), runs, section)
            )
        data = [each for each in _task_sources(section, workspace) if each.fingerprint not in seen]
        seen.update(each.fingerprint for each in data)
        for place, sources in ((pictures.task, data), (own, _result_sources(section))):
            wanted += [(place, f, a, section) for a in sources for f in figures_for(a, workspace)]
    alike = len({section.primary_metric for section in sections}) == 1
    if alike and 1 < len(sections) <= MAX_COMPARED_CURVES:
        roles = {section.title: [run.fingerprint for run in section.runs] for section in sections}
        runs = {run.fingerprint: run for section in sections for run in section.runs}
        curves = validation_curves(roles, sections[0].primary_title)
        wanted.append((pictures.together, curves, runs, sections[0]))
    with track("Drawing figures", len(wanted)) as advance:
        for place, spec, sources, section in wanted:
            place.append(_picture(spec, sources, section))
            advance(1, "")
    main, *rivals = [section for section in sections if not section.is_control] or sections
    if not rivals and not main.is_smoke:
        own = pictures.by_section[main.title]
        pictures.finding = [picture for picture in own if _shows_the_finding(picture, main)]
        own[:] = [picture for picture in own if picture not in pictures.finding]
    return pictures
