"""A checker's full list of diagnostics, and what changed between two lists."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache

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


def list_messages(contender: Contender) -> Listing:
    """From a cold run on the unplanted sources. A failure goes into the contender's record."""
    adapter, project = contender.trial.adapter, contender.trial.project
    cold = replace(contender.trial.conditions, scenario=Scenario.COLD)
    outputs: list[RawRun] = []

    def keeping_output(invocation: Invocation) -> RawRun:
        outputs.append(invocation.run())
        return outputs[-1]

    @cache
    def lines_of(path: str) -> list[bytes]:
        return project.files.get(path, b"").splitlines()

    with scratch_folder() as scratch:
        trial = CommandTrial(adapter, project, cold, scratch)
        seen = contender.attempt(FailurePhase.PROBE, lambda: trial.run(keeping_output))
    if seen is None or not adapter.reads_sources:
        return Listing(adapter.name, [])
    contender.result.result_class = seen.result_class
    contender.result.diagnostics = seen.diagnostics
    found: list[Located] = []
    for item in sorted(trial.diagnostics(outputs[-1]), key=lambda item: (item.path, item.line)):
        message = Message(path=item.path, line=item.line, rule=item.code, text=item.message)
        code = b"".join(lines_of(item.path)[item.line - 1 : item.line]).strip()
        found.append(Located(message, code))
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


def on_other_lines(messages: list[Message], others: list[Message]) -> list[Message]:
    """Two checkers share neither rules nor wording, so they agree only in flagging a line."""
    flagged = {(message.path, message.line) for message in others}
    return [message for message in messages if (message.path, message.line) not in flagged]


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
