"""Markdown for documents and pull requests."""

import re
from collections.abc import Iterable, Sequence

from typebench.contracts.models import GateResult, Results, RunResult
from typebench.present import gate, text


def _escaped(words: str) -> str:
    words = re.sub(r"([\\`*_\[\]<>|&#~$!])", r"\\\1", " ".join(text.printable(words).split()))
    # A backslash does not stop a mention from notifying someone.
    return words.replace("@", "@\N{WORD JOINER}")


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---", *["--:"] * (len(columns) - 1)]]
    lines += [[_escaped(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _failure(run: RunResult) -> str:
    detail = text.printable(run.error_detail or "")
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", detail))])
    culprit = _escaped(text.culprit(run))
    return f"**{culprit}**: {text.failure(run)}\n\n{fence}text\n{detail}\n{fence}"


def results_markdown(files: Sequence[Results]) -> str:
    blocks = ["# typebench results"]
    for results in files:
        if missing := text.unmeasured(results):
            blocks.append(_escaped(f"Planned but not in this file: {', '.join(missing)}."))
        for comparison in text.comparisons(results):
            first = comparison.first
            where = f"{text.machine(first.environment)}, {first.started:%Y-%m-%d}."
            blocks += [
                f"## {_escaped(comparison.title)}",
                _table(text.COLUMNS, map(text.row, comparison.runs)),
                _escaped(" ".join([*comparison.notes, where])),
                *map(_failure, comparison.failures),
            ]
    return "\n\n".join(blocks) + "\n"


def gate_markdown(result: GateResult) -> str:
    blocks = [f"### typebench \N{MIDDLE DOT} {gate.headline(result)}"]
    if rows := gate.rows(result):
        blocks.append(_table(gate.COLUMNS, rows))
    blocks += [*map(_escaped, gate.notes(result)), *map(_failure, gate.failures(result))]
    return "\n\n".join(blocks) + "\n"
