"""What every service of ours has: the guards, the workers, the page's files, and errors as answers."""

import asyncio
import logging
import mimetypes
import warnings
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from dresscut._util.cores import SHARE
from dresscut.catalog.store import StoreError
from dresscut.errors import DresscutError
from dresscut.web import schemas
from dresscut.web.guard import Guard, failure
from dresscut.web.kept import KeptResults
from dresscut.web.settings import Settings
from dresscut.web.uploads import MemoryRoute

STATIC = Path(__file__).with_name("static")
_PAGE_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class Service:
    """`app` is the ASGI application, with `page`, a file in static/, at its root. `kept` holds its results."""

    def __init__(self, settings: Settings, page: str) -> None:
        self.settings = settings
        self.kept = KeptResults(settings.cache_bytes, settings.cache_seconds)
        self.at_exit = ExitStack()
        self._pool = ThreadPoolExecutor(settings.workers, "dresscut")
        with warnings.catch_warnings():
            # FastAPI tells fastapi-offline of arguments that it has deprecated, which is nothing to our users.
            warnings.filterwarnings("ignore", module="fastapi_offline")
            self.app: FastAPI = FastAPIOffline(
                title="dresscut",
                summary="Cut garments out of photos, and find catalogue items that look like them",
                version=version("dresscut"),
                redoc_url=None,
                swagger_ui_parameters={"validatorUrl": None},
                lifespan=self._lifespan,
            )
        mimetypes.add_type("text/javascript", ".js")  # Windows may know it as plain text, which no browser will run
        for kind in (DresscutError, HTTPException, RequestValidationError, MemoryError):
            self.app.add_exception_handler(kind, _answer_error)
        self.app.add_middleware(Guard, settings=settings)
        if settings.origins:
            self.app.add_middleware(
                CORSMiddleware,
                allow_origins=settings.origins,
                allow_methods=["GET", "POST", "DELETE"],
                allow_headers=["Authorization"],
                expose_headers=["Retry-After"],
            )
        self.app.mount("/static", StaticFiles(directory=STATIC))

        @self.app.get("/", include_in_schema=False)
        async def index() -> FileResponse:
            return FileResponse(STATIC / page, headers={"Content-Security-Policy": _PAGE_POLICY})

    def router(self) -> APIRouter:
        """A router for endpoints below /api, where the guard asks for the token and a place in the queue."""
        return APIRouter(
            prefix="/api",
            route_class=MemoryRoute,
            dependencies=[Depends(HTTPBearer(auto_error=False))] if self.settings.token else [],  # for the docs
            responses={
                "4XX": {"model": schemas.Failure, "description": "Bad input"},
                503: {"model": schemas.Failure, "description": "The queue is full"},
            },
        )

    async def run(self, request: Request, job: Callable, *arguments: object) -> Any:
        """Do a job on a worker thread, unless its client goes away first."""
        future = asyncio.get_running_loop().run_in_executor(self._pool, SHARE.task()(job), *arguments)
        while not (await asyncio.wait([future], timeout=0.2))[0]:
            if await request.is_disconnected():
                future.cancel()
                raise HTTPException(499, "the client went away")
        return future.result()

    @asynccontextmanager
    async def _lifespan(self, app: FastAPI) -> AsyncIterator[None]:
        async def sweep() -> None:
            while True:
                await asyncio.sleep(min(30, max(0.05, self.settings.cache_seconds)))
                self.kept.expire()

        sweeper = asyncio.create_task(sweep())
        with self.at_exit:
            yield
        sweeper.cancel()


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
