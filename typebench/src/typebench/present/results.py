"""Comparisons, their summary and their trends, as blocks."""

from typebench.present import summary, text, trends
from typebench.present.blocks import Block, Failure, Heading, Paragraph, Table, notes


def comparison_blocks(comparison: text.Comparison, gap: str = " ") -> list[Block]:
    """`gap` separates an estimate from its interval, and a checker from its version."""
    rows = [text.row(run, gap) for run in comparison.runs]
    for cells in rows:
        cells[0] = cells[0].replace(" ", gap, 1)
    return [
        Heading(comparison.title),
        Table(comparison.columns, rows, text_columns=2),
        *notes([*comparison.legend, *comparison.notes]),
        *map(Failure, comparison.failures),
    ]


def summary_tables(found: summary.Summary) -> list[Block]:
    """One project's own table says as much."""
    if len(found.measured) < 2 or not found.sentence:
        return []
    blocks: list[Block] = [Table(summary.COLUMNS, found.rows)]
    if found.size_rows:
        blocks.append(Table(summary.SIZE_COLUMNS, found.size_rows, text_columns=4))
    return [*blocks, *notes([summary.LEGEND])]


def trend_blocks(trend: trends.Trend) -> list[Block]:
    blocks: list[Block] = [Heading(f"Trend: {trend.title}")]
    for stretch in trend.stretches:
        if stretch.change:
            blocks.append(Paragraph(stretch.warning))
        blocks.append(Table(trend.columns, stretch.rows(trend.anchor)))
    return blocks
