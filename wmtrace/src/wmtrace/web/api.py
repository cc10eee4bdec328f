"""The JSON endpoints."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

import wmtrace
from wmtrace.web import jobs
from wmtrace.web.errors import ErrorBody
from wmtrace.web.lanes import SMALL_CHARACTERS, Job, Lanes
from wmtrace.web.settings import Settings

# Above this size, uploads would be spooled to a temporary file. None may touch the disk.
MultiPartParser.spool_max_size = 2**40

_Text = Annotated[str, Field(description="The text itself.")]
_File = Annotated[
    UploadFile, Field(description="Text, HTML, docx, pptx, odt, odp, rtf, eml or PDF.")
]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Opening(_Body):
    password: str | None = Field(None, max_length=1024, description="For encrypted payloads.")


class _Analysis(_Opening):
    alpha: float | None = Field(None, gt=0, lt=1, description="Replaces the server's alpha.")


class _Report(_Analysis):
    example_keys: bool = Field(False, description="Test the examples' published keys instead.")
    standalone: bool = Field(False, description="A whole HTML file, not a part of a page.")


class InspectBody(_Opening):
    text: _Text


class AnalyzeBody(_Analysis):
    text: _Text


class AnalyzeUpload(_Analysis):
    file: _File


class ReportBody(_Report):
    text: _Text


class ReportUpload(_Report):
    file: _File


class CleanBody(_Body):
    text: _Text
    anomalies: bool = Field(False, description="Remove unexplained characters too.")


class EmbedBody(_Body):
    text: _Text
    payload: str = Field(description="What to hide.")
    key_id: str | None = Field(None, description="A zero-width key, to authenticate it.")


def api_routes(settings: Settings, lanes: Lanes) -> APIRouter:
    errors: dict[int | str, dict[str, Any]] = {
        status: {"model": ErrorBody} for status in (401, 403, 413, 422, 429, 503)
    }
    router = APIRouter(responses=errors)

    async def answer(job: Job, body: _Body) -> Response:
        # Size says little about the work of parsing a file, or of trying a password.
        text, password = getattr(body, "text", None), getattr(body, "password", None)
        small = text is not None and len(text) <= SMALL_CHARACTERS and not password
        return Response(await lanes.run(job, small=small), media_type="application/json")

    def refuse_in_public(what: str) -> None:
        if settings.public:
            raise HTTPException(403, f"This public server gives only verdicts, and refuses {what}.")

    async def submission(
        body: InspectBody | AnalyzeBody | AnalyzeUpload | ReportBody | ReportUpload,
    ) -> jobs.Submission:
        options = body.model_dump(
            include={"password", "alpha", "example_keys"}, exclude_defaults=True
        )
        if options:  # A caller who could vary alpha could work out the p-value.
            refuse_in_public(" and ".join(options))
        if isinstance(body, AnalyzeUpload | ReportUpload):
            return jobs.Submission(
                body.file.filename or "upload", await body.file.read(), **options
            )
        return jobs.Submission("-", body.text, **options)

    @router.get("/health")
    @router.get("/api/health", include_in_schema=False)
    async def health() -> dict[str, str]:
        """Whether the server is up. It needs no token."""
        return {"status": "ok", "version": wmtrace.__version__}

    @router.post("/api/analyze")
    async def analyze(body: AnalyzeBody) -> Response:
        """What `wmtrace analyze --json` prints for this text."""
        return await answer(partial(jobs.analyze, await submission(body)), body)

    @router.post("/api/analyze/file")
    async def analyze_file(
        body: Annotated[AnalyzeUpload, Form(media_type="multipart/form-data")],
    ) -> Response:
        """What `wmtrace analyze --json` prints for this file."""
        return await answer(partial(jobs.analyze, await submission(body)), body)

    @router.post("/api/inspect")
    async def inspect(body: InspectBody) -> Response:
        """What `wmtrace inspect --json` prints: hidden characters only."""
        refuse_in_public("to inspect")
        return await answer(partial(jobs.inspect, await submission(body)), body)

    @router.post("/api/clean")
    async def clean(body: CleanBody) -> Response:
        """The `text` without hidden payloads, and what was `removed`."""
        refuse_in_public("to clean")
        return await answer(partial(jobs.clean, body.text, body.anomalies), body)

    @router.post("/api/embed")
    async def embed(body: EmbedBody) -> Response:
        """The `text` with a payload hidden in zero-width characters."""
        refuse_in_public("to embed")
        return await answer(partial(jobs.embed, body.text, body.payload, body.key_id), body)

    @router.post("/api/report")
    async def report(body: ReportBody) -> Response:
        """The report as `html`, and the `cleaned` text."""
        return await answer(partial(jobs.report, await submission(body), body.standalone), body)

    @router.post("/api/report/file")
    async def report_file(
        body: Annotated[ReportUpload, Form(media_type="multipart/form-data")],
    ) -> Response:
        """The report on a file as `html`, and its `cleaned` text."""
        return await answer(partial(jobs.report, await submission(body), body.standalone), body)

    return router
