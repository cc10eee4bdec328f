"""A checker's full list of diagnostics, and what changed between two lists."""

import tokenize
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

from typebench.contracts.models import DiagnosticChange, Message
from typebench.contracts.outcome import RawRun
from typebench.contracts.scratch import scratch_folder
from typebench.contracts.taxonomy import FailurePhase, Scenario
from typebench.engine.collector import Contender
from typebench.engine.trials.command import CommandTrial
from typebench.engine.wrapper import Invocation


@dataclass(frozen=True)
class Located:
    """A message with the code that it is about, by which it is known after its line has moved."""

    message: Message
    code: bytes


@dataclass(frozen=True)
class Listing:
    tool: str
    found: list[Located]


def _statement_starts(lines: list[bytes]) -> list[int]:
    """The lines that continue no other. Past a syntax error, that is every line."""
    continued: set[int] = set()
    start = 0
    ignored = (tokenize.ENCODING, tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)
    with suppress(SyntaxError, tokenize.TokenError, UnicodeDecodeError):
        for token in tokenize.tokenize((line + b"\n" for line in lines).__next__):
            if token.type == tokenize.NEWLINE:
                continued.update(range(start + 1, token.end[0] + 1) if start else ())
                start = 0
            elif token.type not in ignored:
                start = start or token.start[0]
    return [number for number in range(1, len(lines) + 1) if number not in continued]


def list_messages(contender: Contender) -> Listing:
    """From a cold run on the unplanted sources. A failure goes into the contender's record."""
    adapter, project = contender.trial.adapter, contender.trial.project
    cold = replace(contender.trial.conditions, scenario=Scenario.COLD)
    outputs: list[RawRun] = []

    def keeping_output(invocation: Invocation) -> RawRun:
        outputs.append(invocation.run())
        return outputs[-1]

    with scratch_folder() as scratch:
        trial = CommandTrial(adapter, project, cold, scratch)
        seen = contender.attempt(FailurePhase.PROBE, lambda: trial.run(keeping_output))
    if seen is None or not adapter.reads_sources:
        return Listing(adapter.name, [])
    contender.result.result_class = seen.result_class
    contender.result.diagnostics = seen.diagnostics
    reported = sorted(trial.diagnostics(outputs[-1]), key=lambda item: (item.path, item.line))
    found: list[Located] = []
    for path, items in groupby(reported, key=lambda item: item.path):
        lines = trial.files.get(path, b"").splitlines()
        starts = _statement_starts(lines)
        for item in items:
            is_inside = 1 <= item.line <= len(lines)
            message = Message(
                path=trial.cited(path),
                line=item.line,
                statement=starts[bisect_right(starts, item.line) - 1] if is_inside else item.line,
                rule=item.code,
                text=trial.cited(item.message),
            )
            found.append(Located(message, lines[item.line - 1].strip() if is_inside else b""))
    return Listing(adapter.name, found)


def _unmatched(
    old: list[Located], new: list[Located], key: Callable[[Located], Hashable]
) -> tuple[list[Located], list[Located]]:
    """What is left of each list once items with equal keys have cancelled, one for one."""
    waiting: dict[Hashable, list[Located]] = defaultdict(list)
    for item in old:
        waiting[item.message.path, item.code, key(item)].append(item)
    appeared: list[Located] = []
    for item in new:
        if matches := waiting[item.message.path, item.code, key(item)]:
            matches.pop()
        else:
            appeared.append(item)
    return [item for items in waiting.values() for item in items], appeared


def flagged_lines(messages: list[Message]) -> set[tuple[str, int]]:
    """Checkers pick different lines of one long statement, so its first line stands for all."""
    return {(message.path, message.statement) for message in messages}


def on_other_lines(messages: list[Message], others: list[Message]) -> list[Message]:
    """Two checkers share neither rules nor wording, so they agree only in flagging a line."""
    flagged = flagged_lines(others)
    return [message for message in messages if (message.path, message.statement) not in flagged]


def what_changed(baseline: Listing, candidate: Listing) -> DiagnosticChange:
    """A diagnostic that has only moved, or been reworded, has neither appeared nor vanished."""
    old, new = baseline.found, candidate.found
    if baseline.tool == candidate.tool:
        # From the closest match to the loosest, so that the right one of two twins is left over.
        old, new = _unmatched(old, new, lambda i: (i.message.rule, i.message.text, i.message.line))
        old, new = _unmatched(old, new, lambda i: (i.message.rule, i.message.text))
        old, new = _unmatched(old, new, lambda i: i.message.rule)
    vanished = sorted((item.message for item in old), key=lambda m: (m.path, m.line))
    appeared = [item.message for item in new]
    if baseline.tool == candidate.tool:
        return DiagnosticChange(appeared=appeared, vanished=vanished)
    return DiagnosticChange(
        appeared=on_other_lines(appeared, vanished), vanished=on_other_lines(vanished, appeared)
    )
