"""A workspace is a folder. It decides where artifacts live and what their references mean."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field

from ehp_sn.artifacts import Artifact, Kind, build_identity
from ehp_sn.configuration import Layer, Overrides, Settings, explicit_values, read_toml, validate
from ehp_sn.discovery import Registry, installed
from ehp_sn.errors import require
from ehp_sn.planning import Plan
from ehp_sn.references import NAME, parse_reference

PathLike = str | Path
ArtifactLike = Artifact | str | Path
FOLDERS = {"run": "runs", "evaluation": "evaluations", "analysis": "analyses", "report": "reports"}
_RESULT = re.compile(rf"artifact:({'|'.join(FOLDERS.values())})/({NAME})")
_RELEASE = re.compile(rf"artifact:({NAME}/{NAME}/v[0-9]+)")


class _Root(Settings):
    root: str


class _Runtime(Settings):
    device: str | None = None


class _WorkspaceFile(Settings):
    artifact_store: _Root = _Root(root="artifacts")
    cache: _Root = _Root(root="artifacts/cache")
    runtime: _Runtime = _Runtime()
    # From an experiment's reference to the corpus that it should train on.
    bindings: dict[str, str] = Field(default_factory=dict)


class Workspace:
    def __init__(self, root: PathLike = ".", registry: Registry | None = None) -> None:
        self.root = Path(root).expanduser().resolve()
        self.registry = registry or installed()
        file = self.root / "config" / "workspace.toml"
        self.settings = validate(
            _WorkspaceFile, read_toml(file) if file.exists() else {}, f"{file}: "
        )
        self.store = self.root / self.settings.artifact_store.root
        self.cache = self.root / self.settings.cache.root
        self.data = {
            "substrate": self.root / "data/interim",
            "corpus": self.root / "data/processed",
        }

    def locate(self, target: ArtifactLike) -> Path:
        """Where a reference points. Anything without a known prefix is a path."""
        if isinstance(target, Artifact):
            return target.location
        text = str(target)
        if match := _RESULT.fullmatch(text):
            return self.store / match[1] / match[2]
        if match := _RELEASE.fullmatch(text):
            places = [folder / match[1] for folder in self.data.values()]
            return next((place for place in places if place.exists()), places[0])
        message = f"{text!r} is not like artifact:FAMILY/NAME/vN or artifact:runs/ID."
        require(not text.startswith(("artifact:", "checkpoint:")), message, "unknown_reference")
        return Path(text).expanduser().resolve()

    def reference(self, location: Path) -> str:
        for folder in (self.store, *self.data.values()):
            if location.is_relative_to(folder):
                ref = f"artifact:{location.relative_to(folder).as_posix()}"
                if (_RESULT if folder == self.store else _RELEASE).fullmatch(ref):
                    return ref
        return str(location)

    def open(self, target: ArtifactLike, *kinds: Kind) -> Artifact:
        location = self.locate(target)
        artifact = (
            target if isinstance(target, Artifact) else Artifact(location, self.reference(location))
        )
        if kinds:
            artifact.require_kind(*kinds)
        return artifact

    def plan(
        self,
        kind: Kind,
        definition: str,
        inputs: dict[str, Any],
        output: PathLike | None,
        **details: Any,
    ) -> Plan:
        """A plan whose destination is `output`, or else is named after its identity."""
        if output is None:
            name = parse_reference(definition).name if ":" in definition else definition
            output = f"{name}-{build_identity(kind, definition, inputs)[:12]}"
            destination = self.store / FOLDERS[kind] / output
        else:
            destination = self.locate(output)
        return Plan(kind, definition, inputs, destination, self.reference(destination), **details)


WorkspaceLike = Workspace | PathLike


def as_workspace(workspace: WorkspaceLike) -> Workspace:
    return workspace if isinstance(workspace, Workspace) else Workspace(workspace)


def verify_inputs(plan: Plan, level: str, workspace: WorkspaceLike) -> None:
    """Check the digests of the artifacts that a plan reads, at any level above `config`."""
    if level != "config":
        for ref in plan.related.values():
            as_workspace(workspace).open(ref).verify()


def request_layers(
    config: PathLike | None, overrides: Overrides, options: dict[str, Any]
) -> list[Layer]:
    """The two highest layers: the `--config` file, then `--set` and dedicated options together."""
    file: list[Layer] = [] if config is None else [(str(config), read_toml(Path(config)))]
    return [*file, ("explicit", explicit_values(overrides, options))]
