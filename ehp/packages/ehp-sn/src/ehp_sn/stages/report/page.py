"""A report's page: a section for each condition, and a table wherever several share their cases."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ehp_sn.core.digests import digest
from ehp_sn.core.progress import track
from ehp_sn.core.references import parse_reference
from ehp_sn.core.settings import Tree, flatten
from ehp_sn.errors import EhpError
from ehp_sn.figures import RenderedFigure, ReportSink
from ehp_sn.figures.learning import learning_curves
from ehp_sn.figures.pipeline import render_figure
from ehp_sn.stages.evaluation import label
from ehp_sn.stages.figures import figures_for
from ehp_sn.stages.report.scores import (
    Interval,
    baseline_rows,
    interval,
    score_rows,
    show_number,
    warnings_of,
)
from ehp_sn.store.artifact import Artifact
from ehp_sn.workspace.experiment import Experiment, find_experiments, resolve_experiment
from ehp_sn.workspace.workspace import Workspace

TEMPLATE = Path(__file__).with_name("templates") / "report.html"


@dataclass(frozen=True)
class ScoreTable:
    """The first `models` rows are models. `scored_on` is equal for tables of the same cases."""

    regime: str
    cases: int
    diagnostic: bool
    seeds: list[int]
    scored_on: str
    rows: dict[str, dict[str, Interval]]
    models: int = 1


@dataclass(frozen=True)
class Section:
    """One condition: its tables over all seeds, and the figures and analyses of its first."""

    name: str
    title: str
    experiment: Experiment | None
    runs: list[Artifact]
    tables: list[ScoreTable]
    warnings: list[str]
    figures: list[tuple[RenderedFigure, str]]
    analyses: list[tuple[Artifact, Tree]]
    settings: Tree
    artifacts: list[Artifact]


def _condition(run: Artifact) -> str:
    """Equal for runs that differ only in their seed."""
    inputs = run.manifest.inputs
    return digest([run.definition, inputs | {"training": inputs["training"] | {"seed": 0}}])


def _data(run: Artifact, workspace: Workspace) -> list[Artifact]:
    """The run's corpus and its parents, as far as they still exist."""
    found: list[Artifact] = []
    with suppress(EhpError):
        found.append(corpus := workspace.input_of(run, "corpus"))
        found += (workspace.input_of(corpus, role) for role in corpus.provenance["related"])
    return found


def _table(evaluations: list[Artifact], seed_of_run: dict[str, int]) -> ScoreTable:
    """From evaluations that differ only in their run."""
    first = evaluations[0]
    results = [score_rows(evaluation.read_json("metrics.json")) for evaluation in evaluations]
    return ScoreTable(
        regime=label(first),
        cases=first.attributes["cases"],
        diagnostic=first.attributes["diagnostic"],
        seeds=[seed_of_run[evaluation.manifest.inputs["run"]] for evaluation in evaluations],
        scored_on=digest([first.manifest.inputs[key] for key in ("corpus", "split", "max_cases")]),
        rows={
            name: {metric: interval([result[name][metric] for result in results]) for metric in row}
            for name, row in results[0].items()
        },
    )


def _section(
    runs: list[Artifact],
    results: Sequence[Artifact],
    numbering: str,
    title: str,
    workspace: Workspace,
) -> Section:
    first = runs[0]
    seed_of_run = {run.fingerprint: run.attributes["seed"] for run in runs}
    evaluations = [each for each in results if each.manifest.inputs.get("run") in seed_of_run]
    alike: dict[str, list[Artifact]] = defaultdict(list)
    for evaluation in evaluations:
        alike[digest(evaluation.manifest.inputs | {"run": None})].append(evaluation)
    shown = [each for each in evaluations if each.manifest.inputs["run"] == first.fingerprint]
    fingerprints = {evaluation.fingerprint for evaluation in shown}
    analyses = [each for each in results if each.manifest.inputs.get("evaluation") in fingerprints]
    data = _data(first, workspace)
    sink = ReportSink()
    by_role = {run.fingerprint: run for run in runs}
    sink.deliver(render_figure(learning_curves(*by_role), by_role))
    pairs = [(f, a) for a in (*data, *shown, *analyses) for f in figures_for(a, workspace)]
    with track("Drawing figures", len(pairs)) as advance:
        for spec, artifact in pairs:
            sink.deliver(render_figure(spec, artifact))
            advance(1, "")
    installed = first.definition in find_experiments(workspace)
    inputs = first.manifest.inputs
    name = parse_reference(first.definition).name
    variant = inputs["model"].get("variant")
    return Section(
        name=name,
        title=numbering + (title or (f"{name} ({variant} variant)" if variant else name)),
        experiment=resolve_experiment(first.definition, workspace=workspace) if installed else None,
        runs=runs,
        tables=[_table(group, seed_of_run) for group in alike.values()],
        warnings=warnings_of(evaluations),
        figures=sink.entries,
        analyses=[(analysis, flatten(analysis.attributes["summary"])) for analysis in analyses],
        settings=flatten({k: inputs[k] for k in ("model", "objective", "training", "numerics")}),
        artifacts=[*data, *runs, *evaluations, *analyses],
    )


def _side_by_side(sections: list[Section]) -> list[ScoreTable]:
    """A table for each set of cases that several conditions were scored on."""
    scored: dict[str, dict[str, ScoreTable]] = defaultdict(dict)
    for section in sections:
        for table in section.tables:
            scored[table.scored_on].setdefault(section.title, table)
    shared: list[ScoreTable] = []
    for tables in scored.values():
        if len(tables) > 1:
            first = next(iter(tables.values()))
            rows = {title: table.rows["model"] for title, table in tables.items()}
            rows |= baseline_rows(first.rows)
            shared.append(dataclasses.replace(first, rows=rows, models=len(tables)))
    return shared


def render_page(
    results: Sequence[Artifact],
    commands: Sequence[str],
    titles: Mapping[str, str],
    workspace: Workspace,
) -> str:
    """`results` are evaluations and analyses, and `commands` make them again."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    conditions: dict[str, dict[str, Artifact]] = defaultdict(dict)
    for evaluation in (result for result in results if result.kind == "evaluation"):
        run = workspace.input_of(evaluation, "run")
        conditions[_condition(run)][run.fingerprint] = run
    several = len(conditions) > 1
    sections = [
        _section(
            list(runs.values()),
            results,
            f"{number}. " if several else "",
            titles.get(next(iter(runs)), ""),
            workspace,
        )
        for number, runs in enumerate(conditions.values(), 1)
    ]
    every = {key: run for runs in conditions.values() for key, run in runs.items()}
    comparison = ReportSink()
    if several and len({run.attributes["primary_metric"] for run in every.values()}) == 1:
        comparison.deliver(render_figure(learning_curves(*every), every))
    loader = FileSystemLoader(TEMPLATE.parent)
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    return pages.get_template(TEMPLATE.name, globals={"number": show_number}).render(
        sections=sections,
        comparison=comparison.entries,
        shared=_side_by_side(sections),
        commands=commands,
    )
