"""The endpoints, and how errors become answers."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from dresscut.catalog.store import StoreError
from dresscut.cores import SHARE
from dresscut.errors import DresscutError
from dresscut.web import schemas
from dresscut.web.guard import Guard, failure
from dresscut.web.settings import Settings
from dresscut.web.uploads import MemoryRoute
from dresscut.web.work import Work

_STATIC = Path(__file__).with_name("static")
_PAGE_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_MULTIPART = Form(media_type="multipart/form-data")


def create_app(settings: Settings | None = None) -> FastAPI:
    """The service as an ASGI application, with its model and catalogue loaded."""
    settings = settings or Settings()
    work, pool = Work(settings), ThreadPoolExecutor(settings.workers, "dresscut")

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(_sweep(work, min(30, max(0.05, settings.cache_seconds))))
        yield
        sweeper.cancel()

    app = FastAPIOffline(
        title="dresscut",
        summary="Cut garments out of photos, and find catalogue items that look like them",
        version=version("dresscut"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    app.include_router(_api(work, pool, settings))
    for kind in (DresscutError, HTTPException, RequestValidationError, MemoryError):
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(Guard, settings=settings)
    if settings.origins:
        methods, headers = ["GET", "POST", "DELETE"], ["Authorization"]
        app.add_middleware(CORSMiddleware, allow_origins=settings.origins, allow_methods=methods, allow_headers=headers)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})

    @app.get("/health", include_in_schema=False)
    @app.get("/api/health")
    async def health() -> schemas.Health:
        """Answers at once, however full the queue is, and needs no token."""
        return schemas.Health(status="ok", version=app.version, catalog=work.catalog is not None)

    return app


def _api(work: Work, pool: ThreadPoolExecutor, settings: Settings) -> APIRouter:
    api = APIRouter(
        prefix="/api",
        route_class=MemoryRoute,
        dependencies=[Depends(HTTPBearer(auto_error=False))]
        if settings.token
        else [],  # for the docs; the guard checks
        responses={
            "4XX": {"model": schemas.Failure, "description": "Bad input"},
            503: {"model": schemas.Failure, "description": "The queue is full"},
        },
    )
    png: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/png": {}}}}}

    async def run(request: Request, job: Callable, *arguments: object) -> Any:
        future = asyncio.get_running_loop().run_in_executor(pool, SHARE.task()(job), *arguments)
        while not (await asyncio.wait([future], timeout=1))[0]:
            if await request.is_disconnected():
                future.cancel()
                raise HTTPException(499, "the client went away")
        return future.result()

    @api.post("/segment", response_model=schemas.Segmented)
    async def segment(request: Request, form: Annotated[schemas.SegmentForm, _MULTIPART]) -> Response:
        """The garments in a photo, each with its mask."""
        return JSONResponse(await run(request, work.segment, form))

    @api.post("/cutout", **png)
    async def cutout(request: Request, form: Annotated[schemas.CutoutForm, _MULTIPART]) -> Response:
        """Garments as one PNG with a soft, transparent edge."""
        return Response(await run(request, work.cutout, form), media_type="image/png")

    @api.post("/suggest", response_model=schemas.Suggested)
    async def suggest(request: Request, form: Annotated[schemas.SuggestForm, _MULTIPART]) -> Response:
        """The catalogue's products that look like each garment, best first."""
        return JSONResponse(await run(request, work.suggest, form))

    @api.post("/results/{id}", response_model=schemas.Segmented)
    async def edit(request: Request, id: str, body: schemas.Edits) -> Response:
        """A kept result after some edits."""
        return JSONResponse(await run(request, work.edit, id, body.edits))

    @api.get("/results/{id}/photo", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
    async def kept_photo(request: Request, id: str) -> Response:
        """A kept photo, upright and at a size for a screen."""
        return Response(await run(request, work.preview, id), media_type="image/jpeg")

    @api.post("/results/{id}/cutout", **png)
    async def kept_cutout(request: Request, id: str, body: schemas.KeptCutout) -> Response:
        """One garment of a kept result, after some edits, as a PNG."""
        return Response(await run(request, work.kept_cutout, id, body), media_type="image/png")

    @api.post("/results/{id}/suggest", response_model=schemas.Suggested)
    async def kept_suggest(request: Request, id: str, body: schemas.KeptSuggest) -> Response:
        """The products that look like one garment of a kept result, after some edits."""
        return JSONResponse(await run(request, work.kept_suggest, id, body))

    @api.delete("/results/{id}", status_code=204)
    async def forget(id: str) -> None:
        """Drop a kept result now."""
        work.kept.forget(id)

    return api


async def _sweep(work: Work, seconds: float) -> None:
    while True:
        await asyncio.sleep(seconds)
        work.kept.expire()


async def _answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return failure(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        return failure(422, "; ".join(map(_explain, error.errors())))
    if isinstance(error, MemoryError):
        return failure(503, "the service is short of memory; try again shortly", {"Retry-After": "5"})
    if isinstance(error, StoreError):  # the operator's fault and the operator's paths
        logging.getLogger("uvicorn.error").error("%s", error)
        return failure(503, "the catalogue cannot be used; the service's log gives the cause")
    return failure(422, str(error))


def _explain(problem: dict[str, Any]) -> str:
    place = ".".join(map(str, problem["loc"][1:])) or "the body"
    if place == "file":
        return "send the photo's bytes as a file in the field named file; URLs are not fetched"
    return f"{place}: {'there is no such field' if problem['type'] == 'extra_forbidden' else problem['msg']}"
