"""The terminal report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from wmtrace.core.evidence import EvidenceBundle, Namespace
from wmtrace.present import sentences
from wmtrace.present.findings import findings_report
from wmtrace.present.overview import Overview
from wmtrace.present.passages import passages_report
from wmtrace.present.text import inert, plain_table
from wmtrace.present.verdict import Status, Verdict, verdict_of

if TYPE_CHECKING:
    from wmtrace.reporting import Analysed

_FOUND = "bold magenta"
_EXAMPLES_SCOPE = (
    "Adjusted p is how often unmarked text would match this well. A match does not show who wrote "
    "a text, and no match does not show that a person did. These keys are published: a real "
    "model's mark can be found only with its own key."
)


def report(source: str, bundles: Sequence[EvidenceBundle], text: str) -> list[RenderableType]:
    """All about one input."""
    verdict = verdict_of(bundles)
    notes = {
        "Why": sentences.reasons(bundles),
        "Scope": sentences.limits(bundles),
        "Table": [sentences.legend(bundles)],
    }
    return [
        _opening(source, verdict.summary, verdict),
        "",
        _evidence_table(bundles),
        "",
        *_details(bundles, text),
        _notes(notes),
        "",
    ]


def listed_report(analysed: "Analysed", verdict: Verdict) -> list[RenderableType]:
    """One input of several: a line, and details if it has findings."""
    opening = _opening(analysed.source, verdict.line, verdict)
    if not verdict.status.is_finding:
        return [opening]
    details = _details(analysed.bundles, analysed.document.text)
    return [opening, Padding(Group(*details), (1, 0, 0, 2), expand=False)] if details else [opening]


def overview_report(overview: Overview) -> list[RenderableType]:
    notes = {"Scope": [*overview.key_caveats, *overview.scope]}
    return ["", inert(" ".join(overview.statements), "bold"), _notes(notes)]


def examples_report(
    examples: Mapping[str, Sequence[EvidenceBundle]], folder: Path
) -> list[RenderableType]:
    """A row for each described text, and the scope in brief."""
    table = plain_table(("Text", "Result", "Adjusted p"), right=["Adjusted p"])
    for description, bundles in examples.items():
        status = verdict_of(bundles).status
        tests = (each for each in bundles if each.namespace is Namespace.WATERMARK)
        p_values = [each.result["adjusted_p_value"] for each in tests if not each.abstained]
        shows_p = p_values and status is not Status.HIDDEN_DATA
        table.add_row(
            description,
            Text(status, _FOUND if status.is_finding else ""),
            sentences.probability(min(p_values)) if shows_p else "-",
        )
    table.columns[1].no_wrap = table.columns[2].no_wrap = True
    every_bundle = [bundle for bundles in examples.values() for bundle in bundles]
    untestable = {each.detector["key_id"]: each for each in every_bundle if each.key_untestable}
    notes = {"Why": sentences.reasons(untestable.values()), "Scope": [_EXAMPLES_SCOPE]}
    details = "For one text's details, run `wmtrace analyze pasted.txt --keyring engines.toml`"
    return [table, "", _notes(notes), "", inert(details), inert(f"in {folder}")]


def _opening(source: str, sentence: str, verdict: Verdict) -> Text:
    name = "standard input" if source == "-" else source
    return inert(f"{name}: ", "bold") + inert(sentence, _FOUND if verdict.status.is_finding else "")


def _details(bundles: Sequence[EvidenceBundle], text: str) -> list[RenderableType]:
    inspections = (each for each in bundles if each.namespace is Namespace.UNICODE)
    findings = [part for each in inspections for part in findings_report(text, each)]
    return [*passages_report(text, bundles), *findings]


def _notes(sections: Mapping[str, Sequence[str]]) -> Table:
    notes = Table.grid(padding=(0, 1))
    notes.add_column(style="bold", no_wrap=True)
    notes.add_column(overflow="fold")
    for label, lines in sections.items():
        for index, line in enumerate(lines):
            notes.add_row("" if index else label, inert(line))
    return notes


def _evidence_table(bundles: Sequence[EvidenceBundle]) -> Table:
    numbers = ("Tokens", "Adjusted p")
    table = plain_table(("Key", "Scheme", "Mark", "Grade", *numbers), right=numbers)
    for bundle in bundles:
        result = bundle.result
        keyed = bundle.namespace is Namespace.WATERMARK
        table.add_row(
            inert(bundle.detector.get("key_id", "-")),
            bundle.detector["name"] if keyed else "hidden characters",
            Text(sentences.outcome(bundle), _FOUND if bundle.found else ""),
            bundle.verdict["grade"],
            f"{result['usable_tokens']:,}" if keyed else "-",
            sentences.probability(result["adjusted_p_value"])
            if keyed and not bundle.abstained
            else "-",
        )
    return table
