"""An artifact is an immutable directory whose manifest says what is in it. This reads them."""

import json
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import numpy as np
from pydantic import ValidationError

from ehp_sn.core.arrays import Array
from ehp_sn.core.digests import digest, file_digest
from ehp_sn.core.settings import Settings, Tree
from ehp_sn.errors import EhpError, require

MANIFEST = "manifest.json"
Kind = Literal["substrate", "corpus", "run", "evaluation", "analysis", "report"]


class Resource(Settings):
    size: int
    format: str
    digest: str
    # False for what may differ between equal builds: provenance, shadowed settings, pictures.
    semantic: bool


def fingerprint(identity: str, attributes: Tree, resources: dict[str, Resource]) -> str:
    payloads = {name: resource.digest for name, resource in resources.items() if resource.semantic}
    return digest({"identity": identity, "attributes": attributes, "payloads": payloads})


class Manifest(Settings):
    schema_version: Literal[1]
    kind: Kind
    definition: str
    inputs: Tree
    identity: str
    fingerprint: str
    attributes: Tree
    resources: dict[str, Resource]


def build_identity(kind: str, definition: str, inputs: Tree) -> str:
    return digest({"kind": kind, "definition": definition, "inputs": inputs})


def require_outside_artifacts(path: Path) -> None:
    folders = path.resolve().parents
    inside = any((f / MANIFEST).exists() and (f / "provenance.json").exists() for f in folders)
    message = f"{path} is inside an artifact, which never changes. Choose another place."
    require(not inside, message, "destination_conflict")


class Artifact:
    """Opens only declared resources, and checks each one's digest before its first use."""

    def __init__(self, location: Path, ref: str | None = None) -> None:
        self.location = location
        self.ref = ref or str(location)
        # What the call that returned this did: opened, created, reused or resumed.
        self.action = "opened"
        self._verified: set[str] = set()
        message = f"There is no artifact at {location}. Build it first, or check the reference."
        require((location / MANIFEST).is_file(), message, "input_missing")
        try:
            self.manifest = manifest = Manifest.model_validate_json(
                (location / MANIFEST).read_bytes()
            )
        except ValidationError as error:
            if any(problem["loc"] == ("schema_version",) for problem in error.errors()):
                message = f"{location} is not in artifact format 1. Upgrade EHP-SN to read it."
                raise EhpError("invalid_artifact", message) from error
            raise self._damaged("its manifest cannot be read") from error
        self.kind = manifest.kind
        self.definition = manifest.definition
        self.identity = manifest.identity
        self.fingerprint = manifest.fingerprint
        self.attributes = manifest.attributes
        identity = build_identity(self.kind, self.definition, manifest.inputs)
        expected = fingerprint(identity, self.attributes, manifest.resources)
        if (identity, expected) != (self.identity, self.fingerprint):
            raise self._damaged("its manifest was edited")
        for path in map(PurePosixPath, manifest.resources):
            if path.is_absolute() or ".." in path.parts:
                raise self._damaged(f"{path} is outside it")

    def __repr__(self) -> str:
        return f"Artifact({self.ref!r})"

    def __str__(self) -> str:
        return self.ref

    def _damaged(self, cause: str) -> EhpError:
        message = f"{self.location} is damaged: {cause}. Move it away and build it again."
        return EhpError("invalid_artifact", message)

    def path(self, name: str, check_digest: bool = True) -> Path:
        message = f"{self.ref} declares no resource {name}. `inspect` lists what it holds."
        require(name in self.manifest.resources, message, "input_missing")
        path = self.location / name
        declared = self.manifest.resources[name]
        if not path.is_file() or path.stat().st_size != declared.size:
            raise self._damaged(f"{name} is missing or has the wrong size")
        if check_digest and name not in self._verified:
            if file_digest(path) != declared.digest:
                raise self._damaged(f"{name} was changed")
            self._verified.add(name)
        return path

    def verify(self, check_digests: bool = True) -> None:
        for name in self.manifest.resources:
            self.path(name, check_digests)

    def read_json(self, name: str) -> Any:
        return json.loads(self.path(name).read_bytes())

    @property
    def array_names(self) -> list[str]:
        return [name[:-4] for name in self.manifest.resources if name.endswith(".npy")]

    def array(self, name: str) -> Array:
        """A read-only view of a stored array, mapped rather than loaded."""
        return np.asarray(np.load(self.path(f"{name}.npy"), mmap_mode="r", allow_pickle=False))

    @cached_property
    def provenance(self) -> Tree:
        return self.read_json("provenance.json")

    def require_kind(self, *kinds: str) -> None:
        message = f"{self.ref} is of kind {self.kind}, but this needs {' or '.join(kinds)}."
        require(self.kind in kinds, message, "incompatible_input")
