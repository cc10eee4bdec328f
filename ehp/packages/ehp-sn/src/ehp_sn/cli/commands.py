"""The commands. Each parses, calls the Python API, and returns what to print."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

import ehp_sn
from ehp_sn.artifacts import Artifact, Kind
from ehp_sn.cli import options as o
from ehp_sn.cli.options import command, settable
from ehp_sn.cli.viewing import add_catalogue, add_inspect
from ehp_sn.configuration import Tree, explicit_values
from ehp_sn.errors import require
from ehp_sn.evaluating import validate_evaluation
from ehp_sn.inspecting import validate_artifact
from ehp_sn.planning import Plan
from ehp_sn.training import validate_training
from ehp_sn.workspace import Workspace, verify_inputs

app = Typer(
    help="Train and analyse models reproducibly. Start with: ehp-sn reproduce NAME",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@command(app, "reproduce", "Run an experiment from data to report, reusing whatever exists.")
def _reproduce(
    workspace: Workspace,
    experiment: o.Name,
    preset: o.Preset = "laptop",
    seed: o.Seed = None,
    seeds: Annotated[str | None, Option(help="Several seeds, as 0,1,2, through submitit.")] = None,
    executor: Annotated[Literal["local", "slurm"], Option(help="Where --seeds run.")] = "local",
    jobs: Annotated[int | None, Option(min=1, help="How many --seeds run at once.")] = None,
    scheduler: Annotated[list[str] | None, Option(help="NAME=VALUE for submitit.")] = None,
    device: o.Device = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
) -> Tree:
    request: Tree = {"preset": preset, "device": device, "config": config}
    request |= {"overrides": overrides or (), "workspace": workspace}
    if seeds is None and executor == "local" and not jobs and not scheduler:
        return ehp_sn.reproduce(experiment, seed=seed, **request)
    if seeds is None:
        plan = ehp_sn.plan_training(experiment, seed=seed, **request)
        seed, seeds = None, str(plan.inputs["training"]["seed"])
    numbers = seeds.replace(",", " ").split()
    valid = seed is None and all(number.isdecimal() for number in numbers)
    require(valid, "Write --seeds 0,1,2, without --seed.", "usage")
    request |= {
        "executor": executor,
        "jobs": jobs,
        "scheduler": explicit_values(scheduler or (), {}),
    }
    return ehp_sn.reproduce_seeds(experiment, list(map(int, numbers)), **request)


@command(app, "compare", "Train and test experiments on the first one's cases, in one report.")
def _compare(
    workspace: Workspace,
    experiments: Annotated[list[str], Argument(help="Two or more experiments on one task.")],
    preset: o.Preset = "laptop",
    seed: o.Seed = None,
    device: o.Device = None,
    config: o.Config = None,
    overrides: o.Overrides = None,
) -> Tree:
    request: Tree = {"preset": preset, "seed": seed, "device": device, "config": config}
    return ehp_sn.compare(experiments, overrides=overrides or (), workspace=workspace, **request)


# Each of these gives the options of one group's request, and is never called.
def _data(substrate: o.Name, seed: o.Seed = None) -> None: ...
def _tasks(
    task: o.Name,
    parents: Annotated[list[str] | None, Option("--parent", help="ROLE=REF; one a role.")] = None,
    seed: o.Seed = None,
) -> None: ...
def _train(
    experiment: o.Experiment = None,
    preset: o.Preset = "laptop",
    seed: o.Seed = None,
    device: o.Device = None,
    precision: Annotated[str | None, Option(help="fp32 or bf16.")] = None,
    corpus: o.Corpus = None,
    resume: Annotated[str | None, Option(help="An unfinished run to continue.")] = None,
    init_from: Annotated[str | None, Option(help="A checkpoint to start a new run from.")] = None,
) -> None: ...
def _evaluate(
    checkpoint: Annotated[str, Option(help="checkpoint:runs/ID/best, or a run.")],
    experiment: o.Experiment = None,
    regime: Annotated[str | None, Option(help="test (the default), or one from `show`.")] = None,
    corpus: o.Corpus = None,
    seed: o.Seed = None,
    device: o.Device = None,
    max_cases: Annotated[int | None, Option(help="Score only so many, as a diagnostic.")] = None,
) -> None: ...
def _analyze(
    analysis: o.Name, evaluation: Annotated[str, Option("--input", help="An evaluation.")]
) -> None: ...
def _report(
    inputs: Annotated[list[str], Option("--input", help="An evaluation or analysis; repeatable.")],
    output: o.Output = None,
) -> None: ...
def _replace(
    replace_incomplete: Annotated[
        bool, Option("--replace-incomplete", help="Move aside a destination that is no artifact.")
    ] = False,
) -> None: ...
def _overwrite(overwrite: o.Overwrite = False) -> None: ...


def _calling(function: Callable[..., Plan | Artifact]) -> Callable[..., Any]:
    def handler(workspace: Workspace, **request: Any) -> Plan | Artifact:
        if "parents" in request:
            request["parents"] = explicit_values(request["parents"], {})
        return function(workspace=workspace, **request)

    return handler


def _group(name: str, about: str, definitions: str | None, kind: Kind) -> Typer:
    group = Typer(help=about, no_args_is_help=True, rich_markup_mode=None)
    app.add_typer(group, name=name)
    if definitions:
        add_catalogue(group, definitions, kind)
    add_inspect(group, kind)
    return group


def _add_artifact_validation(group: Typer, kind: Kind) -> None:
    @command(group, "validate", f"Check a stored {kind} against its manifest and contract.")
    def _validate(
        workspace: Workspace,
        target: o.Target,
        level: Annotated[
            Literal["manifest", "quick", "sample", "full"],
            Option(help="manifest: sizes. quick or sample: digests, some records. full: all."),
        ] = "quick",
    ) -> Tree:
        artifact = workspace.open(target, kind)
        validate_artifact(artifact, level)
        return {"action": "validated", "ref": artifact.ref, "identity": artifact.identity}


def _add_request_validation(
    group: Typer,
    plan: Callable[..., Plan],
    check: Callable[[Plan, str, Workspace], None],
    *more: Any,
) -> None:
    @command(group, "validate", "Check a request without carrying it out.", *more)
    def _validate(
        workspace: Workspace,
        level: Annotated[
            Literal["config", "resources", "build"],
            Option(help="config: settings. resources: inputs too. build: one pass of the model."),
        ] = "config",
        **request: Any,
    ) -> Tree:
        planned = plan(workspace=workspace, **request)
        check(planned, level, workspace)
        return planned.describe() | {"action": "validated"}


_PLAN = "Resolve settings, inputs, identity and destination. Writes nothing."

data = _group("data", "Substrates: task-neutral structure.", "substrate", "substrate")
command(data, "plan", _PLAN, _data, settable)(_calling(ehp_sn.plan_substrate))
command(data, "build", "Build a substrate.", _data, settable, _replace)(
    _calling(ehp_sn.build_substrate)
)
_add_artifact_validation(data, "substrate")

tasks = _group("tasks", "Corpora: task cases built from substrates.", "task", "corpus")
command(tasks, "plan", _PLAN, _tasks, settable)(_calling(ehp_sn.plan_corpus))
command(tasks, "build", "Build a corpus.", _tasks, settable, _replace)(
    _calling(ehp_sn.build_corpus)
)
_add_artifact_validation(tasks, "corpus")

train = _group("train", "Runs: training an experiment's model.", "experiment", "run")
command(train, "plan", _PLAN, _train, settable)(_calling(ehp_sn.plan_training))
command(train, "run", "Start a new run, or resume one.", _train, settable)(_calling(ehp_sn.train))
_add_request_validation(train, ehp_sn.plan_training, validate_training, _train, settable)

evaluate = _group("evaluate", "Evaluations: scoring a checkpoint.", "experiment", "evaluation")
command(evaluate, "plan", _PLAN, _evaluate, settable)(_calling(ehp_sn.plan_evaluation))
command(evaluate, "run", "Score a checkpoint.", _evaluate, settable)(_calling(ehp_sn.evaluate))
_add_request_validation(evaluate, ehp_sn.plan_evaluation, validate_evaluation, _evaluate, settable)

analyze = _group("analyze", "Analyses of an evaluation's traces.", "analysis", "analysis")
command(analyze, "plan", _PLAN, _analyze, settable)(_calling(ehp_sn.plan_analysis))
command(analyze, "run", "Analyse an evaluation.", _analyze, settable)(_calling(ehp_sn.analyze))
_add_request_validation(analyze, ehp_sn.plan_analysis, verify_inputs, _analyze, settable)

report = _group("report", "Reports: results as one HTML file.", None, "report")
command(report, "plan", _PLAN, _report)(_calling(ehp_sn.plan_report))
command(report, "build", "Build a report.", _report, _overwrite)(_calling(ehp_sn.build_report))
_add_artifact_validation(report, "report")


@command(report, "export", "Copy a report's HTML file to a place of your choice.")
def _export(
    workspace: Workspace,
    target: o.Target,
    output: Annotated[str, Option(help="The .html file to write.")],
    overwrite: o.Overwrite = False,
) -> Tree:
    path = ehp_sn.export_report(target, output, overwrite=overwrite, workspace=workspace)
    return {"action": "exported", "location": str(path)}
