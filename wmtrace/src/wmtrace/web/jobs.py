"""What each endpoint computes. Jobs take and give plain values, so any lane can run them."""

import io
import zipfile
from pathlib import PurePath
from typing import Any, NamedTuple

from pydantic import BaseModel

import wmtrace
from wmtrace import analysis, characters
from wmtrace.core.errors import InputError
from wmtrace.core.evidence import EvidenceBundle, Namespace
from wmtrace.examples import FOLDER, example_keyring
from wmtrace.inputs.corpus import Row
from wmtrace.inputs.documents import Document
from wmtrace.inputs.folders import holds_no_text
from wmtrace.present import sentences
from wmtrace.present.findings import of_class
from wmtrace.present.page import MOST_DRAWN, report_fragment, standalone_report
from wmtrace.present.records import json_line, record
from wmtrace.present.text import printable
from wmtrace.present.verdict import Verdict, public_verdict, verdict_of
from wmtrace.reporting import Analysed, analyze_for_report
from wmtrace.web import answers
from wmtrace.web.settings import Settings

MOST_ARCHIVE_BYTES = 256 * 2**20

_PUBLIC_REASON = "the text is too short, or has too little that the test can read."
_ONLY_EXAMPLE_KEYS = "No production key was tested, only the published keys of the examples."


class Submission(NamedTuple):
    source: str
    content: str | bytes
    password: str | None = None
    alpha: float | None = None
    prompt: str | None = None
    example_keys: bool = False
    token_scores: bool = False

    def document(self, settings: Settings) -> Document:
        document = Row(self.source, self.content).document()
        if len(document.text) > settings.max_characters:
            raise InputError(
                f"the text is over the limit of {settings.max_characters:,} characters. Split it."
            )
        return document


def analyze(submission: Submission, settings: Settings) -> str:
    bundles = analysis.analyze_document(
        submission.document(settings),
        keyring=settings.keyring,
        alpha=submission.alpha or settings.alpha,
        password=submission.password,
        prompt=submission.prompt,
    )
    answer = record(submission.source, bundles)
    if settings.public:
        answer |= {
            "bundles": list(map(_verdict_only, bundles)),
            "summary": public_verdict(bundles).summary,
        }
    return json_line(answer)


def report(
    submission: Submission, settings: Settings, *, standalone: bool, in_folder: bool = False
) -> str:
    try:
        document = submission.document(settings)
    except InputError as error:
        if not (in_folder and holds_no_text(submission.source, error)):
            raise
        skipped = _glance(Verdict.of_failure(str(error), skipped=True), conceals_text=False)
        return _json(answers.PublicReport(html=None, verdict=skipped))
    analysed = _analysed(submission, document, settings)
    bundles = analysed.bundles
    verdict = public_verdict(bundles) if settings.public else verdict_of(bundles)
    html = report_fragment(analysed, verdict, verdict_only=settings.public)
    html = standalone_report(html) if standalone else html
    glance = _glance(verdict, conceals_text=any(of_class(each, "concealed") for each in bundles))
    if settings.public:
        return _json(answers.PublicReport(html=html, verdict=glance))
    answer = answers.Report(
        html=html,
        verdict=glance,
        cleaned=wmtrace.visible_text(analysed.document),
        after_cleaning=sentences.after_cleaning(bundles),
        can_shade=any(b.namespace is Namespace.WATERMARK and not b.abstained for b in bundles),
    )
    return _json(answer)


def rehearse(settings: Settings) -> str:
    """A report that nobody asked for, so that the next is quick."""
    return report(
        Submission("-", (FOLDER / "licence.txt").read_bytes()), settings, standalone=False
    )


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


def clean_file(name: str, data: bytes, anomalies: bool, settings: Settings) -> answers.Download:
    cleaned = wmtrace.clean_file(data, name, anomalies=anomalies)
    path = PurePath(name)
    counts = {
        "wmtrace-removed": len(cleaned.removed),
        "wmtrace-concealed-left": cleaned.concealed_left,
        "wmtrace-unread-parts": len(cleaned.unread),
    }
    headers = {header: str(count) for header, count in counts.items()}
    return answers.Download(f"{path.stem}-cleaned{path.suffix}", cleaned.data, headers)


def copies(
    name: str, data: bytes, recipients: str, key_id: str | None, settings: Settings
) -> answers.Download:
    if not (settings.keyring and settings.marking_keys):
        raise InputError("this server has no zero-width key. Serve with a --keyring that has one.")
    if key_id not in settings.marking_keys and (key_id or len(settings.marking_keys) > 1):
        raise InputError(f"set key_id to one of: {', '.join(settings.marking_keys)}.")
    names = wmtrace.parse_recipients(recipients)
    headers = {"wmtrace-copies": str(len(names))}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for copy in wmtrace.mark_copies(data, name, names, keyring=settings.keyring, key=key_id):
            if len(copy.data) * len(names) > MOST_ARCHIVE_BYTES:
                raise InputError(
                    f"the copies would be over the limit of {MOST_ARCHIVE_BYTES // 2**20} MiB. "
                    "Split the list, or use wmtrace embed --recipients."
                )
            archive.writestr(copy.file_name, copy.data)
            if copy.converted_from:
                headers["wmtrace-converted-from"] = copy.converted_from
    return answers.Download(f"{PurePath(name).stem}-copies.zip", packed.getvalue(), headers)


def _analysed(submission: Submission, document: Document, settings: Settings) -> Analysed:
    analysed = analyze_for_report(
        submission.source,
        document,
        keyring=example_keyring() if submission.example_keys else settings.keyring,
        alpha=submission.alpha or settings.alpha,
        password=submission.password,
        prompt=submission.prompt,
        shaded_characters=MOST_DRAWN if submission.token_scores else 0,
    )
    if not submission.example_keys:
        return analysed
    # The server's own secrets stay masked, though its keys were not the ones tested.
    inspection, *keyed = analysed.bundles
    return analysed._replace(
        document=analysis.for_display(analysed.document, settings.keyring),
        bundles=[
            analysis.secret_mask(settings.keyring).findings(inspection),
            *(analysis.with_limit(bundle, _ONLY_EXAMPLE_KEYS) for bundle in keyed),
        ],
    )


def _glance(verdict: Verdict, *, conceals_text: bool) -> answers.Glance:
    return answers.Glance(
        status=verdict.status,
        has_findings=verdict.status.is_finding,
        conceals_text=conceals_text,
        line=printable(verdict.line),
        key_caveats=list(verdict.key_caveats),
        scope=list(verdict.scope),
    )


def _json(answer: BaseModel) -> str:
    return json_line(answer.model_dump())  # Pydantic's own JSON refuses lone surrogates.


def _verdict_only(bundle: EvidenceBundle) -> dict[str, Any]:
    """A reason can count tokens or name the server's files, so it is replaced."""
    verdict = {**bundle.verdict, **({"reason": _PUBLIC_REASON} if bundle.abstained else {})}
    return {"namespace": bundle.namespace.value, "verdict": verdict, "scope": dict(bundle.scope)}
