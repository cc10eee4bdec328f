"""The catalogue of definitions, filled by the entry-point group `ehp_sn.providers`."""

import functools
import pkgutil
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

from ehp_sn.core.packages import PROVIDER_GROUP
from ehp_sn.core.references import choose, parse_reference
from ehp_sn.definitions import Definition
from ehp_sn.errors import EhpError

D = TypeVar("D", bound=Definition)


class Registry:
    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.deferred: dict[str, str] = {}
        # Searched after the workspace's own `experiments/`. Experiments are never registered.
        self.experiment_folders: list[Path] = []
        self.warnings: list[str] = []

    def _require_new(self, ref: str) -> None:
        parse_reference(ref)
        if ref in self.definitions or ref in self.deferred:
            message = f"{ref} is registered twice. Rename one, or uninstall its package."
            raise EhpError("duplicate_reference", message)

    def add(self, *definitions: Definition) -> None:
        for definition in definitions:
            self._require_new(definition.ref)
            self.definitions[definition.ref] = definition

    def defer(self, ref: str, target: str) -> None:
        """Register `package.module:NAME`, which is imported only when it is asked for."""
        self._require_new(ref)
        self.deferred[ref] = target

    def _load(self, ref: str) -> Any:
        if ref in self.definitions:
            return self.definitions[ref]
        return pkgutil.resolve_name(self.deferred[ref])

    def _refs(self, kind: type[Definition]) -> list[str]:
        refs = (*self.definitions, *self.deferred)
        return sorted(ref for ref in refs if ref.startswith(f"{kind.kind}:"))

    def all(self, kind: type[D]) -> list[D]:
        return [self._load(ref) for ref in self._refs(kind)]

    def get(self, kind: type[D], wanted: str) -> D:
        return self._load(choose(kind.kind, wanted, self._refs(kind)))


Provider = Callable[[Registry], None]


def load_providers(loaders: Iterable[tuple[str, Callable[[], Provider]]]) -> Registry:
    """A provider that fails adds nothing and hides no other. Two that clash are an error."""
    registry = Registry()
    for name, load in sorted(loaders, key=lambda loader: loader[0]):
        own = Registry()
        try:
            load()(own)
        except Exception as error:
            registry.warnings.append(f"Provider {name} was skipped: {error!r}. Reinstall it.")
            continue
        registry.add(*own.definitions.values())
        for ref, target in own.deferred.items():
            registry.defer(ref, target)
        registry.experiment_folders += own.experiment_folders
    return registry


@functools.cache
def installed() -> Registry:
    return load_providers((e.name, e.load) for e in entry_points(group=PROVIDER_GROUP))
