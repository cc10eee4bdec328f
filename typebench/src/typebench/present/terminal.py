"""Tables for the terminal. Everything is passed as Text, so nothing is read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from typebench.contracts.models import GateResult, Results, RunResult
from typebench.engine.doctor import Capability
from typebench.present import gate, text

_WIDTH_FOR_ONE_LINE_ROWS = 118
_DETAIL_LINES = 12


def say(console: Console, words: str, style: str = "") -> None:
    console.print(Text(text.printable(words), style), soft_wrap=True)


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(columns):
        table.add_column(
            column, justify="left" if index < text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(text.printable(cell)) for cell in row))
    return table


def _show_failures(console: Console, runs: Iterable[RunResult]) -> None:
    for run in runs:
        say(console, f"{text.culprit(run)}: {text.failure(run)}", "bold red")
        lines = (run.error_detail or "").splitlines()
        if len(lines) > _DETAIL_LINES:
            lines[_DETAIL_LINES // 2 : -_DETAIL_LINES // 2] = ["[...]"]
        say(console, "\n".join(f"  {line}" for line in lines))


def show_runs(console: Console, runs: list[RunResult]) -> None:
    comparison = text.Comparison(runs)
    gap = " " if console.width >= _WIDTH_FOR_ONE_LINE_ROWS else "\n"
    rows = [text.row(run, gap) for run in runs]
    for cells in rows:
        cells[0] = cells[0].replace(" ", gap, 1)
    say(console, f"\n{comparison.title}", "bold")
    console.print(_table(text.COLUMNS, rows, text_columns=2))
    say(console, "\n".join(comparison.notes), "dim")
    _show_failures(console, comparison.failures)


def show_results(console: Console, results: Results) -> None:
    for comparison in text.comparisons(results):
        show_runs(console, comparison.runs)


def show_gate(console: Console, result: GateResult) -> None:
    say(console, gate.headline(result), "bold" if result.passed else "bold red")
    if rows := gate.rows(result):
        console.print(_table(gate.COLUMNS, rows))
    say(console, "\n".join(gate.notes(result)), "dim")
    _show_failures(console, gate.failures(result))


def show_capabilities(console: Console, capabilities: Iterable[Capability]) -> None:
    rows = [(item.name, "yes" if item.available else "no", item.detail) for item in capabilities]
    console.print(_table(("Check", "OK", "Detail"), rows, text_columns=3))
