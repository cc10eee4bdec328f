"""A report's conditions: runs that differ only in their seed, with what was made from them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from string import Formatter

from ehp_sn.core.digests import digest
from ehp_sn.core.references import parse_reference
from ehp_sn.core.settings import Tree, flatten
from ehp_sn.definitions import Glossary
from ehp_sn.errors import EhpError
from ehp_sn.stages.data import experiment_corpus
from ehp_sn.stages.report.scores import warnings_of
from ehp_sn.stages.report.tables import ScoreTable
from ehp_sn.stages.report.wording import Wording, glossary_of
from ehp_sn.stages.run.restoring import trained_settings
from ehp_sn.store.artifact import Artifact
from ehp_sn.workspace.experiment import Experiment, find_experiments, resolve_experiment
from ehp_sn.workspace.workspace import Workspace

# A title that begins so marks one of an experiment's `[controls]`.
CONTROL = "control: "
_SPLITS = {
    "test": "Cases that were used neither for training nor for choosing the checkpoint",
    "validation": "The cases that chose the checkpoint, so scores may be a little high",
    "train": "The cases that the model was trained on",
}


@dataclass(frozen=True)
class PooledAnalysis:
    """One analysis of each of `seeds`. `values` has each entry of the summary, for each."""

    artifacts: list[Artifact]
    table: ScoreTable
    seeds: list[int]
    values: dict[str, list[object]]
    glossary: Glossary | None
    wording: Wording

    @property
    def finding_counts(self) -> dict[str, list[object]]:
        """What its glossary's `finding` names; or nothing, unless all of that was measured."""
        template = self.glossary.finding if self.glossary else ""
        names = [name for _, name, _, _ in Formatter().parse(template) if name]
        counts = {name: self.values.get(name, [None]) for name in names}
        return counts if all(isinstance(n, int) for own in counts.values() for n in own) else {}


@dataclass(frozen=True)
class Section:
    title: str
    experiment: Experiment | None
    task: Glossary | None
    model: Glossary | None
    wording: Wording
    runs: list[Artifact]
    # The corpus and its parents, as far as they still exist.
    data: list[Artifact]
    tables: list[ScoreTable]
    analyses: list[PooledAnalysis]

    @property
    def is_control(self) -> bool:
        return self.title.startswith(CONTROL)

    @property
    def is_smoke(self) -> bool:
        origins = self.runs[0].provenance["sources"]
        return origins.get("experiment.training.max_steps") == "preset smoke"

    @property
    def description(self) -> str:
        if self.experiment is None:
            return ""
        control = self.experiment.file.controls.get(self.title.removeprefix(CONTROL))
        return (control if control and self.is_control else self.experiment.file).description

    @property
    def primary_metric(self) -> str:
        return self.runs[0].attributes["primary_metric"]

    @property
    def primary_title(self) -> str:
        return self.wording.term(self.primary_metric).title

    @property
    def headline(self) -> ScoreTable:
        """The plain test table, or else the first."""
        return min(self.tables, key=lambda table: table.label != "test")

    @property
    def evaluations(self) -> list[Artifact]:
        return [evaluation for table in self.tables for evaluation in table.evaluations]

    @property
    def warnings(self) -> list[str]:
        return warnings_of(self.evaluations)

    @property
    def settings(self) -> Tree:
        inputs = self.runs[0].manifest.inputs
        return flatten({key: inputs[key] for key in ("model", "objective", "training", "numerics")})

    @property
    def artifacts(self) -> list[Artifact]:
        analyses = [artifact for analysis in self.analyses for artifact in analysis.artifacts]
        return [*self.data, *self.runs, *self.evaluations, *analyses]

    def seeds(self, table: ScoreTable) -> list[int]:
        seed_of = {run.fingerprint: run.attributes["seed"] for run in self.runs}
        return [seed_of[evaluation.manifest.inputs["run"]] for evaluation in table.evaluations]


def _condition(run: Artifact) -> str:
    """Equal for runs that differ only in their seed, which a frozen part's own run shares."""
    frozen = run.read_json("config.json")["experiment"].get("frozen")
    inputs = run.manifest.inputs | {"frozen": frozen}
    return digest([run.definition, inputs | {"training": inputs["training"] | {"seed": 0}}])


def _data(run: Artifact, workspace: Workspace) -> list[Artifact]:
    found: list[Artifact] = []
    with suppress(EhpError):
        found.append(corpus := workspace.input_of(run, "corpus"))
        found += (workspace.input_of(corpus, role) for role in corpus.provenance["related"])
    return found


def _about(evaluation: Artifact, experiment: Experiment | None, workspace: Workspace) -> str:
    """What its cases are. A regime's description holds only for the regime's own."""
    split = _SPLITS.get(evaluation.manifest.inputs["split"], "")
    regime = experiment.regimes.get(evaluation.attributes["regime"]) if experiment else None
    if not (experiment and regime and regime.description):
        return split
    science = trained_settings(experiment, workspace.input_of(evaluation, "run"))
    with suppress(EhpError):
        own = workspace.open(experiment_corpus(experiment, regime.corpus, science, build=False))
        if own.fingerprint == evaluation.manifest.inputs["corpus"]:
            return f"{regime.description.rstrip('.')}. {split}"
    return split


def _alike(artifacts: Sequence[Artifact], source: str) -> list[list[Artifact]]:
    """Groups that differ only in the input called `source`."""
    groups: dict[str, list[Artifact]] = defaultdict(list)
    for artifact in artifacts:
        key = digest([artifact.definition, artifact.manifest.inputs | {source: None}])
        groups[key].append(artifact)
    return list(groups.values())


def _section(
    runs: list[Artifact], results: Sequence[Artifact], title: str, workspace: Workspace
) -> Section:
    first = runs[0]
    installed = first.definition in find_experiments(workspace)
    experiment = resolve_experiment(first.definition, workspace=workspace) if installed else None
    data = _data(first, workspace)
    task = experiment.file.task if experiment else data[0].definition if data else None
    model = first.manifest.inputs["code"]["model"]
    caveats = experiment.file.caveats if experiment and not title.startswith(CONTROL) else {}
    wording = Wording.of((task, model), workspace).with_caveats(caveats)
    seed_of = {run.fingerprint: run.attributes["seed"] for run in runs}
    evaluations = [each for each in results if each.manifest.inputs.get("run") in seed_of]
    tables = [
        ScoreTable.of(group, _about(group[0], experiment, workspace), wording)
        for group in _alike(evaluations, "run")
    ]
    analyses: list[PooledAnalysis] = []
    for table in tables:
        seeds = {
            each.fingerprint: seed_of[each.manifest.inputs["run"]] for each in table.evaluations
        }
        own = [each for each in results if each.manifest.inputs.get("evaluation") in seeds]
        for group in _alike(own, "evaluation"):
            summaries = [flatten(each.attributes["summary"]) for each in group]
            ref = group[0].definition
            analysis = PooledAnalysis(
                artifacts=group,
                table=table,
                seeds=[seeds[each.manifest.inputs["evaluation"]] for each in group],
                values={key: [summary.get(key) for summary in summaries] for key in summaries[0]},
                glossary=glossary_of(ref, workspace),
                wording=Wording.of((task, model, ref), workspace).with_caveats(caveats),
            )
            analyses.append(analysis)
    return Section(
        title=title,
        experiment=experiment,
        task=glossary_of(task, workspace),
        model=glossary_of(model, workspace),
        wording=wording,
        runs=runs,
        data=data,
        tables=tables,
        analyses=analyses,
    )


def _title(run: Artifact) -> str:
    reference = parse_reference(run.definition)
    name = reference.name + (f"/v{reference.version}" if reference.version > 1 else "")
    variant = run.manifest.inputs["model"].get("variant")
    return f"{name} ({variant} variant)" if variant else name


def sections_of(
    results: Sequence[Artifact], titles: Mapping[str, str], workspace: Workspace
) -> list[Section]:
    """From evaluations and analyses. `titles` names conditions by the fingerprint of a run."""
    conditions: dict[str, dict[str, Artifact]] = defaultdict(dict)
    for evaluation in (result for result in results if result.kind == "evaluation"):
        run = workspace.input_of(evaluation, "run")
        conditions[_condition(run)][run.fingerprint] = run
    groups = [list(runs.values()) for runs in conditions.values()]
    names = [titles.get(runs[0].fingerprint) or _title(runs[0]) for runs in groups]
    distinct = [
        f"{name} #{n}" if names.count(name) > 1 else name for n, name in enumerate(names, 1)
    ]
    return [
        _section(runs, results, title, workspace)
        for runs, title in zip(groups, distinct, strict=True)
    ]
