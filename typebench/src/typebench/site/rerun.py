"""What a reader needs to run a comparison again: its own results file, and the commands."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from typebench.contracts.models import Results, RunResult
from typebench.contracts.taxonomy import FailurePhase
from typebench.present import text


@dataclass(frozen=True)
class Entry:
    """A comparison on the page, and the file that holds it alone."""

    number: int
    comparison: text.Comparison
    results: Results

    @property
    def file(self) -> str:
        return f"comparison-{self.number}.json"

    @property
    def measure_again(self) -> str:
        return f"typebench suite {self.file} --output again-{self.number}.json"

    def run_by_hand(self, run: RunResult) -> str:
        """A failure in the first run happened on the copy with planted errors."""
        folder = f"run-{self.number}-{self.comparison.runs.index(run) + 1}"
        words = ["typebench", "stage", self.file, "--tool", run.spec, "--output", folder]
        if run.failure_phase in (FailurePhase.PROBE, FailurePhase.PROOF):
            words.append("--planted")
        return f"{shlex.join(words)}\nsh {folder}/check.sh"


def shown_command(run: RunResult) -> str:
    """Double quotes keep `$CHECKER` and its like as variables."""
    words = [f"{name}={value}" for name, value in run.variables.items()] + run.command
    return " ".join(f'"{word}"' if "$" in word else shlex.quote(word) for word in words)


def _alone(results: Results, comparison: text.Comparison) -> Results:
    first, plan = comparison.first, results.plan
    narrowed = {
        "projects": [project for project in plan.projects if project.name == first.project],
        "thread_modes": [first.thread_mode],
        "scenarios": [first.scenario],
    }
    complete = all(run.complete and not run.was_never_set_up for run in comparison.runs)
    return Results(plan=plan.model_copy(update=narrowed), complete=complete, runs=comparison.runs)


def entries(files: Sequence[Results]) -> list[Entry]:
    """By project, and then by date."""
    found = [(c, _alone(results, c)) for results in files for c in text.comparisons(results)]
    found.sort(key=lambda pair: (pair[0].first.project, pair[0].first.started))
    return [Entry(number, *pair) for number, pair in enumerate(found, 1)]
