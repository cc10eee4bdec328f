"""A scan's summary in the terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import RenderableType

from wmtrace.present.text import inert, plain_table


def scan_report(summary: Mapping[str, Any], output: str) -> list[RenderableType]:
    fdr, chance = summary["fdr"], summary["expected_by_chance"]
    opening = (
        f"{summary['hits']:,} of {summary['tested']:,} tested documents match a key; chance "
        f"alone would give up to {chance:{',.0f' if chance >= 10 else '.2g'}} on average."
    )
    rows = {
        "Read": summary["documents"] - summary["errors"],
        "Not read (errors)": summary["errors"],
        "Read, but too short to test": summary["documents"] - summary["errors"] - summary["tested"],
        **{f'Matching key "{name}"': hits for name, hits in summary["hits_by_key"].items()},
        "With a hidden-character payload": summary["hidden_payloads"],
    }
    table = plain_table(("Documents", "Count"), right=["Count"])
    for label, count in rows.items():
        table.add_row(inert(label), f"{count:,}")
    notes = [
        f"At a false-discovery rate of {100 * fdr['level']:g}%, {fdr['discoveries']:,} documents "
        f"are discoveries: those with an adjusted p-value of at most {fdr['threshold']:.3g}.",
        "A match does not show who wrote a text, and no match does not show that a person did.",
        *(f"Error in {error}" for error in summary["first_errors"]),
        f"Each document's result is in {output}.",
    ]
    return [inert(opening, "bold"), "", table, "", *map(inert, notes)]
