"""Hidden characters as people read them: a sentence, a table, and the text with them shown."""

import re
from collections.abc import Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from wmtrace.characters.records import FindingRecord
from wmtrace.core.evidence import EvidenceBundle
from wmtrace.present.text import counted, inert, listed, plain_table, sentence
from wmtrace.present.visible import excerpt

_MOST_ROWS = 20
_MOST_EXCERPTS = 8
_MOST_NAMED_PARTS = 3
_PAYLOAD_IN_SENTENCE = 60
_PAYLOAD_IN_TABLE = 400
_STYLES = {"payload": "bold magenta", "concealed": "bold red", "anomaly": "yellow"}
_LAST_COLUMN = re.compile(r", column \d+$")


def findings_sentence(bundle: EvidenceBundle) -> str:
    """The inspector's result in one sentence. It may quote a payload, so pass it to `inert`."""
    concealed = concealed_clause(bundle)
    if bundle.found:
        return sentence(payload_clause(bundle), concealed, unread_clause(bundle))
    return sentence(concealed, _no_payload_clause(bundle), unread_clause(bundle))


def payload_clause(bundle: EvidenceBundle) -> str:
    payloads = of_class(bundle, "payload")
    if authentic := [entry for entry in payloads if "key_id" in entry]:
        key = f'key "{authentic[0]["key_id"]}"'
        if names := list(dict.fromkeys(e["recipient"] for e in authentic if "recipient" in e)):
            copies = "the copy" if len(names) == 1 else "the copies"
            quoted = listed([f'"{name}"' for name in names])
            return f"this text comes from {copies} marked for {quoted}, authenticated by {key}"
        return f"hidden mark authenticated by {key}: {_quoted(authentic)}"
    if readable := [entry for entry in payloads if entry["payload"] and entry["kind"] != "c2pa"]:
        return f"hidden data found: {_quoted(readable)}, which anyone could have added"
    if any(entry["kind"] == "c2pa" for entry in payloads):
        return "a C2PA manifest is present and unverified"
    if any(entry.get("encrypted") for entry in payloads):
        return "an encrypted payload is present, and was not opened"
    kinds = ", ".join(dict.fromkeys(entry["kind"] for entry in payloads))
    return f"a hidden pattern was found ({kinds}), which anyone could have added" if kinds else ""


def concealed_clause(bundle: EvidenceBundle) -> str:
    concealed = of_class(bundle, "concealed")
    if not concealed:
        return ""
    longest = max((entry["payload"] or "" for entry in concealed), key=len)
    quoted = _shortened(" ".join(longest.split()), _PAYLOAD_IN_SENTENCE)
    others = bundle.result["counts"]["concealed"] - 1
    more = f" and {others:,} more" if others else ""
    return f'concealed text found, which a reader cannot see: "{quoted}"{more}'


def unread_clause(bundle: EvidenceBundle) -> str:
    places = [part["place"] for part in bundle.result.get("unread", ())]
    if len(places) > _MOST_NAMED_PARTS:
        places = [places[0], f"{len(places) - 1:,} other parts"]
    return f"{listed(places)} could not be read" if places else ""


def finding_caveats(bundle: EvidenceBundle) -> list[str]:
    """What the sentence leaves out: how encrypted payloads fared, and anomalies."""
    payloads = of_class(bundle, "payload")
    encrypted = (each for each in payloads if each.get("encrypted") and "key_id" not in each)
    caveats = list(dict.fromkeys(each["description"] for each in encrypted))
    if anomalies := bundle.result["counts"]["anomaly"]:
        caveats.append(f"The characters have {counted(anomalies, 'anomaly', 'anomalies')}.")
    return caveats


def _no_payload_clause(bundle: EvidenceBundle) -> str:
    counts = bundle.result["counts"]
    if anomalies := counts["anomaly"]:
        return f"no hidden data was found, but {counted(anomalies, 'anomaly', 'anomalies')}"
    if legitimate := counts["legitimate"]:
        special = counted(legitimate, "special character has", "special characters have")
        return f"no hidden data was found; {special} an ordinary use"
    return "no hidden characters were found"


def findings_report(text: str, bundle: EvidenceBundle) -> list[RenderableType]:
    """Nothing for a text without special characters."""
    unusual = [*of_class(bundle, "payload"), *of_class(bundle, "anomaly")]
    parts: list[RenderableType] = []
    if unusual:
        parts += [findings_table(unusual), "", _excerpts(text, unusual), ""]
    if concealed := of_class(bundle, "concealed"):
        parts += [findings_table(concealed), ""]
    if legitimate := of_class(bundle, "legitimate"):
        uses = (
            f"{entry['description'].rstrip('.')} ({entry['count']:,})" for entry in legitimate[:12]
        )
        parts += [Text("Legitimate: ", "bold") + inert("; ".join(uses) + "."), ""]
    return parts


def scope_note(bundle: EvidenceBundle) -> list[RenderableType]:
    label = Text(f"Scope ({bundle.verdict['grade']}): ", "bold")
    return [label + inert(" ".join(bundle.scope["does_not_support"]))]


def findings_table(entries: Sequence[FindingRecord]) -> Table:
    groups = _grouped(entries)
    table = plain_table(("Where", "Class", "Kind", "Finding"))
    table.columns[0].max_width = 26
    for first, *others in groups[:_MOST_ROWS]:
        where = [_where(entry) for entry in (first, *others[:2])]
        if others and (more := max(first["count"], len(others) + 1) - len(where)):
            where.append(f"and {more:,} more")
        table.add_row(
            Text("\n").join(map(inert, where)),
            Text(first["class"], _STYLES.get(first["class"], "")),
            first["kind"],
            _details(first, [first, *others]),
        )
    if len(groups) > _MOST_ROWS:
        table.add_row("", "", "", f"There are {len(groups) - _MOST_ROWS:,} more: use --json.")
    return table


def of_class(bundle: EvidenceBundle, wanted: str) -> list[FindingRecord]:
    return [entry for entry in bundle.result.get("findings", ()) if entry["class"] == wanted]


def _shortened(payload: str, length: int) -> str:
    return payload if len(payload) <= length else f"{payload[:length]}…"


def _quoted(entries: Sequence[FindingRecord]) -> str:
    first, *others = dict.fromkeys(entry["payload"] or "" for entry in entries)
    more = f" and {counted(len(others), 'other payload', 'other payloads')}" if others else ""
    return f'"{_shortened(first, _PAYLOAD_IN_SENTENCE)}"{more}'


def _grouped(entries: Sequence[FindingRecord]) -> list[list[FindingRecord]]:
    groups: dict[tuple[str, str, str | None], list[FindingRecord]] = {}
    for entry in entries:
        groups.setdefault((entry["kind"], entry["description"], entry["payload"]), []).append(entry)
    return list(groups.values())


def _where(entry: FindingRecord) -> str:
    return entry.get("place") or f"line {entry['line']}, column {entry['column']}"


def _details(first: FindingRecord, group: Sequence[FindingRecord]) -> Text:
    lines = [inert(first["description"])]
    if first["payload"] is not None:
        lines.insert(0, inert(f'"{_shortened(first["payload"], _PAYLOAD_IN_TABLE)}"', "bold"))
    elif names := list(dict.fromkeys(name for entry in group for name in entry["characters"])):
        lines.append(inert(", ".join(names[:4]) + (", …" if len(names) > 4 else ""), "dim"))
    return Text("\n").join(lines)


def _excerpts(text: str, entries: Sequence[FindingRecord]) -> Table:
    """The first of each kind of finding before the second of any."""
    groups = _grouped(entries)
    chosen = [group[turn] for turn in range(3) for group in groups if turn < len(group)]
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", max_width=26)
    table.add_column(overflow="fold")
    shown_to = -1
    for entry in sorted(chosen[:_MOST_EXCERPTS], key=lambda entry: entry["start"]):
        if entry["start"] >= shown_to:
            shown, shown_to = excerpt(text, entry["start"], entry["end"])
            table.add_row(inert(_LAST_COLUMN.sub("", _where(entry))), shown)
    return table
