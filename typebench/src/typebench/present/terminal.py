"""Shows blocks in the terminal. Everything is passed as Text, so nothing is read as markup."""

from collections.abc import Iterable

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from typebench.contracts.models import Results, RunResult
from typebench.engine.doctor import Capability
from typebench.present import text
from typebench.present.blocks import Block, Excerpt, Failure, Heading, Paragraph, Table, notes
from typebench.present.results import comparison_blocks, summary_tables
from typebench.present.summary import summaries

_WIDTH_FOR_ONE_LINE_ROWS = 118
_DETAIL_LINES = 12


def say(console: Console, words: str, style: str = "") -> None:
    console.print(Text(text.printable(words), style), soft_wrap=True)


def _table(block: Table) -> rich.table.Table:
    table = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for index, column in enumerate(block.columns):
        justify = "left" if index < block.text_columns else "right"
        table.add_column(Text(text.printable(column)), justify=justify, overflow="fold")
    for row in block.rows:
        table.add_row(*(Text(text.printable(cell)) for cell in row))
    return table


def show(console: Console, blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block:
            case Heading(words):
                say(console, f"\n{words}", "bold")
            case Paragraph(words, style):
                say(console, words, style)
            case Table():
                console.print(_table(block))
            case Excerpt(lines):
                say(console, "\n".join(f"  {line}" for line in lines))
            case Failure(run):
                say(console, f"{text.culprit(run)}: {text.failure(run)}", "bold red")
                lines = (run.error_detail or "").splitlines()
                if len(lines) > _DETAIL_LINES:
                    lines[_DETAIL_LINES // 2 : -_DETAIL_LINES // 2] = ["[...]"]
                show(console, [Excerpt(lines)])


def show_runs(console: Console, runs: list[RunResult]) -> None:
    gap = " " if console.width >= _WIDTH_FOR_ONE_LINE_ROWS else "\n"
    show(console, comparison_blocks(text.Comparison(runs), gap))


def show_results(console: Console, results: Results) -> None:
    """It ends with the sentence that the site opens with."""
    comparisons = text.comparisons(results)
    for comparison in comparisons:
        show_runs(console, comparison.runs)
    for summary in reversed(summaries(comparisons)):
        if summary.sentence:
            show(console, [Heading(f"Summary: {summary.title}"), *summary_tables(summary)])
            show(console, [*notes(summary.caveats), Paragraph(summary.sentence, "bold")])


def show_capabilities(console: Console, capabilities: Iterable[Capability]) -> None:
    rows = [(item.name, "yes" if item.available else "no", item.detail) for item in capabilities]
    show(console, [Table(("Check", "OK", "Detail"), rows, text_columns=3)])
