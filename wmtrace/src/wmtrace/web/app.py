"""The application: the API, the page and its assets, behind the guard."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import wmtrace
from wmtrace.examples import EXAMPLES, FOLDER
from wmtrace.present.page import STYLESHEET, templates
from wmtrace.web.api import api_routes
from wmtrace.web.errors import handle_errors
from wmtrace.web.guard import Guard
from wmtrace.web.intake import Intake
from wmtrace.web.lanes import Lanes
from wmtrace.web.settings import Settings

_HERE = Path(__file__).parent


def create_app(settings: Settings) -> FastAPI:
    lanes = Lanes(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncGenerator[None]:
        yield
        lanes.close()

    app = FastAPI(
        title="WMTrace",
        version=wmtrace.__version__,
        description=_description(settings),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN.
        redoc_url=None,
    )
    app.add_middleware(Intake, settings=settings)
    app.add_middleware(Guard, settings=settings)
    handle_errors(app)
    app.include_router(api_routes(settings, lanes))
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    pages = templates(_HERE / "templates")

    @app.get("/", include_in_schema=False)
    async def index() -> HTMLResponse:
        return HTMLResponse(
            pages.get_template("index.html").render(
                settings=settings, examples=[e for e in EXAMPLES if e.uses_engine_keys]
            )
        )

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return HTMLResponse(pages.get_template("docs.html").render(api=app.openapi()))

    @app.get("/report.css", include_in_schema=False)
    async def stylesheet() -> FileResponse:
        return FileResponse(STYLESHEET)

    @app.get("/examples/{file}", include_in_schema=False)
    async def example(file: str) -> FileResponse:
        if file not in (example.file for example in EXAMPLES):
            raise HTTPException(404, "There is no such example.")
        return FileResponse(FOLDER / file)

    return app


def _description(settings: Settings) -> str:
    sentences = [
        f"A request may be {settings.max_body_bytes // 2**20} MiB, and one address may make "
        f"{settings.rate:,} a minute. Submitted text is neither stored nor logged. An error is "
        '{"error": {"code": ..., "message": ...}}.'
    ]
    if settings.token:
        sentences.append("POST requests need the header Authorization: Bearer TOKEN.")
    if settings.public:
        sentences.append("This server is public: it gives only verdicts and their scope.")
    return " ".join(sentences)
