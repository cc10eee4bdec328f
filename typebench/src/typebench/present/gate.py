"""The regression gate's result in words."""

from typebench.contracts.models import Finding, GateResult, RunResult
from typebench.contracts.taxonomy import Verdict
from typebench.present import text
from typebench.stats.sequential import MIN_PAIRS

COLUMNS = ("", "Baseline", "Candidate", "Ratio", "Interval", "Pairs", "Verdict")


def failures(gate: GateResult) -> list[RunResult]:
    return [run for run in (gate.baseline, gate.candidate) if run.failed]


def headline(gate: GateResult) -> str:
    if any(run.project_is_at_fault for run in failures(gate)):
        return "Failed: the project could not be set up"
    if gate.candidate.failed and gate.baseline.failed:
        return "Failed: neither side finished"
    if gate.candidate.failed or gate.baseline.failed:
        return f"Failed: the {'candidate' if gate.candidate.failed else 'baseline'} did not finish"
    speed = {
        Verdict.FASTER: "the candidate is faster",
        Verdict.SLOWER: "the candidate is slower",
        Verdict.SAME: f"the same speed, within {100 * gate.margin:g}%",
    }.get(gate.verdict, "speed is inconclusive")
    memory = {
        Verdict.LARGER: "; it uses more memory",
        Verdict.SMALLER: "; it uses less memory",
    }.get(gate.memory.verdict, "")
    return f"{'Passed' if gate.passed else 'Failed'}: {speed}{memory}"


def _row(name: str, sides: list[str], finding: Finding) -> list[str]:
    low, high = finding.interval or (0, 0)
    return [
        name,
        *sides,
        f"{finding.ratio:.3f}×" if finding.ratio else text.NOTHING,
        f"{low:.3f}\N{EN DASH}{high:.3f}" if finding.interval else text.NOTHING,
        str(finding.pairs),
        finding.verdict,
    ]


def rows(gate: GateResult) -> list[list[str]]:
    sides = (gate.baseline, gate.candidate)
    times = [text.seconds(run.timing.wall_s.value if run.timing else None) for run in sides]
    peaks = [text.mebibytes(run.memory.peak_bytes) for run in sides if run.memory]
    found = [_row("Time", times, gate)] if gate.pairs else []
    return found + ([_row("Memory", peaks, gate.memory)] if gate.memory.pairs else [])


def notes(gate: GateResult) -> list[str]:
    comparison = text.Comparison([gate.baseline, gate.candidate])
    found = [
        f"{comparison.title}. Baseline: {gate.baseline.label}. Candidate: {gate.candidate.label}.",
    ]
    if failures(gate):
        return found
    found.append(
        f"Ratios are medians of candidate over baseline, with {gate.confidence:.0%} intervals that "
        f"hold under early stopping. The margin is {100 * gate.margin:g}%."
    )
    memory_undecided = gate.memory.pairs and gate.memory.verdict is Verdict.INCONCLUSIVE
    if gate.verdict is Verdict.INCONCLUSIVE or memory_undecided:
        found.append(
            f"The budget of {gate.budget_s:g} s ran out. A verdict takes at least {MIN_PAIRS} "
            "pairs, and more on a noisy machine: raise --budget."
        )
    return found
