"""A workspace is a folder. It decides where artifacts live and what their references mean."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from ehp_sn.core.references import NAME, parse_reference
from ehp_sn.core.settings import (
    Layer,
    Overrides,
    Resolved,
    Settings,
    Tree,
    explicit_values,
    read_toml,
    validate,
)
from ehp_sn.errors import EhpError, require
from ehp_sn.store.artifact import Artifact, Kind, build_identity
from ehp_sn.store.plan import Plan
from ehp_sn.workspace.registry import Registry, installed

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
    """The folder `root`, with the definitions of `registry` or else of every installed provider.

    Workspace("study").open("artifact:runs/arena-tem-t-0123456789ab-1").attributes["seed"]
    """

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
        inputs: Tree,
        output: PathLike | None,
        request: Resolved | None = None,
        related: Mapping[str, str] | None = None,
        warnings: Iterable[str] = (),
    ) -> Plan:
        """A plan whose destination is `output`, or else is named after its identity."""
        if output is None:
            name = parse_reference(definition).name if ":" in definition else definition
            identity = build_identity(kind, definition, inputs)
            destination = self.store / FOLDERS[kind] / f"{name}-{identity[:12]}"
        else:
            destination = self.locate(output)
        return Plan(
            kind,
            definition,
            inputs,
            destination,
            self.reference(destination),
            settings=request.settings.model_dump() if request else {},
            origins=request.origins if request else {},
            related=dict(related or {}),
            warnings=tuple(warnings),
        )

    def find(self, fingerprint: str) -> Artifact | None:
        """The stored artifact of this content, under whatever name."""
        releases = (path for folder in self.data.values() for path in folder.glob("*/*/v*"))
        for place in (*sorted(releases), *sorted(self.store.glob("*/[!.]*"))):
            with suppress(EhpError):
                if (artifact := self.open(place)).fingerprint == fingerprint:
                    return artifact
        return None

    def input_of(self, artifact: Artifact, role: str) -> Artifact:
        """An input of `artifact`, checked to be the very one that it was built from."""
        inputs = artifact.manifest.inputs
        wanted = inputs.get("parents", inputs)[role]
        recorded = artifact.provenance["related"][role]
        with suppress(EhpError):
            if (found := self.open(recorded)).fingerprint == wanted:
                return found
        if elsewhere := self.find(wanted):
            return elsewhere
        other = self.open(recorded)
        message = f"{other} is no longer the {role} that {artifact} was built from. Restore it."
        raise EhpError("incompatible_input", message)


WorkspaceLike = Workspace | PathLike


def as_workspace(workspace: WorkspaceLike) -> Workspace:
    return workspace if isinstance(workspace, Workspace) else Workspace(workspace)


def verify_inputs(plan: Plan, level: str, workspace: WorkspaceLike) -> None:
    """Check the digests of the artifacts that a plan reads, at any level above `config`."""
    if level != "config":
        for ref in plan.related.values():
            as_workspace(workspace).open(ref).verify()


def request_layers(config: PathLike | None, overrides: Overrides, options: Tree) -> list[Layer]:
    """The two highest layers: the `--config` file, then `--set` and dedicated options together."""
    file: list[Layer] = [] if config is None else [(str(config), read_toml(Path(config)))]
    return [*file, ("explicit", explicit_values(overrides, options))]
