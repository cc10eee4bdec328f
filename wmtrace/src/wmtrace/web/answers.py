"""What each endpoint gives, with the examples that /docs shows."""

from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from wmtrace import __version__
from wmtrace.present.verdict import Status

_VERDICT = {"grade": "E3", "decision": "scheme_evidence", "alpha": 0.0001}
_SCOPE = {
    "supports": ["At least part of the text matches this key…"],
    "does_not_support": ["A match does not show who wrote or submitted the text…"],
}
_KEYED_BUNDLE = {
    "namespace": "watermark",
    "detector": {"name": "kgw-toy", "key_id": "house", "published_key": False},
    "result": {"usable_tokens": 199, "p_value": 2.1e-19, "adjusted_p_value": 8.4e-19},
    "verdict": _VERDICT,
    "scope": _SCOPE,
}
_FINDING = {"kind": "zero-width", "class": "payload", "start": 4, "end": 188, "payload": "copy 7"}
_INSPECTION_BUNDLE = {
    "namespace": "unicode",
    "detector": {"name": "unicode-inspector"},
    "result": {"findings": [_FINDING], "counts": {"payload": 1, "anomaly": 0, "legitimate": 0}},
    "verdict": {"grade": "E2", "decision": "scheme_evidence"},
    "scope": {"does_not_support": ["Anyone can add, copy or remove hidden characters…"]},
}


class Download(NamedTuple):
    name: str
    data: bytes
    headers: dict[str, str]


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Health(BaseModel):
    model_config = _example(status="ok", version=__version__)
    status: str = Field(description="Always `ok`.")
    version: str = Field(description="WMTrace's version.")


class Analysis(BaseModel):
    model_config = _example(schema_version=1, source="-", bundles=[_KEYED_BUNDLE])
    schema_version: int = Field(description="The version of this format.")
    source: str = Field(description="The file's name, or `-` for a text.")
    bundles: list[dict[str, Any]] = Field(description="Hidden characters, then one for each key.")


class Inspection(Analysis):
    model_config = _example(schema_version=1, source="-", bundles=[_INSPECTION_BUNDLE])
    bundles: list[dict[str, Any]] = Field(description="One, for hidden characters.")


class PublicAnalysis(Analysis):
    model_config = _example(
        schema_version=1,
        source="-",
        bundles=[{"namespace": "watermark", "verdict": _VERDICT, "scope": _SCOPE}],
        summary="Watermark found: the text, or a part of it, matches a key of this service.",
    )
    summary: str = Field(description="The verdict in words.")


class Cleaning(BaseModel):
    model_config = _example(text="The plan is not yet public.", removed=[_FINDING])
    text: str = Field(description="The text without hidden payloads.")
    removed: list[dict[str, Any]] = Field(description="The findings that were removed.")


class Embedding(BaseModel):
    model_config = _example(text="The \u200b\u200c\u2060plan is not yet public…")
    text: str = Field(description="The text, with the payload in it.")


class Glance(BaseModel):
    status: Status
    has_findings: bool
    conceals_text: bool
    line: str
    key_caveats: list[str]
    scope: list[str]


_GLANCE = {
    "status": "nothing found",
    "has_findings": False,
    "conceals_text": False,
    "line": 'No watermark was found for key "demo-kgw".',
    "key_caveats": ["No production key was tested…"],
    "scope": ["Finding no mark does not show that a person wrote the text…"],
}
_HTML = '<article class="report">…</article>'


class PublicReport(BaseModel):
    model_config = _example(html=_HTML, verdict=_GLANCE)
    html: str | None = Field(description="The report, or null if the file was skipped.")
    verdict: Glance = Field(description="The result in brief, for a list of many.")


class Report(PublicReport):
    model_config = _example(
        html=_HTML,
        verdict=_GLANCE,
        cleaned="The plan is not yet public.",
        after_cleaning="It had no hidden payload to remove.",
        can_shade=True,
    )
    cleaned: str = Field(description="The body as a reader sees it, without hidden payloads.")
    after_cleaning: str = Field(description="What cleaning removes, and what it leaves.")
    can_shade: bool = Field(description="Whether `token_scores` would show anything.")
