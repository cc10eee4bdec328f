"""What each endpoint computes. Jobs take plain values and return JSON, so any lane can run them."""

from typing import Any, NamedTuple

from wmtrace import analysis, characters
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import EvidenceBundle
from wmtrace.examples import example_keyring
from wmtrace.inputs.corpus import Row
from wmtrace.inputs.documents import Document
from wmtrace.present import sentences
from wmtrace.present.page import Analysed, report_fragment, standalone_report
from wmtrace.present.records import json_line, record
from wmtrace.web.settings import Settings

_PUBLIC_REASON = "the text is too short, or has too little that the test can read."


class Submission(NamedTuple):
    source: str
    content: str | bytes
    password: str | None = None
    alpha: float | None = None
    example_keys: bool = False

    def analyse(self, settings: Settings) -> tuple[Analysed, float]:
        document = self.document(settings)
        keyring = example_keyring() if self.example_keys else settings.keyring
        alpha = self.alpha or settings.alpha
        bundles = analysis.analyze_document(
            document, keyring=keyring, alpha=alpha, password=self.password
        )
        return Analysed(self.source, analysis.for_display(document, keyring), bundles), alpha

    def document(self, settings: Settings) -> Document:
        document = Row(self.source, self.content).document()
        if len(document.text) > settings.max_characters:
            raise InputError(
                f"the text is over the limit of {settings.max_characters:,} characters. Split it."
            )
        return document


def analyze(submission: Submission, settings: Settings) -> str:
    (source, _, bundles, _), _ = submission.analyse(settings)
    answer = record(source, bundles)
    if settings.public:
        answer |= {
            "bundles": list(map(_verdict_only, bundles)),
            "summary": sentences.bare_verdict(bundles),
        }
    return json_line(answer)


def report(submission: Submission, standalone: bool, settings: Settings) -> str:
    analysed, alpha = submission.analyse(settings)
    html = report_fragment(analysed, alpha, verdict_only=settings.public)
    if standalone:
        return json_line({"html": standalone_report([html])})
    if settings.public:
        return json_line({"html": html})
    return json_line({"html": html, "cleaned": characters.clean(analysed.document.text)})


def inspect(submission: Submission, settings: Settings) -> str:
    document = submission.document(settings)
    bundle = analysis.inspect_document(
        document, keyring=settings.keyring, password=submission.password
    )
    return json_line(record(submission.source, [bundle]))


def clean(text: str, anomalies: bool, settings: Settings) -> str:
    cleaned = characters.clean_with_report(text, anomalies=anomalies)
    return json_line({"text": cleaned.text, "removed": cleaned.removed})


def embed(text: str, payload: str, key_id: str | None, settings: Settings) -> str:
    if key_id and settings.keyring is None:
        raise InputError("this server has no keyring. Leave key_id out, or serve with --keyring.")
    keyring = settings.keyring if key_id else None
    return json_line({"text": analysis.embed(text, payload, keyring=keyring, key=key_id)})


def _verdict_only(bundle: EvidenceBundle) -> dict[str, Any]:
    """A reason can count tokens or name the server's files, so it is replaced."""
    verdict = {**bundle.verdict, **({"reason": _PUBLIC_REASON} if bundle.abstained else {})}
    return {"namespace": bundle.namespace.value, "verdict": verdict, "scope": dict(bundle.scope)}
