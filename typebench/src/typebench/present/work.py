"""Notes for under a table: what work its checkers did, and where that was not the same."""

from collections.abc import Sequence

from typebench.contracts.models import ProjectInfo, RunResult
from typebench.contracts.taxonomy import Scenario
from typebench.corpus.catalog import CORPUS

_NAMES_SHOWN = 8


def project_of(runs: Sequence[RunResult]) -> ProjectInfo | None:
    """A checker that could not be installed never met the project."""
    return next((run.project_info for run in runs if run.project_info), None)


def work_notes(runs: Sequence[RunResult]) -> list[str]:
    if not (info := project_of(runs)):
        return []
    timed = [run for run in runs if run.timing]
    return [
        # An ignored configuration may be why a checker failed.
        *_configuration_notes(runs, info),
        *_proof_notes(timed, info),
        *_tuning_notes(timed),
        *_known_causes(runs, info),
    ]


def _configuration_notes(runs: Sequence[RunResult], info: ProjectInfo) -> list[str]:
    tools = sorted({run.tool for run in runs if run.offered})
    own = [f"{tool}: {info.configurations[tool]}" for tool in tools if tool in info.configurations]
    if not info.as_configured:
        ignored = f"Ignored the project's configuration ({'; '.join(own)})"
        return [f"{ignored}. --as-configured follows it."] if own else []
    notes = ["The work differs between checkers, as each follows the project's configuration."]
    notes += [f"Configured by the project: {'; '.join(own)}."] if own else []
    if stock := [tool for tool in tools if tool not in info.configurations]:
        notes.append(f"With stock rules on the same files: {', '.join(stock)}.")
    return notes


def skipped_work(runs: Sequence[RunResult]) -> list[str]:
    return [
        f"{run.label} did less work, as it was set to: it {'; '.join(run.proof.skipped)}."
        for run in runs
        if run.proof and run.proof.skipped
    ]


def _proof_notes(timed: Sequence[RunResult], info: ProjectInfo) -> list[str]:
    proofs = {run.label: run.proof for run in timed if run.proof}
    notes = skipped_work(timed)
    if whole := [proof for proof in proofs.values() if not proof.skipped]:
        notes.append(
            f"Each {'other' if notes else 'ranked'} checker reported every reachable one of "
            f"{whole[0].planted:,} planted errors."
        )
    if missing := sorted({name for proof in proofs.values() for name in proof.unresolved_imports}):
        more = f" and {len(missing) - _NAMES_SHOWN} more" if len(missing) > _NAMES_SHOWN else ""
        notes.append(f"Imports left unresolved: {', '.join(missing[:_NAMES_SHOWN])}{more}.")
    return notes + [
        f"{run.label} counted {run.files} files, so it has no lines per second."
        for run in timed
        if run.files and run.files > info.files
    ]


def _tuning_notes(timed: Sequence[RunResult]) -> list[str]:
    chosen = [
        f"{run.label} {run.tuning.chosen}"
        + " (it failed with workers)" * (not run.tuning.parallel_s)
        for run in timed
        if run.tuning
    ]
    return [f"The better setting in a trial beforehand: {', '.join(chosen)}."] if chosen else []


def _known_causes(runs: Sequence[RunResult], info: ProjectInfo) -> list[str]:
    """A cause holds for the checker's version and the release that it was found with."""
    return [
        f"{run.label}: {project.outliers[run.spec]}"
        for project in CORPUS.values()
        for run in runs
        if project.release == info.origin and run.scenario is Scenario.COLD
        if run.spec in project.outliers
    ]
