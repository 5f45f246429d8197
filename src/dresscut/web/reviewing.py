"""The service of `dresscut review`."""

import json
import os
from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from dresscut._image.encoding import encode
from dresscut.formats.review import REASONS
from dresscut.review import Conflict, Filter, ReviewFolder
from dresscut.review.folder import NoSuchResult
from dresscut.review.pictures import original, published
from dresscut.review.writer import Writer
from dresscut.web.base import Service
from dresscut.web.editing import PICTURE, editing_router, kept_record
from dresscut.web.guard import failure
from dresscut.web.kept import Upload
from dresscut.web.pictures import photo_view
from dresscut.web.requests import Edits, KeptRecord
from dresscut.web.settings import Settings


class Listing(BaseModel):
    model_config = ConfigDict(extra="forbid", populate_by_name=True)
    state: str = Field("", description="flagged, unflagged, accepted, mended or rejected")
    reason: str = ""
    label: str = Field("", alias="class")
    product: str = Field("", description="A part of a product's id or of a photo's path")
    after: str = Field("", description="The `next` of the page before")
    limit: int = Field(100, ge=0, le=10_000)


class View(BaseModel):
    longest: int = Field(1600, ge=16, description="Shrink until neither side is longer")
    close: bool = Field(False, description="Leave out the clear borders")


class Versioned(BaseModel):
    model_config = ConfigDict(extra="forbid")
    version: str = Field(description="That of the record which the person saw")


class Verdict(Versioned):
    verdict: Literal["accepted", "rejected"] | None = Field(description="Null takes a verdict back")


class _Json(Response):
    """In ASCII, since a file's name need not be valid UTF-8."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def create_review_app(path: str | os.PathLike[str], settings: Settings | None = None) -> FastAPI:
    """The review of an output folder as an ASGI application. Decisions that an earlier one left are written now."""
    review, service = ReviewFolder(path), Service(settings or Settings(), "review/index.html")
    app, api, kept, writer = service.app, service.router(), service.kept, Writer(review)
    service.at_exit.callback(writer.close)
    app.add_exception_handler(Conflict, lambda request, error: failure(409, str(error)))
    app.add_exception_handler(NoSuchResult, lambda request, error: failure(404, str(error)))
    app.add_exception_handler(OSError, lambda request, error: failure(500, f"the folder cannot be used: {error}"))

    async def answer(request: Request, job: Callable[[], dict[str, Any]]) -> Response:
        return _Json(await service.run(request, job))

    def decided(key: str, decide: Callable[..., None], *arguments: object) -> dict[str, Any]:
        decide(key, *arguments)
        writer.wake()
        return review.record(key)

    @api.get("/review")
    async def listing(request: Request, query: Annotated[Listing, Query()]) -> Response:
        """The folder's records, those that need review first, a page at a time."""
        wanted = Filter(query.state, query.reason, query.label, query.product)
        texts = {code: reason.text for code, reason in REASONS.items()}
        about = {"folder": os.path.basename(review.folder.place), "writing": writer.active, "notes": writer.notes}
        return await answer(
            request, lambda: review.listing(wanted, query.after, query.limit) | about | {"texts": texts}
        )

    @api.get("/review/{key}")
    async def record(request: Request, key: str) -> Response:
        """One record."""
        return await answer(request, lambda: review.record(key))

    @api.get("/review/{key}/photo", **PICTURE)
    async def photo(request: Request, key: str) -> Response:
        """A result's photo, upright and at most 1600 pixels long."""
        return await service.run(request, lambda: photo_view(original(review, key), (), None))

    @api.get("/review/{key}/pictures/{number}", **PICTURE)
    async def picture(request: Request, key: str, number: int, view: Annotated[View, Query()]) -> Response:
        """One of a record's `pictures`, counted from 0. Without any, 0 is a drawing of its masks."""

        def job() -> Response:
            pixels = published(review, key, number, view.longest, view.close)
            type = "png" if pixels.shape[2] == 4 else "jpeg"
            return Response(encode(pixels, type), media_type=f"image/{type}")

        return await service.run(request, job)

    @api.post("/review/{key}/verdict")
    async def verdict(request: Request, key: str, body: Verdict) -> Response:
        """Accept or reject a result. 409 if it has changed meanwhile."""
        return await answer(request, lambda: decided(key, review.decide, body.verdict, body.version))

    @api.post("/review/{key}/revert")
    async def revert(request: Request, key: str, body: Versioned) -> Response:
        """Go back from a mend to the network's result."""
        return await answer(request, lambda: decided(key, review.revert, body.version))

    @api.post("/review/{key}/open")
    async def open_result(request: Request, key: str) -> Response:
        """Keep a result for /api/results, to mend it."""

        def job() -> dict[str, Any]:
            result, expect, version = review.open(key)
            id = kept.keep(Upload(key, result, expect, mended=True, version=version))
            return kept_record(kept, id, KeptRecord(edits=[], masks=False))

        return await answer(request, job)

    @api.post("/results/{id}/save")
    async def save(request: Request, id: str, body: Edits) -> Response:
        """Store a kept result, after some edits, as its photo's mend. 409 if that has changed since it was opened."""

        def job() -> dict[str, Any]:
            upload = kept.edited(id, body.edits)
            return decided(upload.name, review.mend, upload.result, upload.version)

        return await answer(request, job)

    @app.get("/health", include_in_schema=False)
    @app.get("/api/health")
    async def health() -> dict[str, str]:
        """Answers at once, and needs no token."""
        return {"status": "ok", "version": app.version}

    app.include_router(api)
    app.include_router(editing_router(service))
    review.overview.snapshot()
    writer.wake()
    return app
