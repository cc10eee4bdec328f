"""The endpoints. Each checks its request, and hands a job to a lane."""

from functools import partial
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Response, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

import wmtrace
from wmtrace.web import answers, jobs, requests
from wmtrace.web.errors import ErrorBody
from wmtrace.web.lanes import Job, Lanes
from wmtrace.web.settings import Settings

# Above this size, uploads would be spooled to a temporary file. None may touch the disk.
MultiPartParser.spool_max_size = 2**40

_FORM = Form(media_type="multipart/form-data")
_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorBody} for status in (401, 403, 408, 413, 422, 429, 503)
}


class _FileResponse(Response):
    media_type = "application/octet-stream"  # Never the file's own, which a browser might run.


def detection_routes(settings: Settings, lanes: Lanes) -> APIRouter:
    """What every server offers."""
    router = APIRouter(responses=_ERRORS)
    analysis = answers.PublicAnalysis if settings.public else answers.Analysis
    report_model = answers.PublicReport if settings.public else answers.Report

    @router.get("/health")
    @router.get("/api/health", include_in_schema=False)
    async def health() -> answers.Health:
        """Whether the server is up. It needs no token."""
        return answers.Health(status="ok", version=wmtrace.__version__)

    @router.post("/api/analyze", response_model=analysis)
    async def analyze(body: requests.AnalyzeBody) -> Response:
        """The evidence in a text, as `wmtrace analyze --json` prints it."""
        submission = _submission("-", body.text, body, settings)
        return await _answer(lanes, partial(jobs.analyze, submission), body)

    @router.post("/api/analyze/file", response_model=analysis)
    async def analyze_file(body: Annotated[requests.AnalyzeUpload, _FORM]) -> Response:
        """The evidence in a file, as `wmtrace analyze --json` prints it."""
        submission = _submission(_name(body.file), await body.file.read(), body, settings)
        return await _answer(lanes, partial(jobs.analyze, submission), body)

    @router.post("/api/report", response_model=report_model)
    async def report(body: requests.ReportBody) -> Response:
        """The report on a text, as the app shows it."""
        submission = _submission("-", body.text, body, settings)
        job = partial(jobs.report, submission, standalone=body.standalone)
        return await _answer(lanes, job, body)

    @router.post("/api/report/file", response_model=report_model)
    async def report_file(body: Annotated[requests.ReportUpload, _FORM]) -> Response:
        """The report on a file, as the app shows it."""
        source = body.source or _name(body.file)
        submission = _submission(source, await body.file.read(), body, settings)
        job = partial(jobs.report, submission, standalone=body.standalone, in_folder=body.in_folder)
        return await _answer(lanes, job, body)

    return router


def character_routes(settings: Settings, lanes: Lanes) -> APIRouter:
    """What a public server refuses."""

    async def refuse() -> None:
        raise HTTPException(403, "This public server gives only verdicts.")

    router = APIRouter(
        responses=_ERRORS,
        dependencies=[Depends(refuse)] if settings.public else [],
        include_in_schema=not settings.public,
    )

    @router.post("/api/inspect", response_model=answers.Inspection)
    async def inspect(body: requests.InspectBody) -> Response:
        """Hidden characters only, as `wmtrace inspect --json` prints them."""
        submission = _submission("-", body.text, body, settings)
        return await _answer(lanes, partial(jobs.inspect, submission), body)

    @router.post("/api/clean", response_model=answers.Cleaning)
    async def clean(body: requests.CleanBody) -> Response:
        """A text without its hidden payloads."""
        return await _answer(lanes, partial(jobs.clean, body.text, body.anomalies), body)

    @router.post(
        "/api/clean/file",
        response_class=_FileResponse,
        response_description="The file itself. Headers count what was removed and what remains, "
        "such as `WMTrace-Removed: 2`, `WMTrace-Concealed-Left: 0` and `WMTrace-Unread-Parts: 0`.",
    )
    async def clean_file(body: Annotated[requests.CleanUpload, _FORM]) -> Response:
        """A file without its hidden payloads, in its own format."""
        job = partial(jobs.clean_file, _name(body.file), await body.file.read(), body.anomalies)
        return await _answer(lanes, job, body)

    @router.post(
        "/api/copies",
        response_class=_FileResponse,
        response_description="A zip archive with a file for each recipient, such as "
        "`memo-Ann-Lee.docx`. The header `WMTrace-Copies` counts them.",
        include_in_schema=bool(settings.marking_keys),
    )
    async def copies(body: Annotated[requests.CopiesUpload, _FORM]) -> Response:
        """A marked copy of a file for each recipient. Analysing an excerpt later names them."""
        data = await body.file.read()
        job = partial(jobs.copies, _name(body.file), data, body.recipients, body.key_id)
        return await _answer(lanes, job, body)

    @router.post("/api/embed", response_model=answers.Embedding)
    async def embed(body: requests.EmbedBody) -> Response:
        """A text with a payload hidden in zero-width characters."""
        return await _answer(lanes, partial(jobs.embed, body.text, body.payload, body.key_id), body)

    return router


def _name(file: UploadFile) -> str:
    return file.filename or "upload"


def _submission(
    source: str, content: str | bytes, body: requests.Body, settings: Settings
) -> jobs.Submission:
    options = body.model_dump(include=set(requests.REFUSED_IN_PUBLIC), exclude_defaults=True)
    if options and settings.public:
        refused = " and ".join(options)
        raise HTTPException(403, f"This public server gives only verdicts, and refuses {refused}.")
    return jobs.Submission(source, content, **options)


async def _answer(lanes: Lanes, job: Job, body: requests.Body) -> Response:
    # Size says little about the work of parsing a file, or of trying a password.
    text = getattr(body, "text", None)
    is_short = text is not None and len(text) <= lanes.small_characters
    answer = await lanes.run(job, small=is_short and not getattr(body, "password", None))
    if isinstance(answer, str):
        return Response(answer, media_type="application/json")
    disposition = f"attachment; filename*=utf-8''{quote(answer.name, safe='', errors='replace')}"
    return _FileResponse(
        answer.data, headers={"content-disposition": disposition, **answer.headers}
    )
