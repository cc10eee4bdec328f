"""The catalogue of definitions, filled by the entry-point group `ehp_sn.providers`."""

import functools
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import TypeVar

from ehp_sn.definitions import Definition
from ehp_sn.errors import require
from ehp_sn.packages import PROVIDER_GROUP
from ehp_sn.references import choose, parse_reference

D = TypeVar("D", bound=Definition)


class Registry:
    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        # Searched after the workspace's own `experiments/`. Experiments are never registered.
        self.experiment_folders: list[Path] = []
        self.warnings: list[str] = []

    def add(self, *definitions: Definition) -> None:
        for definition in definitions:
            ref = definition.ref
            parse_reference(ref)
            message = f"{ref} is registered twice. Rename one, or uninstall its package."
            require(ref not in self.definitions, message, "duplicate_reference")
            self.definitions[ref] = definition

    def all(self, kind: type[D]) -> list[D]:
        return [found for _, found in sorted(self.definitions.items()) if isinstance(found, kind)]

    def get(self, kind: type[D], wanted: str) -> D:
        known = {definition.ref: definition for definition in self.all(kind)}
        return known[choose(kind.kind, wanted, known)]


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
        registry.experiment_folders += own.experiment_folders
    return registry


@functools.cache
def installed() -> Registry:
    return load_providers((e.name, e.load) for e in entry_points(group=PROVIDER_GROUP))
