"""A bisection in words."""

import re

from typebench.contracts.reports import BisectResult, BisectStep
from typebench.present import gate, text
from typebench.present.blocks import Block, Heading, Paragraph, Table, notes

_MOST_SUSPECTS_NAMED = 8


def _short(candidate: str) -> str:
    if candidate == "git:":
        return "the working tree"
    return re.sub(r"^git:([0-9a-f]{12})[0-9a-f]+$", r"\1", candidate)


def _row(step: BisectStep) -> list[str]:
    figures = gate.figures(step.gate) if step.gate else [text.NOTHING] * 3
    return [_short(step.candidate), step.outcome, *figures]


def headline(result: BisectResult) -> str:
    kind = "commit" if result.tool else "release"
    if result.first_slower:
        return f"The first slower {kind} is {_short(result.first_slower)}."
    if suspects := list(map(_short, result.suspects)):
        named = ", ".join(suspects)
        if len(suspects) > _MOST_SUSPECTS_NAMED:
            named = f"the {len(suspects)} from {suspects[0]} to {suspects[-1]}"
        return f"The first slower {kind} is one of {named}. Skipped steps leave it open."
    bad, good = _short(result.candidates[-1]), _short(result.good)
    if result.steps[0].outcome == "good":
        return f"Nothing to find: {bad} is no slower than {good}, within the margin."
    return f"The search did not start: {bad} was not shown to be slower than {good}."


def report(result: BisectResult) -> list[Block]:
    steps = sorted(result.steps, key=lambda step: result.candidates.index(step.candidate))
    reasons = [f"Skipped {_short(s.candidate)}: {s.reason}" for s in steps if s.reason]
    if any(step.reason == "inconclusive" for step in steps):
        reasons.append("To decide such steps, raise --budget or pass --metric instructions.")
    columns = ("Candidate", "Outcome", "Ratio", "Interval", "Pairs")
    return [
        Heading(f"{result.project.name}: against {_short(result.good)}"),
        Table(columns, list(map(_row, steps)), text_columns=2),
        *notes(reasons),
        Paragraph(headline(result), "bold"),
    ]
