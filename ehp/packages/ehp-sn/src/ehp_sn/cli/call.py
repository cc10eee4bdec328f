"""One call of a command: its workspace, and how it prints each kind of result."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ehp_sn.cli.output import print_fields, print_json, print_table, say
from ehp_sn.core.progress import console
from ehp_sn.errors import EhpError
from ehp_sn.stages.evaluation import Scores
from ehp_sn.stages.report.scores import score_rows
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.plan import Plan
from ehp_sn.workflows.inspect import summarise
from ehp_sn.workspace.workspace import Workspace


def without(fields: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    hidden = {"warnings", *names}
    return {name: value for name, value in fields.items() if name not in hidden}


class Call:
    def __init__(self, root: Path, style: str, quiet: bool, verbose: bool, debug: bool) -> None:
        if quiet + verbose + debug > 1:
            raise EhpError("usage", "Choose --quiet, --verbose or --debug.")
        self.workspace = Workspace(root)
        self.as_json = style == "json"
        # Under torchrun, only the first process prints.
        self.speaks = os.environ.get("RANK", "0") == "0" or "TORCHELASTIC_RUN_ID" not in os.environ
        console.quiet = quiet or not self.speaks

    def finish(self, result: Mapping[str, Any], print_text: Callable[[], None]) -> None:
        """Print `result` as JSON, or else call `print_text` and add the warnings."""
        warnings = [*self.workspace.registry.warnings, *result.get("warnings", ())]
        if not self.speaks:
            return
        if self.as_json:
            print_json({**result, "warnings": warnings})
            return
        print_text()
        for warning in warnings:
            say(f"Warning: {warning}", stderr=True)

    def show(self, action: str, fields: Mapping[str, Any], ref: str | None = None) -> None:
        """Fields, under a line that says what was done to `ref`."""

        def print_text() -> None:
            if ref:
                say(f"{action.capitalize()} {ref}")
            print_fields(without(fields, ["ref"]))

        self.finish({"action": action, **({"ref": ref} if ref else {}), **fields}, print_text)

    def show_plan(self, plan: Plan, action: str = "planned") -> None:
        self.show(action, plan.describe(), plan.ref)

    def show_artifact(self, artifact: Artifact) -> None:
        self.show_view(artifact.action, artifact, summarise(artifact))

    def show_outcome(self, outcome: Plan | Artifact) -> None:
        if isinstance(outcome, Plan):
            self.show_plan(outcome)
        else:
            self.show_artifact(outcome)

    def show_view(self, action: str, artifact: Artifact, view: Mapping[str, Any]) -> None:
        """An evaluation's scores are printed as a table."""
        if artifact.kind != "evaluation":
            self.show(action, view, artifact.ref)
            return

        def print_text() -> None:
            say(f"{action.capitalize()} {artifact.ref}")
            print_fields(without(view, ["ref", *Scores.__annotations__]))
            print_table("metric", score_rows(artifact.read_json("metrics.json")))

        self.finish({"action": action, **view}, print_text)
