"""A scan's summary in the terminal."""

from typing import TYPE_CHECKING

from rich.console import RenderableType

from wmtrace.present.text import inert, plain_table

if TYPE_CHECKING:
    from wmtrace.scanning import ScanSummary


def scan_gaps(summary: "ScanSummary") -> list[str]:
    """What the scan left untested. Nothing if it was complete."""
    gaps = [f"key {name!r} was not tested: {why}" for name, why in summary["untested_keys"].items()]
    if unread := summary["errors"] - summary["skipped"]:
        gaps.append(f"{unread:,} of {summary['documents']:,} documents could not be read.")
        gaps += summary["first_errors"]
    elif summary["skipped"] == summary["documents"]:
        gaps.append("no file holds any text to test. Check the paths.")
    if partly := summary["partly_read"]:
        gaps.append(f"{partly:,} documents were only partly read. Their results name the parts.")
    return gaps


def scan_report(summary: "ScanSummary", output: str) -> list[RenderableType]:
    fdr = summary["fdr"]
    chance = summary["expected_by_chance"]
    opening = (
        f"{summary['hits']:,} of {summary['tested']:,} tested documents match a key; chance "
        f"alone would give up to {chance:{',.0f' if chance >= 10 else '.2g'}} on average."
    )
    if (copies := summary["near_copies"]) and copies["documents"]:
        distinct = summary["hits"] - copies["documents"] + copies["groups"]
        opening += (
            f" But {copies['documents']:,} of the matches are near copies, which stand or fall "
            f"together, so all {summary['hits']:,} count as {distinct:,} against chance."
        )
    if weak := summary["weak_misses"]:
        opening += (
            f" In {weak:,} with no match, the text is so short or predictable that a typical mark "
            "would be missed more often than found."
        )
    untested = summary["documents"] - summary["errors"] - summary["tested"]
    rows = {
        "Read": summary["documents"] - summary["errors"],
        "Of those, only in part": summary["partly_read"],
        "Not read (errors)": summary["errors"] - summary["skipped"],
        "Skipped, as they hold no text": summary["skipped"],
        "Read, but "
        + ("not tested" if summary["untested_keys"] else "too short to test"): untested,
        **{f'Matching key "{name}"': hits for name, hits in summary["hits_by_key"].items()},
        "With a hidden-character payload": summary["hidden_payloads"],
        "With concealed text": summary["concealed"],
    }
    table = plain_table(("Documents", "Count"), right=["Count"])
    for label, count in rows.items():
        if count is not None:
            table.add_row(inert(label), f"{count:,}")
    notes = [
        f"At a false-discovery rate of {100 * fdr['level']:g}%, {fdr['discoveries']:,} documents "
        f"are discoveries: those with an adjusted p-value of at most {fdr['threshold']:.3g}.",
        "A match does not show who wrote a text, and no match does not show that a person did.",
        f"Each document's result is in {output}.",
    ]
    return [inert(opening, "bold"), "", table, "", *map(inert, notes)]
