"""A plan says what would be built, from what, and where. Making one writes nothing."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, TypedDict

from ehp_sn.core.settings import Tree
from ehp_sn.errors import EhpError
from ehp_sn.store.artifact import MANIFEST, Artifact, Kind, build_identity

State = Literal["available", "reusable", "conflict", "invalid"]


class PlanView(TypedDict):
    ref: str
    definition: str
    identity: str
    location: str
    destination: State
    inputs: dict[str, str]
    requested: dict[str, str]
    resolved: Tree
    warnings: list[str]


@dataclass(frozen=True)
class Plan:
    """`inputs` alone decide the identity. `related` holds references to the input artifacts, and
    `origins` says where each of the `settings` came from."""

    kind: Kind
    definition: str
    inputs: Tree
    destination: Path
    ref: str
    settings: Tree = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict, compare=False)
    related: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @cached_property
    def identity(self) -> str:
        return build_identity(self.kind, self.definition, self.inputs)

    def examine(self) -> tuple[State, Artifact | None]:
        """What is at the destination now, and the artifact if it can be reused."""
        if not self.destination.exists():
            return "available", None
        if not (self.destination / MANIFEST).is_file():
            empty = self.destination.is_dir() and not any(self.destination.iterdir())
            return "available" if empty else "invalid", None
        try:
            artifact = Artifact(self.destination, self.ref)
            if artifact.identity != self.identity:
                return "conflict", None
            artifact.verify()
        except EhpError:
            return "invalid", None
        artifact.action = "reused"
        return "reusable", artifact

    def describe(self) -> PlanView:
        return {
            "ref": self.ref,
            "definition": self.definition,
            "identity": self.identity,
            "location": str(self.destination),
            "destination": self.examine()[0],
            "inputs": self.related,
            "requested": {path: by for path, by in self.origins.items() if by != "default"},
            "resolved": self.settings,
            "warnings": list(self.warnings),
        }
