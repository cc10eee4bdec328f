"""What each checker reports, where they agree, and what a switch would gain and lose."""

from collections import Counter

from typebench.contracts.reports import CheckerDiagnostics, DiagnosticsResult
from typebench.present import text
from typebench.present.blocks import (
    Block,
    Excerpt,
    Failure,
    Heading,
    Paragraph,
    Table,
    message_lines,
    notes,
)
from typebench.suite.listing import flagged_lines, on_other_lines


def _by_rule(checkers: list[CheckerDiagnostics], limit: int | None) -> list[Block]:
    rows: list[list[str]] = []
    for checker in checkers:
        rules = Counter(message.rule or "(no rule)" for message in checker.messages)
        shown = [f"{rule} {count:,}" for rule, count in rules.most_common(limit)]
        if more := len(rules) - len(shown):
            shown.append(f"and {more} more")
        rows.append([checker.run.label, ", ".join(shown) or "none"])
    return [Heading("By rule"), Table(("Checker", "Rules"), rows, text_columns=2)]


def _by_file(checkers: list[CheckerDiagnostics], limit: int | None) -> list[Block]:
    counts = [Counter(message.path for message in checker.messages) for checker in checkers]
    totals = sum(counts, Counter[str]())
    paths = [path for path, _ in totals.most_common(limit)]
    rows = [[path, *(f"{count[path]:,}" for count in counts)] for path in paths]
    if others := totals.keys() - paths:
        rest = [f"{sum(count[path] for path in others):,}" for count in counts]
        rows.append([f"{len(others):,} more", *rest])
    labels = [checker.run.label for checker in checkers]
    return [Heading("By file"), Table(("File", *labels), rows)] if rows else []


def _agreement(checkers: list[CheckerDiagnostics], limit: int | None) -> list[Block]:
    lines = {checker.run.label: flagged_lines(checker.messages) for checker in checkers}
    votes = Counter(line for flagged in lines.values() for line in flagged)
    rows = [
        [
            label,
            *(f"{len(flagged & other):,}" for other in lines.values()),
            f"{sum(votes[line] == 1 for line in flagged):,}",
        ]
        for label, flagged in lines.items()
    ]
    blocks: list[Block] = [
        Heading("Lines that both checkers flag"),
        Table(("", *lines, "No other"), rows),
    ]
    agreed = sorted((line for line in votes if votes[line] > 1), key=lambda at: (-votes[at], at))
    shown: list[str] = []
    for path, number in agreed[:limit]:
        labels = [label for label, flagged in lines.items() if (path, number) in flagged]
        shown.append(f"{path}:{number}: {'all' if labels == list(lines) else ', '.join(labels)}")
    if more := len(agreed) - len(shown):
        shown.append(f"and {more:,} more")
    return [*blocks, Heading("Lines that most agree on"), Excerpt(shown)] if shown else blocks


def _switching(result: DiagnosticsResult, limit: int | None) -> list[Block]:
    current = next((c for c in result.finished if c.run.label == result.current), None)
    if current is None:
        advice = "Name the checker in use with --current, to see what is new and what is lost."
        failed = f"{result.current} is in use and failed, so nothing is compared with it."
        return [Paragraph(failed if result.current else advice)]
    examples: list[Block] = []
    rows: list[list[str]] = []
    for checker in result.finished:
        if checker is current:
            continue
        new = on_other_lines(checker.messages, current.messages)
        lost = on_other_lines(current.messages, checker.messages)
        kept = len(current.messages) - len(lost)
        rows.append([checker.run.label, f"{len(new):,}", f"{len(lost):,}", f"{kept:,}"])
        if lines := message_lines(new, limit, "new  ") + message_lines(lost, limit, "lost "):
            examples += [Heading(f"From {result.current} to {checker.run.label}"), Excerpt(lines)]
    return [
        *examples,
        Heading(f"Switching from {result.current}, which reports {len(current.messages):,}"),
        Table(("To", "New", "Lost", "Kept"), rows),
    ]


def _caveats(result: DiagnosticsResult) -> list[str]:
    found = [
        "Counts are not ranked: a diagnostic may be a real error or a false alarm, so read them.",
        "Checkers agree where they flag the same line. A statement over several lines is one line.",
    ]
    for checker in result.finished:
        run, listed = checker.run, len(checker.messages)
        if run.diagnostics is not None and run.diagnostics > listed:
            found.append(
                f"{run.label} counted {run.diagnostics:,}, of which {listed:,} have a line."
            )
        if run.proof and run.proof.skipped:
            found.append(f"With its settings, {run.label} {'; '.join(run.proof.skipped)}.")
    info = next((c.run.project_info for c in result.finished), None)
    if info and info.configurations and not info.as_configured:
        ignored = text.listed(sorted(set(info.configurations.values())))
        found.append(f"These are stock rules. To follow {ignored}, pass --as-configured.")
    return found


def report(result: DiagnosticsResult, limit: int | None) -> list[Block]:
    """`limit` bounds each list. What a switch costs comes last, where a terminal leaves it."""
    checkers = sorted(result.finished, key=lambda checker: text.by_version(checker.run))
    blocks: list[Block] = [Failure(c.run) for c in result.checkers if c.run.failed]
    if not checkers:
        return blocks
    totals = [
        [c.run.label, f"{len(c.messages):,}", f"{len({m.path for m in c.messages}):,}"]
        for c in checkers
    ]
    overview: list[Block] = [
        Heading(f"{result.project.name}: diagnostics"),
        Table(("Checker", "Diagnostics", "In files"), totals),
        *_by_rule(checkers, limit),
        *_by_file(checkers, limit),
    ]
    if len(result.checkers) > 1:
        overview += [*_agreement(checkers, limit), *_switching(result, limit)]
    return [*overview, *notes(_caveats(result)), *blocks]
