"""The application: the API, the page and its assets, behind the guard."""

import mimetypes
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import wmtrace
from wmtrace.examples import EXAMPLES, FOLDER
from wmtrace.present.page import STYLESHEET, standalone_report, templates
from wmtrace.present.verdict import Status
from wmtrace.web import docs, jobs
from wmtrace.web.api import character_routes, detection_routes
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
        description=docs.introduction(settings),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN.
        redoc_url=None,
    )
    app.add_middleware(Intake, settings=settings)
    app.add_middleware(Guard, settings=settings)
    handle_errors(app)
    app.include_router(detection_routes(settings, lanes))
    app.include_router(character_routes(settings, lanes))
    mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text.
    app.mount("/static", StaticFiles(directory=_HERE / "static"))
    pages = templates(_HERE / "templates")

    @app.get("/", include_in_schema=False)
    async def index() -> HTMLResponse:
        lanes.warm_up(jobs.rehearse)  # While the visitor is still looking for their files.
        page = pages.get_template("index.html").render(
            settings=settings,
            examples=[example for example in EXAMPLES if example.uses_engine_keys],
            Status=Status,
            standalone=standalone_report("<!-- reports -->"),  # The page fills it, to save one.
        )
        return HTMLResponse(page)

    @app.get("/docs", include_in_schema=False)
    async def api_docs() -> HTMLResponse:
        page = pages.get_template("docs.html").render(
            introduction=app.description,
            endpoints=docs.endpoints(app.openapi()),
            with_code=docs.with_code,
        )
        return HTMLResponse(page)

    @app.get("/report.css", include_in_schema=False)
    async def stylesheet() -> FileResponse:
        return FileResponse(STYLESHEET)

    @app.get("/examples/{file}", include_in_schema=False)
    async def example(file: str) -> FileResponse:
        if file not in (example.file for example in EXAMPLES):
            raise HTTPException(404, "There is no such example.")
        return FileResponse(FOLDER / file)

    if settings.public:  # Last, as FastAPI writes the specification anew when routes change.
        docs.remove_refused_fields(app.openapi())
    return app
