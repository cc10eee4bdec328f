"""Substrates and corpora: planning, building and validating releases of records."""

import dataclasses
import itertools
from collections.abc import Mapping
from pathlib import Path

from pydantic import Field, PositiveInt

from ehp_sn.contracts import RECORD_READERS
from ehp_sn.core.arrays import take
from ehp_sn.core.digests import digest, file_digest
from ehp_sn.core.references import NAME, parse_reference
from ehp_sn.core.settings import Overrides, Settings, Tree, flatten, group, resolve, schema_like
from ehp_sn.definitions import Build, Substrate, Task
from ehp_sn.errors import require
from ehp_sn.store.artifact import MANIFEST, Artifact, Kind
from ehp_sn.store.commit import Stage, commit
from ehp_sn.store.plan import Plan
from ehp_sn.store.records import Records, write_records
from ehp_sn.workspace.code_digests import CodeDigests, definition_code, framework_code
from ehp_sn.workspace.experiment import TRAINING_CORPUS, Experiment
from ehp_sn.workspace.workspace import (
    ArtifactLike,
    PathLike,
    Workspace,
    WorkspaceLike,
    as_workspace,
    request_layers,
)

SAMPLED_RECORDS = 64
_FRAMEWORK = ("core/random.py", "store/records.py", "contracts/*.py")


class Release(Settings):
    """With no name, a release is named after its settings, so two settings never collide."""

    name: str = Field("", pattern=f"^({NAME})?$", max_length=100)
    number: PositiveInt = 1


def request_schema(definition: Substrate | Task) -> type[Settings]:
    request: dict[str, type[Settings]] = {"release": Release}
    if isinstance(definition, Task):
        request["parents"] = schema_like("Parents", dict.fromkeys(definition.parents, ""))
    members = {definition.kind: definition.settings, "request": group("Request", request)}
    return group("Build", members)


def _place(
    workspace: Workspace, kind: Kind, ref: str, release: Release, variant: str, inputs: Tree
) -> Path:
    name = release.name or f"{variant}-{digest([ref, inputs])[:8]}"
    return workspace.data[kind] / parse_reference(ref).name / name / f"v{release.number}"


def _code(definition: Substrate | Task) -> CodeDigests:
    return definition_code(definition) | framework_code(*_FRAMEWORK)


def _source_digest(path: Path) -> str | None:
    if path.is_dir():
        return digest({file.name: file_digest(file) for file in path.iterdir() if file.is_file()})
    return file_digest(path) if path.is_file() else None


def plan_substrate(
    substrate: str,
    *,
    seed: int | None = None,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Plan:
    """What `build_substrate` would do with these arguments. Writes nothing."""
    workspace = as_workspace(workspace)
    definition = workspace.registry.get(Substrate, substrate)
    layers = request_layers(config, overrides, {"substrate.seed": seed})
    request = resolve(request_schema(definition), layers)
    settings = request.settings.substrate.model_dump()
    warnings: list[str] = []
    if source := settings.get("source"):
        settings["source"] = _source_digest(Path(source).expanduser())
        if settings["source"] is None:
            warnings.append(f"The source {source} does not exist.")
    release = request.settings.request.release
    inputs = {"settings": settings, "modules": _code(definition), "release": release.model_dump()}
    variant = definition.variant(request.settings.substrate)
    output = output or _place(workspace, "substrate", definition.ref, release, variant, inputs)
    return workspace.plan("substrate", definition.ref, inputs, output, request, warnings=warnings)


def plan_corpus(
    task: str,
    *,
    parents: Mapping[str, ArtifactLike] | None = None,
    seed: int | None = None,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    workspace: WorkspaceLike = ".",
) -> Plan:
    """What `build_corpus` would do with these arguments. Writes nothing."""
    workspace = as_workspace(workspace)
    definition = workspace.registry.get(Task, task)
    options = {f"request.parents.{role}": str(ref) for role, ref in (parents or {}).items()}
    layers = request_layers(config, overrides, {"task.seed": seed, **options})
    request = resolve(request_schema(definition), layers)
    related: dict[str, str] = {}
    fingerprints: dict[str, str | None] = {}
    warnings: list[str] = []
    for role, declared in definition.parents.items():
        accepted = (declared,) if isinstance(declared, str) else declared
        contract = " or ".join(filter(None, accepted))
        ref = getattr(request.settings.request.parents, role)
        if not ref and None in accepted:
            continue
        message = f"{definition.ref} needs a {contract} substrate. Give --parent {role}=REF."
        require(ref, message, "resource_unbound")
        location = workspace.locate(ref)
        related[role] = workspace.reference(location)
        fingerprints[role] = None
        if not (location / MANIFEST).exists():
            warnings.append(f"{ref} is not built, so the identity is provisional.")
            continue
        parent = workspace.open(ref, "substrate")
        message = f"{ref} follows {parent.attributes['contract']}, but {role} needs {contract}."
        require(parent.attributes["contract"] in accepted, message, "incompatible_input")
        fingerprints[role] = parent.fingerprint
    release = request.settings.request.release
    inputs = {
        "settings": request.settings.task.model_dump(),
        "parents": fingerprints,
        "modules": _code(definition),
        "release": release.model_dump(),
    }
    output = output or _place(workspace, "corpus", definition.ref, release, "corpus", inputs)
    return workspace.plan("corpus", definition.ref, inputs, output, request, related, warnings)


def check_records(artifact: Artifact, limit: int | None = SAMPLED_RECORDS) -> None:
    """Check each split's channels, and up to `limit` substrate records against their contract."""
    records = Records(artifact)
    for split, count in records.splits.items():
        arrays = records.load(split)
        require(all(len(a) == count for a in arrays.values()), f"{split} has uneven channels.")
        if artifact.kind == "corpus":
            declared = records.attributes["channels"].keys()
            message = f"The task declares {sorted(declared)} but built {sorted(arrays)}."
            require(arrays.keys() == declared, message)
            continue
        read = RECORD_READERS[records.attributes["contract"]]
        for row in range(0, count, 1 if limit is None else -(-count // limit)):
            read(take(arrays, row), records.attributes)


def _store(stage: Stage, plan: Plan, build: Build, attributes: Tree) -> None:
    stage.attributes |= build.attributes | attributes
    write_records(stage, build.chunks, f"Building {plan.definition}", build.total)
    for name, document in build.documents.items():
        stage.write_json(f"{name}.json", document)


def build_substrate(
    substrate: str,
    *,
    seed: int | None = None,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    replace_incomplete: bool = False,
    workspace: WorkspaceLike = ".",
) -> Artifact:
    """Build a substrate, or reuse an equal one.

    `config` is a TOML file of settings, and `overrides` changes single fields. `output` replaces
    the usual place; `replace_incomplete` moves aside a folder there that is no artifact.

        mazes = build_substrate("maze-nd", overrides={"substrate.record_count": 200})
    """
    workspace = as_workspace(workspace)
    plan = plan_substrate(
        substrate, seed=seed, config=config, overrides=overrides, output=output, workspace=workspace
    )
    require(not plan.warnings, f"{' '.join(plan.warnings)} Check the path.", "input_missing")
    definition = workspace.registry.get(Substrate, plan.definition)

    def fill(stage: Stage) -> None:
        build = definition.build(definition.settings(**plan.settings["substrate"]))
        _store(stage, plan, build, {"contract": definition.contract})

    return commit(plan, fill, check=check_records, replace_incomplete=replace_incomplete)


def build_corpus(
    task: str,
    *,
    parents: Mapping[str, ArtifactLike] | None = None,
    seed: int | None = None,
    config: PathLike | None = None,
    overrides: Overrides = (),
    output: PathLike | None = None,
    replace_incomplete: bool = False,
    workspace: WorkspaceLike = ".",
) -> Artifact:
    """Build a task's cases from a substrate for each role in `parents`, or reuse equal ones.

    The other arguments are those of `build_substrate`.

        corpus = build_corpus("mazehard", parents={"topology": mazes})
    """
    workspace = as_workspace(workspace)
    plan = plan_corpus(
        task,
        parents=parents,
        seed=seed,
        config=config,
        overrides=overrides,
        output=output,
        workspace=workspace,
    )
    definition = workspace.registry.get(Task, plan.definition)
    records = {role: Records(workspace.open(ref)) for role, ref in plan.related.items()}

    def fill(stage: Stage) -> None:
        build = definition.build(definition.settings(**plan.settings["task"]), records)
        _store(stage, plan, build, {"channels": dict(definition.channels)})

    return commit(plan, fill, check=check_records, replace_incomplete=replace_incomplete)


def experiment_corpus(experiment: Experiment, name: str, settings: Tree, *, build: bool) -> str:
    """The reference of one of an experiment's corpora, built with its parents first if `build`."""
    workspace = experiment.workspace
    make_substrate = build_substrate if build else plan_substrate
    make_corpus = build_corpus if build else plan_corpus
    parents: dict[str, str] = {}
    for role, key in experiment.file.corpora[name].items():
        overrides = flatten(settings["substrates"][key], "substrate.")
        substrate = experiment.file.substrates[key]
        parents[role] = make_substrate(substrate, overrides=overrides, workspace=workspace).ref
    overrides = flatten(settings["corpora"][name], "task.")
    task = experiment.task.ref
    return make_corpus(task, parents=parents, overrides=overrides, workspace=workspace).ref


def sample_corpus(experiment: Experiment, settings: Tree, folder: PathLike) -> Records:
    """The first chunk of the training corpus, from the first chunk of each parent, in `folder`."""
    scratch = Workspace(folder, experiment.workspace.registry)

    def first_chunk(kind: Kind, name: str, build: Build, attributes: Tree) -> Records:
        build = dataclasses.replace(build, chunks=itertools.islice(build.chunks, 1), total=None)
        plan = scratch.plan(kind, f"a sample of {name}", {}, scratch.root / kind / name)
        return Records(commit(plan, lambda stage: _store(stage, plan, build, attributes)))

    parents: dict[str, Records] = {}
    for role, key in experiment.file.corpora[TRAINING_CORPUS].items():
        substrate = scratch.registry.get(Substrate, experiment.file.substrates[key])
        build = substrate.build(substrate.settings(**settings["substrates"][key]))
        parents[role] = first_chunk("substrate", key, build, {"contract": substrate.contract})
    task = experiment.task
    build = task.build(task.settings(**settings["corpora"][TRAINING_CORPUS]), parents)
    return first_chunk("corpus", TRAINING_CORPUS, build, {"channels": dict(task.channels)})
