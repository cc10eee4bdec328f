"""Turning a plan into an artifact: lock, stage, validate, then commit with one rename."""

import platform
import secrets
import shutil
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from ehp_sn.core.arrays import Array
from ehp_sn.core.digests import file_digest
from ehp_sn.core.files import flush, json_bytes, writing
from ehp_sn.core.packages import package_versions
from ehp_sn.core.settings import Tree, flatten
from ehp_sn.errors import EhpError, require
from ehp_sn.store.artifact import (
    MANIFEST,
    Artifact,
    Manifest,
    Resource,
    fingerprint,
    require_outside_artifacts,
)
from ehp_sn.store.plan import Plan


class Stage:
    """A directory being filled. It has no manifest, so nothing can mistake it for an artifact."""

    def __init__(self, location: Path) -> None:
        self.location = location
        self.attributes: Tree = {}
        self.provenance: Tree = {}
        self.semantic: dict[str, bool] = {}
        self.sealed = False

    def path(self, name: str, semantic: bool = True) -> Path:
        """Declare a resource and return where to write it."""
        message = f"Cannot add {name}: a committed artifact never changes."
        require(not self.sealed, message, "destination_conflict")
        path = (self.location / name).resolve()
        require(path.is_relative_to(self.location.resolve()), f"{name} is outside the artifact.")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.semantic[name] = semantic
        return path

    def write_json(self, name: str, value: Any, semantic: bool = True) -> None:
        self.path(name, semantic).write_bytes(json_bytes(value))

    def write_arrays(self, folder: str, arrays: dict[str, Array]) -> None:
        for name, array in arrays.items():
            np.save(self.path(f"{folder}/{name}.npy"), array, allow_pickle=False)

    def seal(self, plan: Plan, seconds: float) -> None:
        self.write_json("config.json", plan.settings, semantic=False)
        provenance = {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(seconds, 2),
            "python": platform.python_version(),
            "platform": f"{platform.system()} {platform.machine()}",
            "packages": package_versions(),
            "related": plan.related,
            "sources": plan.origins,
        }
        self.write_json("provenance.json", provenance | self.provenance, semantic=False)
        self.sealed = True
        resources: dict[str, Resource] = {}
        for name, semantic in sorted(self.semantic.items()):
            path = self.location / name
            size = path.stat().st_size
            suffix = path.suffix[1:]
            resources[name] = Resource(
                size=size, format=suffix, digest=file_digest(path), semantic=semantic
            )
        manifest = Manifest(
            schema_version=1,
            kind=plan.kind,
            definition=plan.definition,
            inputs=plan.inputs,
            identity=plan.identity,
            fingerprint=fingerprint(plan.identity, self.attributes, resources),
            attributes=self.attributes,
            resources=resources,
        )
        (self.location / MANIFEST).write_bytes(json_bytes(manifest.model_dump()))
        for name in (*resources, MANIFEST):
            flush(self.location / name)
            (self.location / name).chmod(0o444)


def beside(destination: Path, purpose: str) -> Path:
    """A hidden neighbour, which is on the same file system and so can be renamed atomically."""
    return destination.with_name(f".{destination.name}.{purpose}")


def require_free(plan: Plan, state: str) -> None:
    require_outside_artifacts(plan.destination)
    if state == "conflict":
        remedy = "Choose another release number, name or --output."
        cause = "holds an artifact built from other inputs, and artifacts never change"
    elif state == "invalid" and (plan.destination / MANIFEST).exists():
        cause = "is damaged"
        remedy = "Move it away and build it again."
    elif state == "invalid":
        cause = "exists but is not an artifact"
        remedy = "Choose another --output, or move it away (`build --replace-incomplete` does)."
    else:
        return
    raise EhpError("destination_conflict", f"{plan.destination} {cause}. {remedy}")


def _differs_only_in_code(plan: Plan) -> bool:
    stored = Artifact(plan.destination).manifest
    # A later release may also have added settings.
    before = flatten(stored.inputs | {"modules": None})
    same_inputs = before.items() <= flatten(plan.inputs | {"modules": None}).items()
    for change in ("lesions", "model_overrides"):  # An empty table has no field to differ in.
        same_inputs &= stored.inputs.get(change, {}) == plan.inputs.get(change, {})
    return stored.definition == plan.definition and same_inputs and plan.kind != "report"


def _confirmed(plan: Plan, rebuilt: Artifact) -> Artifact:
    """The artifact at a place that the user named, if today's code has made the same again."""
    stored = Artifact(plan.destination, plan.ref)
    content = fingerprint(stored.identity, rebuilt.attributes, rebuilt.manifest.resources)
    if content != stored.fingerprint:
        message = (
            f"{plan.destination} was made by other code, and today's gives another result. "
            "Choose another release number, name or --output."
        )
        raise EhpError("destination_conflict", message)
    stored.verify()
    stored.action = "reused"
    return stored


def commit(
    plan: Plan,
    fill: Callable[[Stage], None],
    *,
    check: Callable[[Artifact], None] | None = None,
    replace_incomplete: bool = False,
    overwrite: bool = False,
) -> Artifact:
    """Reuse the plan's artifact or build it. A racing build waits for the lock, then reuses."""
    destination = plan.destination
    if not overwrite and (existing := plan.examine()[1]):
        return existing
    require_outside_artifacts(destination)
    staging = beside(destination, "staging")
    replaced = beside(destination, "replaced")
    with writing(destination):
        destination.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(beside(destination, "lock")):
            state, existing = plan.examine()
            committed = (destination / MANIFEST).exists()
            replacing = overwrite and committed
            if replacing:
                message = f"{destination} is not a report. Only reports can be overwritten."
                is_report = plan.kind == Artifact(destination).kind == "report"
                require(is_report, message, "destination_conflict")
            elif existing:
                return existing
            elif replace_incomplete and state == "invalid" and not committed:
                aside = f"{destination.name}.incomplete-{secrets.token_hex(3)}"
                destination.rename(destination.with_name(aside))
            elif not (state == "conflict" and _differs_only_in_code(plan)):
                require_free(plan, state)
            # Under the lock, whatever is staged here belongs to a build that died.
            shutil.rmtree(staging, ignore_errors=True)
            try:
                staging.mkdir()
                stage = Stage(staging)
                started = time.monotonic()
                fill(stage)
                stage.seal(plan, time.monotonic() - started)
                staged = Artifact(staging)
                if check:
                    check(staged)
                if state == "conflict" and not replacing:
                    return _confirmed(plan, staged)
                if replacing:
                    shutil.rmtree(replaced, ignore_errors=True)
                    destination.rename(replaced)
                staging.rename(destination)
                shutil.rmtree(replaced, ignore_errors=True)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    artifact = Artifact(destination, plan.ref)
    artifact.action = "created"
    return artifact
