"""The answer: who is fastest and who is leanest, overall and by project size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from typebench.contracts.models import RunResult
from typebench.present import text
from typebench.present.text import Comparison
from typebench.stats.overall import Standings, standings

COLUMNS = ("Checker", "Time", "Memory", "Fastest on", "Leanest on")
SIZE_COLUMNS = ("Project size", "Projects", "Fastest", "Leanest")
LEGEND = (
    "Ratios are geometric means over the projects, to the lowest. Their 95% intervals cover "
    "run-to-run noise on these projects, and say nothing of others. A tie on a project counts for "
    "each checker in it. One that did not finish every project is left out."
)
_SIZES = {
    "Under 20,000 lines": (0, 20_000),
    "20,000 to 100,000 lines": (20_000, 100_000),
    "Over 100,000 lines": (100_000, math.inf),
}


@dataclass(frozen=True)
class Quantity:
    name: str
    superlative: str
    samples: Callable[[RunResult], Sequence[float]]


TIME = Quantity("time", "fastest", lambda run: [sample.wall_s for sample in run.samples])
MEMORY = Quantity("memory", "leanest", lambda run: run.memory.samples if run.memory else ())


def _timed(comparison: Comparison) -> dict[str, RunResult]:
    return {run.label: run for run in comparison.runs if run.timing}


@dataclass(frozen=True)
class Summary:
    """The same checkers on each project, all on one machine and under like conditions."""

    comparisons: list[Comparison]

    @cached_property
    def measured(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if _timed(comparison)]

    @cached_property
    def time(self) -> Standings | None:
        return self._standings(TIME)

    @cached_property
    def memory(self) -> Standings | None:
        return self._standings(MEMORY)

    @property
    def conditions(self) -> str:
        return (self.measured or self.comparisons)[0].conditions

    @property
    def started(self) -> datetime:
        return max(comparison.first.started for comparison in self.comparisons)

    @property
    def coverage(self) -> set[tuple[str, str]]:
        """Each checker, whatever its version, with each project that it was timed on."""
        return {(run.tool, run.project) for c in self.measured for run in _timed(c).values()}

    @property
    def title(self) -> str:
        return f"{len(self.labels)} checker{'s' * (len(self.labels) != 1)}, {self.conditions}"

    @property
    def projects(self) -> str:
        if len(self.measured) == 1:
            return self.measured[0].first.project
        return f"these {len(self.measured)} projects"

    @cached_property
    def labels(self) -> list[str]:
        runs = [run for comparison in self.measured for run in comparison.runs if run.offered]
        return list(dict.fromkeys(run.label for run in sorted(runs, key=text.by_version)))

    def _standings(self, quantity: Quantity) -> Standings | None:
        """Of those that finished every project, so that nobody gains by failing a hard one."""
        projects = [_timed(comparison) for comparison in self.measured]
        samples = {
            label: [quantity.samples(runs[label]) for runs in projects]
            for label in self.labels
            if all(label in runs and quantity.samples(runs[label]) for runs in projects)
        }
        return standings(dict(samples)) if len(samples) > 1 else None

    def _clause(self, found: Standings, quantity: Quantity, where: str = "") -> str:
        first, second, *_ = found.leaders if len(found.leaders) > 1 else found.ratios
        ratio = found.ratios[second]
        figure = text.with_interval(ratio, "×")
        if ratio.interval is None:
            return (
                f"{first} had the lowest {quantity.name}{where}, with {second} at {figure}, "
                f"but one round cannot show who is {quantity.superlative}."
            )
        if len(found.leaders) > 1:
            return (
                f"{text.listed(found.leaders)} are tied for {quantity.superlative}{where}: "
                f"{second} takes {figure} the {quantity.name} of {first}."
            )
        return (
            f"{first} is {quantity.superlative}{where}: "
            f"the next, {second}, takes {figure} its {quantity.name}."
        )

    def _answer(self, where: str) -> str:
        if self.time is None:
            return ""
        clauses = [self._clause(self.time, TIME, where)]
        if self.memory:
            clauses.append(self._clause(self.memory, MEMORY))
        return " ".join(clauses)

    @property
    def sentence(self) -> str:
        """Empty unless two checkers finished some project together.

        A checker that failed somewhere takes part only in a second answer, without that project.
        """
        shared = Summary([c for c in self.measured if _timed(c).keys() >= set(self.labels)])
        if len(shared.measured) == len(self.measured):
            return self._answer(f" on {self.projects}")
        answers: list[str] = []
        if answer := self._answer(""):
            answers.append(f"Of the checkers that finished {self.projects}, {answer}")
        if answer := shared._answer(""):
            answers.append(f"On the {len(shared.measured)} that every checker finished, {answer}")
        return "\n".join(answers)

    @property
    def caveats(self) -> list[str]:
        found: list[str] = []
        for label in self.labels:
            missing = [c.first.project for c in self.measured if label not in _timed(c)]
            if missing:
                found.append(f"{label} did not finish {text.listed(missing)}.")
        if unmeasured := [c.first.project for c in self.comparisons if not _timed(c)]:
            found.append(f"Nothing was timed on {text.listed(unmeasured)}.")
        if self.time and len(self.measured) > 1:
            first = next(iter(self.time.ratios))
            lost = [c.first.project for c in self.measured if (_timed(c)[first].rank or 1) > 1]
            if lost:
                found.append(f"Another checker was faster than {first} on {text.listed(lost)}.")
        runs = [run for comparison in self.measured for run in comparison.runs]
        skipped_work = any(run.proof and run.proof.skipped for run in runs)
        if skipped_work or any(comparison.as_configured for comparison in self.measured):
            found.append("Settings were the user's own, so the checkers' work differs.")
        if any(run.machine_was_busy for run in runs):
            found.append("The machine was busy with other work.")
        if not all(run.complete for run in runs):
            found.append("The measurement was interrupted.")
        return found

    @cached_property
    def _each_project(self) -> list["Summary"]:
        return [Summary([comparison]) for comparison in self.measured]

    @property
    def rows(self) -> list[list[str]]:
        """Under COLUMNS."""
        by_time = [project.time for project in self._each_project]
        by_memory = [project.memory for project in self._each_project]
        return [
            [
                label,
                _cell(self.time, label, TIME),
                _cell(self.memory, label, MEMORY),
                _wins(by_time, label),
                _wins(by_memory, label),
            ]
            for label in self.labels
        ]

    @property
    def size_rows(self) -> list[list[str]]:
        """Under SIZE_COLUMNS. Empty if every project is of one size."""
        rows: list[list[str]] = []
        for name, (least, most) in _SIZES.items():
            band = Summary([c for c in self.measured if least <= c.lines < most])
            if band.comparisons:
                projects = ", ".join(c.first.project for c in band.comparisons)
                if band.time and (out := [x for x in band.labels if x not in band.time.ratios]):
                    projects += f" (without {text.listed(out)})"
                rows.append([name, projects, _winner(band.time), _winner(band.memory)])
        return rows if len(rows) > 1 else []


def _cell(found: Standings | None, label: str, quantity: Quantity) -> str:
    if found is None:
        return text.NOTHING
    if label not in found.ratios:
        return "left out"
    ratio = found.ratios[label]
    is_first = label == found.leaders[0]
    if ratio.interval is None:
        return "lowest" if is_first else text.with_interval(ratio, "×")
    tie = ", tied" if label in found.leaders and len(found.leaders) > 1 else ""
    return (quantity.superlative if is_first else text.with_interval(ratio, "×")) + tie


def _shown_leaders(found: Standings) -> list[str]:
    """With no intervals, only the lowest."""
    return found.leaders if found.ratios[found.leaders[0]].interval else found.leaders[:1]


def _wins(projects: list[Standings | None], label: str) -> str:
    """A project that it failed counts as one that it did not win."""
    ranked = [found for found in projects if found]
    won = sum(label in _shown_leaders(found) for found in ranked)
    return f"{won} of {len(ranked)}" if ranked else text.NOTHING


def _winner(found: Standings | None) -> str:
    if found is None:
        return text.NOTHING
    leaders = _shown_leaders(found)
    if len(leaders) > 1:
        return f"{text.listed(leaders)}, tied"
    _, (second, ratio), *_ = found.ratios.items()
    return f"{leaders[0]}; then {second} at {text.with_interval(ratio, '×')}"


def _by_conditions(comparisons: Sequence[Comparison]) -> list[list[Comparison]]:
    """Those on one machine, in one scenario and on the same cores, each group oldest first."""
    groups: dict[object, list[Comparison]] = {}
    for comparison in sorted(comparisons, key=lambda c: c.first.started):
        first = comparison.first
        key = (first.environment.machine_id, first.scenario, first.thread_mode, first.cores)
        groups.setdefault((*key, comparison.as_configured), []).append(comparison)
    return list(groups.values())


def _supersedes(later: Summary, earlier: Summary) -> bool:
    return later.started > earlier.started and later.coverage >= earlier.coverage


def summaries(comparisons: Sequence[Comparison]) -> list[Summary]:
    """One for each set of checkers that ran together, from its latest run on each project.

    Those with the most projects come first. One that a later one wholly repeats is dropped.
    """
    found: list[Summary] = []
    for group in _by_conditions(comparisons):
        fields: dict[frozenset[str], dict[str, Comparison]] = {}
        for comparison in group:
            labels = frozenset(run.label for run in comparison.runs)
            fields.setdefault(labels, {})[comparison.first.project] = comparison
        every = [Summary([latest[name] for name in sorted(latest)]) for latest in fields.values()]
        found += [one for one in every if not any(_supersedes(other, one) for other in every)]
    return sorted(found, key=lambda summary: (len(summary.measured), summary.started), reverse=True)
