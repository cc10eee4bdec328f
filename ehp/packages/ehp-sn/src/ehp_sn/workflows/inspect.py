"""Read-only, bounded views of definitions and artifacts."""

from typing import Any

from ehp_sn.core.arrays import take
from ehp_sn.core.settings import Tree, flatten, group, resolve
from ehp_sn.definitions import Analysis, Substrate, Task
from ehp_sn.errors import EhpError, require
from ehp_sn.stages import evaluation
from ehp_sn.stages.data import SAMPLED_RECORDS, check_records, request_schema
from ehp_sn.stages.figures import figures_for
from ehp_sn.stages.run import plan as run_plan
from ehp_sn.stages.run.finished import CHECKPOINTS, checkpoint_reference, training_warnings
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.records import Records
from ehp_sn.workspace.experiment import find_experiments, resolve_experiment
from ehp_sn.workspace.workspace import ArtifactLike, Workspace, WorkspaceLike, as_workspace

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
        schema = (
            run_plan.request_schema(experiment) if trains else evaluation.request_schema(experiment)
        )
        layers = (
            experiment.layers("laptop")
            if trains
            else [("experiment", {"experiment.model": experiment.file.settings.get("model", {})})]
        )
        about = experiment.file.model_dump(
            include={"description", "task", "model", "primary_metric"}
        )
        return {
            "ref": experiment.ref,
            **about,
            "presets": sorted({"laptop", *experiment.file.presets}),
            "regimes": list(experiment.regimes),
            "departures": experiment.departures,
            "fields": flatten(resolve(schema, layers).settings.model_dump()),
        }
    found = workspace.registry.get(_REGISTERED[kind], name)
    schema = group("Show", {kind: found.settings}) if kind == "analysis" else request_schema(found)
    about: Tree = {"ref": found.ref, "description": found.description}
    if isinstance(found, Substrate):
        about["contract"] = found.contract
    elif isinstance(found, Task):
        about |= {"parents": found.parents, "channels": found.channels}
    else:
        about["needs"] = found.needs
    return about | {"fields": flatten(resolve(schema, []).settings.model_dump())}


def inspect(
    artifact: ArtifactLike,
    *,
    samples: int = 0,
    split: str | None = None,
    index: int = 0,
    workspace: WorkspaceLike = ".",
) -> Tree:
    """Describe an artifact and, for data, `samples` records of `split` from `index` on.

    The result is what `ehp-sn GROUP inspect --format json` prints.

        inspect(corpus, samples=2, split="test")["samples"]
    """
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
        arrays = records.load(split)
        count = records.splits[split]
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
        view["model_overrides"] = artifact.attributes.get("model_overrides", {})
        view["lesions"] = artifact.attributes.get("lesions", {})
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
        check_records(artifact, None if level == "full" else SAMPLED_RECORDS)
