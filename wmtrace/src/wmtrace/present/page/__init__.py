"""The HTML report: inside the web app's page, or as one self-contained file."""

import base64
import hashlib
from bisect import bisect
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

import wmtrace
from wmtrace.characters.records import FindingRecord
from wmtrace.core.evidence import Namespace
from wmtrace.core.files import write_atomically
from wmtrace.inputs.overwriting import OutputKind
from wmtrace.present import sentences
from wmtrace.present.overview import Overview
from wmtrace.present.page.drawing import MOST_DRAWN, Aside, draw_text
from wmtrace.present.passages import both_ends
from wmtrace.present.text import printable
from wmtrace.present.verdict import Status, Verdict

if TYPE_CHECKING:
    from wmtrace.inputs.documents import Document
    from wmtrace.reporting import Analysed

_HERE = Path(__file__).parent
STYLESHEET = _HERE / "report.css"

_CLASSES = ("payload", "concealed", "anomaly", "legitimate")


def templates(*folders: Path) -> Environment:
    """The report's own templates, and those in `folders`."""
    environment = Environment(
        loader=FileSystemLoader([*folders, _HERE]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment


_TEMPLATES = templates()


def _is_report(path: Path) -> bool:
    with path.open("rb") as stream:
        return b"<title>WMTrace report</title>" in stream.read(1024)


REPORT = OutputKind("report", _is_report)


class _Entry(NamedTuple):
    source: str
    verdict: Verdict
    number: int | None = None
    html: str = ""


class ReportFile:
    """One self-contained file. Several inputs get an index, with the findings first."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: list[_Entry] = []

    def add(self, analysed: "Analysed", verdict: Verdict) -> None:
        html = report_fragment(analysed, verdict)
        self._entries.append(_Entry(analysed.source, verdict, len(self._entries) + 1, html))

    def add_failure(self, source: str, verdict: Verdict) -> None:
        self._entries.append(_Entry(source, verdict))

    def save(self, overview: Overview) -> None:
        entries = sorted(self._entries, key=lambda each: list(Status).index(each.verdict.status))
        body = _TEMPLATES.get_template("inputs.html").render(entries=entries, together=overview)
        # It holds the whole text, so it is as private as a new file can be.
        write_atomically(self._path, standalone_report(body).encode(), mode=0o600)


def report_fragment(analysed: "Analysed", verdict: Verdict, *, verdict_only: bool = False) -> str:
    template = _TEMPLATES.get_template("report.html")
    context = {
        "analysed": analysed,
        "verdict": verdict,
        "version": wmtrace.__version__,
        "date": datetime.now(UTC),
    }
    if verdict_only:
        return template.render(context, bundles=())
    bundles = analysed.bundles
    keyed = [bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK]
    spans = [(span, bundle) for bundle in keyed for span in bundle.result["spans"]]
    findings = [each for bundle in bundles for each in bundle.result.get("findings", ())]
    listed = _first_of_each(findings)
    anchor = f"passage-{analysed.document.sha256[:8]}"
    drawn = draw_text(
        analysed.document.text[:MOST_DRAWN],
        scores=analysed.token_scores.scores if analysed.token_scores else (),
        passages=[(span["start"], span["end"]) for span, _ in spans],
        findings=findings,
        asides=_asides(analysed.document),
        targets=[
            *(span["start"] for span, _ in spans),
            *(each["start"] for each in listed if each["class"] != "legitimate"),
        ],
        anchor=anchor,
    )
    return template.render(
        context,
        bundles=sorted(bundles, key=lambda bundle: not bundle.found),
        keyed=keyed,
        spans=spans,
        findings=listed,
        drawn=drawn,
        most_drawn=MOST_DRAWN,
        anchor=anchor,
        words=sentences,
        both_ends=both_ends,
    )


def standalone_report(body: str) -> str:
    """One file that loads nothing and runs nothing, around HTML that is already escaped."""
    style = STYLESHEET.read_text("utf-8")
    return _TEMPLATES.get_template("standalone.html").render(
        style=Markup(style),
        style_hash=Markup(base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()),
        body=Markup(body),
    )


def _asides(document: "Document") -> list[Aside]:
    return [
        Aside(start, end, document.part_names[bisect(document.part_starts, start) - 1])
        for start, end in document.outside_body
        if start < MOST_DRAWN and document.text[start:end].strip()
    ]


def _first_of_each(findings: Sequence[FindingRecord]) -> list[FindingRecord]:
    """One entry for each distinct finding, payloads first."""
    distinct = {
        (each["kind"], each["payload"], each["description"]): each for each in findings[::-1]
    }
    return sorted(
        distinct.values(), key=lambda each: (_CLASSES.index(each["class"]), each["start"])
    )
