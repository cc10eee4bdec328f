"""Read-only, bounded views of definitions and artifacts."""

from typing import Any

from ehp_sn import evaluating, training_plans
from ehp_sn.artifacts import Artifact
from ehp_sn.building import check_records, request_schema
from ehp_sn.configuration import Tree, flatten, group, resolve
from ehp_sn.definitions import Analysis, Substrate, Task
from ehp_sn.errors import EhpError, require
from ehp_sn.experiments import find_experiments, resolve_experiment
from ehp_sn.figures import FigureRequest, FigureSpec, RenderContext, RenderedFigure
from ehp_sn.figures.learning import LEARNING_CURVES
from ehp_sn.figures.pipeline import render_figure
from ehp_sn.records import Records, take
from ehp_sn.references import choose
from ehp_sn.runs import CHECKPOINTS, checkpoint_reference, training_warnings
from ehp_sn.workspace import ArtifactLike, Workspace, WorkspaceLike, as_workspace

MAX_SAMPLES = 20
MAX_SHOWN_VALUES = 1024
_REGISTERED: dict[str, Any] = {"substrate": Substrate, "task": Task, "analysis": Analysis}


def list_definitions(kind: str, workspace: Workspace) -> dict[str, str]:
    if kind in _REGISTERED:
        return {found.ref: found.description for found in workspace.registry.all(_REGISTERED[kind])}
    listing: dict[str, str] = {}
    for ref in find_experiments(workspace):
        try:
            listing[ref] = resolve_experiment(ref, workspace=workspace).file.description
        except EhpError as error:
            listing[ref] = f"Cannot be loaded. {error}"
    return listing


def show_definition(kind: str, name: str, workspace: Workspace, makes: str) -> Tree:
    """A definition, with every field that `--set` accepts and its default."""
    if kind == "experiment":
        experiment = resolve_experiment(name, workspace=workspace)
        trains = makes == "run"
        schema = training_plans.request_schema(experiment) if trains else evaluating.SCHEMA
        layers = experiment.layers("laptop") if trains else ()
        about = experiment.file.model_dump(
            include={"description", "task", "model", "primary_metric"}
        )
        return {
            "ref": experiment.ref,
            **about,
            "presets": sorted({"laptop", *experiment.file.presets}),
            "regimes": list(experiment.regimes),
            "departures": experiment.departures,
            "fields": flatten(resolve(schema, layers)[0].model_dump()),
        }
    found = workspace.registry.get(_REGISTERED[kind], name)
    schema = group("Show", {kind: found.settings}) if kind == "analysis" else request_schema(found)
    keys = ("ref", "description", "contract", "parents", "channels", "needs")
    about = {key: getattr(found, key) for key in keys if hasattr(found, key)}
    return about | {"fields": flatten(resolve(schema, [])[0].model_dump())}


def related(artifact: Artifact, role: str, workspace: Workspace) -> Artifact:
    """An input of `artifact`, checked to be the very one that it was built from."""
    inputs, ref = artifact.manifest.inputs, artifact.provenance["related"][role]
    found = workspace.open(ref)
    message = f"{ref} is no longer the {role} that {artifact} was built from. Restore it."
    require(found.fingerprint == inputs.get("parents", inputs)[role], message, "incompatible_input")
    return found


def figures_for(artifact: Artifact, workspace: Workspace) -> list[FigureSpec]:
    """The figures that this artifact alone can feed, including its experiment's own."""
    specs = [LEARNING_CURVES, *workspace.registry.all(FigureSpec)]
    ref = artifact.attributes.get("experiment", artifact.definition)
    folder = find_experiments(workspace).get(ref)
    if folder and (folder / "figures.py").exists():
        specs += resolve_experiment(ref, workspace=workspace).module("figures").FIGURES
    return [spec for spec in specs if spec.contract.fits(artifact)]


def draw(
    artifact: ArtifactLike,
    figure: str = "auto",
    *,
    request: FigureRequest | None = None,
    context: RenderContext | None = None,
    workspace: WorkspaceLike = ".",
) -> RenderedFigure:
    """Render a figure of an artifact. `auto` works when exactly one figure fits."""
    workspace = as_workspace(workspace)
    source = workspace.open(artifact)
    specs = {spec.ref: spec for spec in figures_for(source, workspace)}
    require(specs, f"No figure fits {source}. Analyses have their own.", "incompatible_input")
    message = f"Several figures fit {source}. Choose one of: {', '.join(specs)}."
    require(figure != "auto" or len(specs) == 1, message, "ambiguous_reference")
    ref = next(iter(specs)) if figure == "auto" else choose("figure", figure, specs)
    return render_figure(specs[ref], source, request, context)


def inspect(
    artifact: ArtifactLike,
    *,
    samples: int = 0,
    split: str | None = None,
    index: int = 0,
    workspace: WorkspaceLike = ".",
) -> Tree:
    """Describe an artifact and, for data, `samples` records of `split` from `index` on."""
    workspace = as_workspace(workspace)
    found = workspace.open(artifact)
    view = summarise(found) | {
        "definition": found.definition,
        "attributes": found.attributes,
        "inputs": found.provenance["related"],
        "resources": {name: resource.size for name, resource in found.manifest.resources.items()},
        "figures": [spec.ref for spec in figures_for(found, workspace)],
    }
    if samples:
        require(0 < samples <= MAX_SAMPLES, f"Ask for at most {MAX_SAMPLES} samples.", "usage")
        records = Records(found)
        split = split or next(iter(records.splits))
        arrays, count = records.load(split), records.splits[split]
        require(0 <= index < count, f"{split} has records 0 to {count - 1}.", "usage")
        view["samples"] = {
            f"{split}/{row}": {
                name: array.tolist() if array.size <= MAX_SHOWN_VALUES else f"shape {array.shape}"
                for name, array in take(arrays, row).items()
            }
            for row in range(index, min(index + samples, count))
        }
    return view


def summarise(artifact: Artifact) -> Tree:
    """What a user needs next: where the artifact is, and its main result."""
    view: Tree = {
        "ref": artifact.ref,
        "identity": artifact.identity,
        "fingerprint": artifact.fingerprint,
        "location": str(artifact.location),
    }
    if artifact.kind == "run":
        view["checkpoints"] = [checkpoint_reference(artifact, name) for name in CHECKPOINTS]
        view["warnings"] = training_warnings(artifact)
    elif artifact.kind == "evaluation":
        view |= {
            "diagnostic": artifact.attributes["diagnostic"],
            **artifact.read_json("metrics.json"),
        }
        view["model"] = artifact.attributes["model"]
        view["warnings"] = artifact.provenance["warnings"]
    elif artifact.kind == "analysis":
        view["summary"] = artifact.attributes["summary"]
    elif artifact.kind == "report":
        view["report"] = str(artifact.path("report.html"))
    return view


def validate_artifact(artifact: Artifact, level: str) -> None:
    """`manifest` checks sizes; `quick` and `sample` add digests and some records; `full`, all."""
    artifact.verify(check_digests=level != "manifest")
    if level != "manifest" and artifact.kind in ("substrate", "corpus"):
        check_records(artifact, None) if level == "full" else check_records(artifact)
