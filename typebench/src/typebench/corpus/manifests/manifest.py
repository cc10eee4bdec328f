from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

# Stands for the name in a requirement such as `-e ../lib`, which gives only a folder.
UNNAMED = "typebench-unnamed"


@dataclass
class Manifest:
    """What one folder declares, whichever tool's files it uses.

    Requirements are PEP 508 strings or bare URLs. A local one is `name @ file:///folder`.
    """

    folder: Path
    name: str = ""
    requires_python: str = ""
    requirements: list[str] = field(default_factory=list)
    # The file that `requirements` came from. Empty if none lists them.
    declared_in: str = ""
    extras: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    # Names that are never to come from an index. None where the workspace is to supply the folder.
    local: dict[str, Path | None] = field(default_factory=dict)
    # The folders of a uv workspace's members, if this is its root.
    members: list[Path] | None = None
    # What to pass on to uv: a `[tool.uv]` table, and option lines of a requirements file.
    uv_settings: dict[str, Any] = field(default_factory=dict)
    options: list[str] = field(default_factory=list)

    def add_index(self, name: str, url: str, *, explicit: bool = False) -> None:
        """PyPI itself is uv's default, and naming it would put it before a mirror or the rest."""
        if urlsplit(url).hostname not in ("pypi.org", "pypi.python.org"):
            index = {"name": name, "url": url, "explicit": explicit}
            self.uv_settings.setdefault("index", []).append(index)

    def offer(self, file: str, requirements: list[str]) -> None:
        """The first file that lists any requirements is the one that counts."""
        if not self.requirements and (requirements or not self.declared_in):
            self.requirements = requirements
            self.declared_in = file
