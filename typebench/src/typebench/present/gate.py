"""The regression gate's result in words."""

import statistics

from typebench.contracts.models import DiagnosticChange, Finding, GateResult, RunResult
from typebench.contracts.taxonomy import Metric, Verdict
from typebench.present import text
from typebench.present.blocks import Block, Excerpt, Failure, Paragraph, Table, message_lines, notes
from typebench.present.work import skipped_work
from typebench.stats.counts import LOOKS
from typebench.stats.sequential import MIN_PAIRS

COLUMNS = ("", "Baseline", "Candidate", "Ratio", "Interval", "Pairs", "Verdict")
_MOST_DIAGNOSTICS = 10
_CHANGES = {
    Metric.TIME: {
        Verdict.FASTER: "the candidate is faster",
        Verdict.SLOWER: "the candidate is slower",
        Verdict.SAME: "the same speed",
        Verdict.INCONCLUSIVE: "speed is inconclusive",
    },
    Metric.INSTRUCTIONS: {
        Verdict.FASTER: "the candidate runs fewer instructions",
        Verdict.SLOWER: "the candidate runs more instructions",
        Verdict.SAME: "the same number of instructions",
        Verdict.INCONCLUSIVE: "instructions are inconclusive",
    },
}


def failures(gate: GateResult) -> list[RunResult]:
    return [run for run in (gate.baseline, gate.candidate) if run.failed]


def headline(gate: GateResult) -> str:
    if any(run.project_is_at_fault for run in failures(gate)):
        return "Failed: the project could not be set up"
    if gate.candidate.failed and gate.baseline.failed:
        return "Failed: neither side finished"
    if gate.candidate.failed or gate.baseline.failed:
        return f"Failed: the {'candidate' if gate.candidate.failed else 'baseline'} did not finish"
    if gate.unstable:
        return "Refused: the count of instructions is too unstable to judge by"
    speed = _CHANGES[gate.metric][gate.verdict]
    if gate.verdict is Verdict.SAME:
        speed += f", within {100 * gate.margin:g}%"
    memory = {
        Verdict.LARGER: "; it uses more memory",
        Verdict.SMALLER: "; it uses less memory",
    }.get(gate.memory.verdict, "")
    return f"{'Passed' if gate.passed else 'Failed'}: {speed}{memory}"


def figures(finding: Finding) -> list[str]:
    """The ratio, its interval and the pairs. A narrow interval gets one more decimal."""
    low, high = finding.interval or (0, 1)
    decimals = 4 if 0 < high - low < 0.005 else 3
    return [
        f"{finding.ratio:.{decimals}f}×" if finding.ratio else text.NOTHING,
        f"{low:.{decimals}f}\N{EN DASH}{high:.{decimals}f}" if finding.interval else text.NOTHING,
        str(finding.pairs),
    ]


def _amount(run: RunResult) -> str:
    if run.instructions:
        return f"{statistics.geometric_mean(run.instructions.samples):,.0f}"
    return text.seconds(run.timing.wall_s.value if run.timing else None)


def _rows(gate: GateResult) -> list[list[str]]:
    sides = (gate.baseline, gate.candidate)
    found: list[list[str]] = []
    if gate.pairs:
        verdict = "refused" if gate.unstable else gate.verdict
        found.append([gate.metric.capitalize(), *map(_amount, sides), *figures(gate), verdict])
    if gate.memory.pairs:
        peaks = [text.mebibytes(run.memory.peak_bytes) for run in sides if run.memory]
        found.append(["Memory", *peaks, *figures(gate.memory), gate.memory.verdict])
    return found


def _method(gate: GateResult) -> list[str]:
    mean = "medians" if gate.metric is Metric.TIME else "those"
    found = [
        f"Ratios are {mean} of candidate over baseline, with {gate.confidence:.0%} intervals that "
        f"hold under early stopping. The margin is {100 * gate.margin:g}%."
    ]
    if counted := gate.candidate.instructions:
        found.append(
            f"Instructions are not seconds: this count ({counted.counter}) leaves out cache "
            "misses, the kernel, waiting and parallelism."
        )
    if gate.noise is not None:
        found.append(f"From run to run the count varied by {100 * gate.noise:.2g}%.")
    undecided = [gate.verdict, *([gate.memory.verdict] if gate.memory.pairs else [])]
    if gate.unstable:
        found.append("That is over half the margin. Use --metric time, or a wider --margin.")
    elif gate.metric is Metric.INSTRUCTIONS and gate.pairs >= LOOKS[-1]:
        if gate.verdict is Verdict.INCONCLUSIVE:
            found.append("The change is too near the margin to tell on which side it lies.")
    elif Verdict.INCONCLUSIVE in undecided:
        fewest = LOOKS[0] if counted and gate.verdict is Verdict.INCONCLUSIVE else MIN_PAIRS
        found.append(
            f"The budget of {gate.budget_s:g} s ran out. A verdict takes at least {fewest} "
            "pairs, and more on a noisy machine: raise --budget."
        )
    return found


def _diagnostics(change: DiagnosticChange) -> list[Block]:
    if not (change.appeared or change.vanished):
        return [Paragraph("No diagnostic appeared or vanished.")]
    counts = f"{len(change.appeared):,} appeared and {len(change.vanished):,} vanished"
    lines = message_lines(change.appeared, _MOST_DIAGNOSTICS, "+ ")
    lines += message_lines(change.vanished, _MOST_DIAGNOSTICS, "- ")
    return [
        Paragraph(f"Of diagnostics, {counts}. That does not affect the verdict."),
        Excerpt(lines),
    ]


def details(gate: GateResult) -> list[Block]:
    """Everything but the headline."""
    title = text.Comparison([gate.baseline, gate.candidate]).title
    sides = f"{title}. Baseline: {gate.baseline.label}. Candidate: {gate.candidate.label}."
    if failures(gate):
        return [*notes([sides]), *map(Failure, failures(gate))]
    blocks = notes([sides, *skipped_work([gate.baseline, gate.candidate]), *_method(gate)])
    if rows := _rows(gate):
        blocks.insert(0, Table(COLUMNS, rows))
    return blocks + (_diagnostics(gate.diagnostics) if gate.diagnostics else [])


def report(gate: GateResult) -> list[Block]:
    return [Paragraph(headline(gate), "bold" if gate.passed else "bold red"), *details(gate)]
