"""The terminal report. Users' strings reach Rich only through `inert`."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from wmtrace.core.evidence import EvidenceBundle
from wmtrace.present import sentences


def inert(text: str, style: str = "") -> Text:
    """Text that is neither markup nor a terminal command, with the unprintable spelt out."""
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in text), style)


def plain_table(headings: Sequence[str], *, right: Iterable[str] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    return table


def report(source: str, bundles: Sequence[EvidenceBundle]) -> list[RenderableType]:
    style = "bold magenta" if any(bundle.found for bundle in bundles) else "bold"
    headline = inert(f"{source}: ") + inert(sentences.headline(bundles), style)
    notes = Table.grid(padding=(0, 1))
    notes.add_column(style="bold", no_wrap=True)
    notes.add_column(overflow="fold")
    sections = {
        "Why": sentences.reasons(bundles),
        "Scope": sentences.limits(bundles),
        "Table": [sentences.legend(bundles)],
    }
    for label, lines in sections.items():
        for index, line in enumerate(lines):
            notes.add_row("" if index else label, inert(line))
    return [headline, "", _evidence_table(bundles), "", notes, ""]


def _evidence_table(bundles: Sequence[EvidenceBundle]) -> Table:
    numbers = ("Tokens", "Adjusted p")
    table = plain_table(("Key", "Scheme", "Mark", "Grade", *numbers), right=numbers)
    for bundle in bundles:
        result = bundle.result
        table.add_row(
            inert(bundle.detector["key_id"]),
            bundle.detector["name"],
            Text(sentences.outcome(bundle), "bold magenta" if bundle.found else ""),
            bundle.verdict["grade"],
            f"{result['usable_tokens']:,}",
            "-" if bundle.abstained else _probability(result["adjusted_p_value"]),
        )
    return table


def _probability(value: float) -> str:
    return f"{value:.2g}" if value > 1e-300 else "< 1e-300"
