"""Reads a suite file, and splits a plan into shards."""

import os
import re
from pathlib import Path

from typebench.adapters import ADAPTERS
from typebench.contracts.errors import TypebenchError
from typebench.contracts.runconfig import Plan, ProjectSpec
from typebench.contracts.storage import read_toml, validated
from typebench.provision.checkers import parse_spec


def load_plan(path: Path) -> Plan:
    """Paths in the file are relative to the file."""
    plan = validated(Plan, read_toml(path), str(path))

    def anchored(text: str | None) -> str | None:
        return text and os.path.abspath(path.parent / Path(text).expanduser())

    for project in plan.projects:
        project.path, project.python = anchored(project.path), anchored(project.python)
        if project.git and (path.parent / project.git).is_dir():
            project.git = anchored(project.git)
    return with_versions(plan, path.parent)


def with_versions(plan: Plan, base: Path = Path()) -> Plan:
    """Spell out every checker's version, so that the stored plan means the same later."""
    specs = {str(parse_spec(text, base)) for text in plan.tools or ADAPTERS}
    return plan.model_copy(update={"tools": sorted(specs)})


def parse_shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise TypebenchError(f"{text!r} is not a shard. Write i/n with i from 1 to n, as in 1/4.")
    return int(parts[1]), int(parts[2])


def projects_in(plan: Plan, shard: tuple[int, int] | None) -> list[ProjectSpec]:
    """Whole projects only: checkers are comparable only on one machine."""
    index, count = shard or (1, 1)
    return plan.projects[index - 1 :: count]
