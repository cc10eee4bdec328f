"""A report packages existing results as one self-contained HTML file. It computes no metric."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ehp_sn.artifacts import Artifact
from ehp_sn.configuration import Tree, flatten
from ehp_sn.errors import EhpError, require
from ehp_sn.experiments import find_experiments, resolve_experiment
from ehp_sn.figures import FigureSpec, ReportSink
from ehp_sn.figures.learning import learning_curves
from ehp_sn.figures.pipeline import render_figure
from ehp_sn.figures.sinks import export_file
from ehp_sn.identity import digest, file_digest
from ehp_sn.inspecting import figures_for, related
from ehp_sn.planning import Plan
from ehp_sn.progress import track
from ehp_sn.recipes import step_commands
from ehp_sn.references import parse_reference
from ehp_sn.sources import CodeDigests, definition_code, file_code, framework_code, imported_code
from ehp_sn.staging import Stage, commit
from ehp_sn.workspace import ArtifactLike, PathLike, Workspace, WorkspaceLike, as_workspace

REPORT = "report.html"


def interval(values: Sequence[float | None]) -> Tree:
    """The mean over seeds with Student's 95% interval, which one seed does not have."""
    from scipy.special import stdtrit

    known = [value for value in values if value is not None]
    mean = statistics.fmean(known) if known else None
    low = high = None
    if mean is not None and len(known) > 1:
        half = (
            float(stdtrit(len(known) - 1, 0.975)) * statistics.stdev(known) / math.sqrt(len(known))
        )
        low, high = mean - half, mean + half
    return {"mean": mean, "low": low, "high": high, "seeds": len(known), "values": list(values)}


def score_rows(results: Tree) -> dict[str, Tree]:
    """An evaluation's metrics.json as one row for the model and one for each comparison."""
    kinds = {"variants": "variant", "controls": "control", "baselines": "baseline"}
    others = {
        f"{kind}: {name}": row for key, kind in kinds.items() for name, row in results[key].items()
    }
    return {"model": results["metrics"], **others}


def baseline_rows(rows: dict[str, Tree]) -> dict[str, Tree]:
    return {name: row for name, row in rows.items() if name.startswith("baseline")}


def warnings_of(evaluations: Iterable[Artifact]) -> list[str]:
    return sorted({warning for each in evaluations for warning in each.provenance["warnings"]})


def show_number(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    return "undefined" if value is None else str(value)


def _presentation(sources: Iterable[Artifact], workspace: Workspace) -> CodeDigests:
    """The code that draws a report, and the prose that it prints."""
    code = definition_code(*workspace.registry.all(FigureSpec))
    code |= framework_code("reporting.py", "figures/*.py")
    code[REPORT] = file_digest(Path(__file__).with_name("templates") / REPORT)
    for ref in {source.definition for source in sources} & find_experiments(workspace).keys():
        experiment = resolve_experiment(ref, workspace=workspace)
        code[ref] = digest([experiment.file.description, experiment.departures])
        if (figures := experiment.folder / "figures.py").exists():
            code |= {f"{ref} figures": file_code(figures), **imported_code(figures)}
    return code


def plan_report(
    inputs: Iterable[ArtifactLike],
    *,
    commands: Sequence[str] = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Plan:
    """`inputs` are evaluations and analyses. An analysis brings its evaluation along.

    `commands` are printed as the way to make them again. By default there is one for each step.
    """
    workspace = as_workspace(workspace)
    sources: dict[str, Artifact] = {}
    for ref in inputs:
        source = workspace.open(ref, "evaluation", "analysis")
        needed = [related(source, "evaluation", workspace)] if source.kind == "analysis" else []
        sources |= {artifact.fingerprint: artifact for artifact in (*needed, source)}
    require(sources, "A report needs an evaluation. Give --input REF.", "usage")
    refs = {str(index): source.ref for index, source in enumerate(sources.values())}
    shown = {
        "sources": list(sources),
        "commands": list(commands) or step_commands(sources.values(), workspace),
        "modules": _presentation(sources.values(), workspace),
    }
    return workspace.plan("report", "report", shown, output, related=refs)


def _condition(run: Artifact) -> str:
    """Equal for runs that differ only in their seed."""
    inputs = run.manifest.inputs
    return digest([run.definition, inputs | {"training": inputs["training"] | {"seed": 0}}])


def _data(run: Artifact, workspace: Workspace) -> list[Artifact]:
    """The run's corpus and its parents, as far as they still exist."""
    found: list[Artifact] = []
    try:
        found.append(corpus := related(run, "corpus", workspace))
        found += (related(corpus, role, workspace) for role in corpus.provenance["related"])
    except EhpError:
        pass
    return found


def _section(runs: list[Artifact], sources: list[Artifact], workspace: Workspace) -> Tree:
    """One condition: its tables over all seeds, and the figures of its first seed."""
    first, seeds = runs[0], {run.fingerprint: run.attributes["seed"] for run in runs}
    evaluations = [s for s in sources if s.manifest.inputs.get("run") in seeds]
    alike: dict[str, list[Artifact]] = defaultdict(list)
    for evaluation in evaluations:
        alike[digest(evaluation.manifest.inputs | {"run": None})].append(evaluation)
    tables: list[Tree] = []
    for group in alike.values():
        results = [score_rows(evaluation.read_json("metrics.json")) for evaluation in group]
        rows = {
            name: {metric: interval([result[name][metric] for result in results]) for metric in row}
            for name, row in results[0].items()
        }
        own = [seeds[evaluation.manifest.inputs["run"]] for evaluation in group]
        cases = digest([group[0].manifest.inputs[key] for key in ("corpus", "split", "max_cases")])
        tables.append({**group[0].attributes, "rows": rows, "seeds": own, "scored_on": cases})
    shown = [e for e in evaluations if e.manifest.inputs["run"] == first.fingerprint]
    fingerprints = {evaluation.fingerprint for evaluation in shown}
    analyses = [s for s in sources if s.manifest.inputs.get("evaluation") in fingerprints]
    data, sink = _data(first, workspace), ReportSink()
    sink.deliver(render_figure(learning_curves(*seeds), dict(zip(seeds, runs, strict=True))))
    pairs = [(f, a) for a in (*data, *shown, *analyses) for f in figures_for(a, workspace)]
    with track("Drawing figures", len(pairs)) as advance:
        for spec, artifact in pairs:
            sink.deliver(render_figure(spec, artifact))
            advance(1, "")
    installed = first.definition in find_experiments(workspace)
    inputs = first.manifest.inputs
    name, variant = parse_reference(first.definition).name, inputs["model"].get("variant")
    return {
        "name": name,
        "title": f"{name} ({variant} variant)" if variant else name,
        "experiment": installed and resolve_experiment(first.definition, workspace=workspace),
        "runs": runs,
        "tables": tables,
        "warnings": warnings_of(evaluations),
        "figures": sink.entries,
        "analyses": [(a, flatten(a.attributes["summary"])) for a in analyses],
        "settings": flatten({k: inputs[k] for k in ("model", "objective", "training", "numerics")}),
        "artifacts": [*data, *runs, *evaluations, *analyses],
    }


def _side_by_side(sections: list[Tree]) -> list[Tree]:
    """A table for each set of cases that several conditions were scored on."""
    scored: dict[str, list[tuple[str, Tree]]] = defaultdict(list)
    for section in sections:
        for table in section["tables"]:
            scored[table["scored_on"]].append((section["title"], table))
    shared: list[Tree] = []
    for entries in scored.values():
        models, first = {title: table["rows"]["model"] for title, table in entries}, entries[0][1]
        if len(models) > 1:
            rows = models | baseline_rows(first["rows"])
            shared.append(first | {"rows": rows, "models": len(models)})
    return shared


def _page(plan: Plan, workspace: Workspace) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    sources = [workspace.open(ref) for ref in plan.related.values()]
    conditions: dict[str, dict[str, Artifact]] = defaultdict(dict)
    for evaluation in (source for source in sources if source.kind == "evaluation"):
        run = related(evaluation, "run", workspace)
        conditions[_condition(run)][run.fingerprint] = run
    sections = [_section(list(runs.values()), sources, workspace) for runs in conditions.values()]
    for number, section in enumerate(sections, 1):
        section["title"] = f"{number}. {section['title']}" if sections[1:] else section["title"]
    every = {key: run for runs in conditions.values() for key, run in runs.items()}
    comparison = ReportSink()
    if len(sections) > 1 and len({run.attributes["primary_metric"] for run in every.values()}) == 1:
        comparison.deliver(render_figure(learning_curves(*every), every))
    pages = Environment(loader=PackageLoader("ehp_sn"), autoescape=True, undefined=StrictUndefined)
    template = pages.get_template(REPORT, globals={"number": show_number})
    return template.render(
        sections=sections,
        comparison=comparison.entries,
        shared=_side_by_side(sections),
        commands=plan.inputs["commands"],
    )


def build_report(
    inputs: Iterable[ArtifactLike],
    *,
    commands: Sequence[str] = (),
    output: PathLike | None = None,
    overwrite: bool = False,
    workspace: WorkspaceLike = ".",
) -> Artifact:
    workspace = as_workspace(workspace)
    plan = plan_report(inputs, commands=commands, output=output, workspace=workspace)

    def fill(stage: Stage) -> None:
        stage.path(REPORT, semantic=False).write_text(_page(plan, workspace), "utf-8")

    return commit(plan, fill, overwrite=overwrite)


def export_report(
    report: ArtifactLike,
    output: PathLike,
    *,
    overwrite: bool = False,
    workspace: WorkspaceLike = ".",
) -> Path:
    path = Path(output).expanduser().resolve()
    message = f"{path} exists. Choose another --output, or add --overwrite."
    require(overwrite or not path.exists(), message, "destination_conflict")
    export_file(path, as_workspace(workspace).open(report, "report").path(REPORT).read_bytes())
    return path
