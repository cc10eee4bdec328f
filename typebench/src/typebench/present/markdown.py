"""Shows blocks as Markdown, for documents and pull requests."""

import re
from collections.abc import Iterable, Sequence

from typebench.contracts.models import GateResult, Results
from typebench.present import gate, text
from typebench.present.blocks import Block, Excerpt, Failure, Heading, Paragraph, Table
from typebench.present.results import comparison_blocks, summary_tables, trend_blocks
from typebench.present.summary import summaries
from typebench.present.trends import trends


def _escaped(words: str) -> str:
    words = re.sub(r"([\\`*_\[\]<>|&#~$!])", r"\\\1", " ".join(text.printable(words).split()))
    # A backslash does not stop a mention from notifying someone.
    return words.replace("@", "@\N{WORD JOINER}")


def _table(table: Table) -> str:
    rule = ["---" if at < table.text_columns else "--:" for at in range(len(table.columns))]
    head, *body = ([_escaped(cell) for cell in row] for row in (table.columns, *table.rows))
    return "\n".join(f"| {' | '.join(line)} |" for line in (head, rule, *body))


def _fenced(words: str) -> str:
    words = text.printable(words)
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", words))])
    return f"{fence}text\n{words}\n{fence}"


def _block(block: Block, level: int) -> str:
    match block:
        case Heading(words):
            return f"{'#' * level} {_escaped(words)}"
        case Paragraph(words, _):
            return _escaped(words)
        case Table():
            return _table(block)
        case Excerpt(lines):
            return _fenced("\n".join(lines))
        case Failure(run):
            culprit = _escaped(text.culprit(run))
            return f"**{culprit}**: {text.failure(run)}\n\n{_fenced(run.error_detail or '')}"


def markdown(blocks: Iterable[Block], level: int = 2) -> str:
    """`level` is that of the headings."""
    return "\n\n".join(_block(block, level) for block in blocks) + "\n"


def summary_blocks(files: Sequence[Results]) -> list[Block]:
    blocks: list[Block] = []
    for summary in summaries([c for results in files for c in text.comparisons(results)]):
        if summary.sentence:
            blocks += [
                Heading(f"Summary: {summary.title}"),
                Paragraph(" ".join([summary.sentence, *summary.caveats])),
                *summary_tables(summary),
            ]
    return blocks


def results_markdown(files: Sequence[Results]) -> str:
    blocks = summary_blocks(files)
    for results in files:
        if missing := text.unmeasured(results):
            blocks.append(Paragraph(f"Planned but not in this file: {', '.join(missing)}."))
        for comparison in text.comparisons(results):
            first = comparison.first
            where = f"{text.machine(first.environment)}, {first.started:%Y-%m-%d}."
            blocks += [*comparison_blocks(comparison), Paragraph(where)]
    for trend in trends([c for results in files for c in text.comparisons(results)]):
        blocks += trend_blocks(trend)
    return f"# typebench results\n\n{markdown(blocks)}"


def gate_markdown(result: GateResult) -> str:
    title = f"### typebench \N{MIDDLE DOT} {gate.headline(result)}"
    return f"{title}\n\n{markdown(gate.details(result), level=4)}"
