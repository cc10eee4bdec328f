"""The HTML report: inside the web app's page, or as one self-contained file."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

import wmtrace
from wmtrace.core.evidence import EvidenceBundle, Namespace
from wmtrace.core.files import write_atomically
from wmtrace.inputs.overwriting import OutputKind
from wmtrace.present import sentences
from wmtrace.present.page.drawing import MOST_DRAWN, draw_text
from wmtrace.present.text import printable

if TYPE_CHECKING:
    from wmtrace.detectors.token_scores import TokenScores
    from wmtrace.inputs.documents import Document

STYLESHEET = Path(__file__).with_name("report.css")


class Analysed(NamedTuple):
    source: str
    document: "Document"
    """With its secrets masked."""
    bundles: Sequence[EvidenceBundle]
    token_scores: "TokenScores | None" = None


def templates(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment


_TEMPLATES = templates(Path(__file__).parent)


def _is_report(path: Path) -> bool:
    with path.open("rb") as stream:
        return b"<title>WMTrace report</title>" in stream.read(1024)


REPORT = OutputKind("report", _is_report)


class ReportFile:
    """One self-contained file for several inputs, with an index if there is more than one."""

    def __init__(self, path: Path, alpha: float) -> None:
        self._path = path
        self._alpha = alpha
        self._fragments: list[str] = []
        self._index: list[dict[str, Any]] = []

    def add(self, analysed: Analysed) -> None:
        self._fragments.append(report_fragment(analysed, self._alpha))
        self._note(
            analysed.source,
            sentences.headline(analysed.bundles),
            any(each.found for each in analysed.bundles),
            len(self._fragments),
        )

    def add_failure(self, source: str, message: str) -> None:
        self._note(source, f"Not analysed: {message}", found=False, number=None)

    def save(self, summary: str) -> None:
        index = self._index if len(self._index) > 1 or not self._fragments else ()
        page = standalone_report(self._fragments, index, summary)
        # It holds the whole text, so it is as private as a new file can be.
        write_atomically(self._path, page.encode(), mode=0o600)

    def _note(self, source: str, sentence: str, found: bool, number: int | None) -> None:
        self._index.append(
            {"source": source, "sentence": sentence, "found": found, "number": number}
        )


def report_fragment(analysed: Analysed, alpha: float, *, verdict_only: bool = False) -> str:
    source, document, bundles, token_scores = analysed
    context = {
        "source": source,
        "sha256": document.sha256,
        "version": wmtrace.__version__,
        "alpha": alpha,
        "found": any(bundle.found for bundle in bundles),
        "limits": sentences.limits(bundles),
    }
    if verdict_only:
        headline = sentences.bare_verdict(bundles)
        return _TEMPLATES.get_template("report.html").render(context, headline=headline, bundles=())
    keyed = [bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK]
    text = document.text[:MOST_DRAWN]
    scores = token_scores.scores if token_scores else ()
    anchor = f"passage-{document.sha256[:8]}"
    spans = [(span, bundle) for bundle in keyed for span in bundle.result["spans"]]
    findings = [each for bundle in bundles for each in bundle.result.get("findings", ())]
    return _TEMPLATES.get_template("report.html").render(
        context,
        headline=sentences.headline(bundles),
        bundles=sorted(bundles, key=lambda bundle: not bundle.found),
        words=sentences,
        keyed=keyed,
        document=document,
        spans=spans,
        findings=findings,
        finding_groups=_first_of_each(findings),
        shaded=token_scores,
        drawn=draw_text(text, scores, [span for span, _ in spans], findings, anchor),
        anchor=anchor,
        drawn_characters=len(text),
    )


def _first_of_each(findings: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """One entry for each distinct finding, payloads first."""
    distinct = {
        (each["kind"], each["payload"], each["description"]): each for each in findings[::-1]
    }
    order = ("payload", "anomaly", "legitimate")
    return sorted(distinct.values(), key=lambda each: (order.index(each["class"]), each["start"]))


def standalone_report(
    fragments: Sequence[str], index: Sequence[dict[str, Any]] = (), summary: str = ""
) -> str:
    """One file that loads nothing and runs nothing."""
    style = STYLESHEET.read_text("utf-8")
    return _TEMPLATES.get_template("standalone.html").render(
        style=Markup(style),
        style_hash=Markup(base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()),
        index=index,
        summary=summary,
        fragments=map(Markup, fragments),
    )
