"""Substrates and corpora: planning, building and validating releases of records."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, PositiveInt

from ehp_sn.artifacts import MANIFEST, Artifact, Kind
from ehp_sn.configuration import Overrides, Settings, Tree, group, resolve, schema_like
from ehp_sn.contracts import RECORD_READERS
from ehp_sn.definitions import Build, Substrate, Task
from ehp_sn.errors import require
from ehp_sn.identity import digest, file_digest
from ehp_sn.planning import Plan
from ehp_sn.records import Records, take, write_records
from ehp_sn.references import NAME, parse_reference
from ehp_sn.sources import CodeDigests, definition_code, framework_code
from ehp_sn.staging import Stage, commit
from ehp_sn.workspace import (
    ArtifactLike,
    PathLike,
    Workspace,
    WorkspaceLike,
    as_workspace,
    request_layers,
)

SAMPLED_RECORDS = 64
_FRAMEWORK = ("identity.py", "records.py", "contracts/*.py")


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


def _plan(
    workspace: Workspace,
    kind: Kind,
    ref: str,
    request: Any,
    inputs: Tree,
    name: str,
    output: PathLike | None,
    **details: Any,
) -> Plan:
    release: Release = request.request.release
    coordinate = f"{parse_reference(ref).name}/{release.name or name}/v{release.number}"
    inputs = inputs | {"release": release.model_dump()}
    output = output or workspace.data[kind] / coordinate
    return workspace.plan(kind, ref, inputs, output, settings=request.model_dump(), **details)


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
    workspace = as_workspace(workspace)
    definition = workspace.registry.get(Substrate, substrate)
    layers = request_layers(config, overrides, {"substrate.seed": seed})
    request, sources = resolve(request_schema(definition), layers)
    settings, warnings = request.substrate.model_dump(), ()
    if source := settings.get("source"):
        settings["source"] = _source_digest(Path(source).expanduser())
        warnings = () if settings["source"] else (f"The source {source} does not exist.",)
    inputs = {"settings": settings, "modules": _code(definition)}
    name = f"{definition.variant(request.substrate)}-{digest([definition.ref, inputs])[:8]}"
    details = {"sources": sources, "warnings": warnings}
    return _plan(workspace, "substrate", definition.ref, request, inputs, name, output, **details)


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
    workspace = as_workspace(workspace)
    definition = workspace.registry.get(Task, task)
    options = {f"request.parents.{role}": str(ref) for role, ref in (parents or {}).items()}
    layers = request_layers(config, overrides, {"task.seed": seed, **options})
    request, sources = resolve(request_schema(definition), layers)
    related: dict[str, str] = {}
    fingerprints: dict[str, str | None] = {}
    warnings: list[str] = []
    for role, contract in definition.parents.items():
        ref = getattr(request.request.parents, role)
        message = f"{definition.ref} needs a {contract} substrate. Give --parent {role}=REF."
        require(ref, message, "resource_unbound")
        location = workspace.locate(ref)
        related[role], fingerprints[role] = workspace.reference(location), None
        if not (location / MANIFEST).exists():
            warnings.append(f"{ref} is not built, so the identity is provisional.")
            continue
        parent = workspace.open(ref, "substrate")
        message = f"{ref} follows {parent.attributes['contract']}, but {role} needs {contract}."
        require(parent.attributes["contract"] == contract, message, "incompatible_input")
        fingerprints[role] = parent.fingerprint
    inputs = {
        "settings": request.task.model_dump(),
        "parents": fingerprints,
        "modules": _code(definition),
    }
    name = f"corpus-{digest([definition.ref, inputs])[:8]}"
    details = {"sources": sources, "related": related, "warnings": tuple(warnings)}
    return _plan(workspace, "corpus", definition.ref, request, inputs, name, output, **details)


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
    replace_incomplete: bool = False,
    workspace: WorkspaceLike = ".",
    **request: Any,
) -> Artifact:
    """Build or reuse a substrate. Takes the arguments of `plan_substrate`."""
    workspace = as_workspace(workspace)
    plan = plan_substrate(substrate, workspace=workspace, **request)
    require(not plan.warnings, f"{' '.join(plan.warnings)} Check the path.", "input_missing")
    definition = workspace.registry.get(Substrate, plan.definition)

    def fill(stage: Stage) -> None:
        build = definition.build(definition.settings(**plan.settings["substrate"]))
        _store(stage, plan, build, {"contract": definition.contract})

    return commit(plan, fill, check=check_records, replace_incomplete=replace_incomplete)


def build_corpus(
    task: str, *, replace_incomplete: bool = False, workspace: WorkspaceLike = ".", **request: Any
) -> Artifact:
    """Build or reuse a corpus. Takes the arguments of `plan_corpus`."""
    workspace = as_workspace(workspace)
    plan = plan_corpus(task, workspace=workspace, **request)
    definition = workspace.registry.get(Task, plan.definition)
    parents = {role: Records(workspace.open(ref)) for role, ref in plan.related.items()}

    def fill(stage: Stage) -> None:
        build = definition.build(definition.settings(**plan.settings["task"]), parents)
        _store(stage, plan, build, {"channels": dict(definition.channels)})

    return commit(plan, fill, check=check_records, replace_incomplete=replace_incomplete)
