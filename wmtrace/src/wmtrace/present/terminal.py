"""The terminal report."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from wmtrace.core.evidence import EvidenceBundle, Namespace
from wmtrace.present import sentences
from wmtrace.present.findings import findings_report
from wmtrace.present.passages import passages_report
from wmtrace.present.text import inert, plain_table


def report(source: str, bundles: Sequence[EvidenceBundle], text: str) -> list[RenderableType]:
    style = "bold magenta" if any(bundle.found for bundle in bundles) else "bold"
    headline = inert(f"{source}: ") + inert(sentences.headline(bundles), style)
    inspections = (each for each in bundles if each.namespace is Namespace.UNICODE)
    findings = [part for each in inspections for part in findings_report(text, each)]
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
    return [
        headline,
        "",
        _evidence_table(bundles),
        "",
        *passages_report(text, bundles),
        *findings,
        notes,
        "",
    ]


def _evidence_table(bundles: Sequence[EvidenceBundle]) -> Table:
    numbers = ("Tokens", "Adjusted p")
    table = plain_table(("Key", "Scheme", "Mark", "Grade", *numbers), right=numbers)
    for bundle in bundles:
        result, keyed = bundle.result, bundle.namespace is Namespace.WATERMARK
        table.add_row(
            inert(bundle.detector.get("key_id", "-")),
            bundle.detector["name"] if keyed else "hidden characters",
            Text(sentences.outcome(bundle), "bold magenta" if bundle.found else ""),
            bundle.verdict["grade"],
            f"{result['usable_tokens']:,}" if keyed else "-",
            sentences.probability(result["adjusted_p_value"])
            if keyed and not bundle.abstained
            else "-",
        )
    return table
