"""The service of `dresscut serve`."""

from typing import Annotated

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse

from dresscut.catalog.publishing import WIDGET
from dresscut.web import schemas
from dresscut.web.base import Service
from dresscut.web.editing import PICTURE, editing_router
from dresscut.web.products import products_router
from dresscut.web.requests import CutoutForm, SegmentForm
from dresscut.web.settings import Settings
from dresscut.web.shop import Shop
from dresscut.web.uploads import MULTIPART
from dresscut.web.work import Work


def create_app(settings: Settings | None = None) -> FastAPI:
    """The service as an ASGI application, with its model and catalogue loaded."""
    settings = settings or Settings()
    service = Service(settings, "serve/index.html")
    app, api, work = service.app, service.router(), Work(settings, service.kept)
    shop = Shop(settings)
    service.at_exit.callback(shop.stop)

    @api.post("/segment", response_model=schemas.Segmented)
    async def segment(request: Request, form: Annotated[SegmentForm, MULTIPART]) -> Response:
        """The garments in a photo, each with its mask."""
        return JSONResponse(await service.run(request, work.segment, form))

    @api.post("/cutout", **PICTURE)
    async def cutout(request: Request, form: Annotated[CutoutForm, MULTIPART]) -> Response:
        """Garments as one picture with a soft edge: a transparent PNG, unless the options say otherwise."""
        return await service.run(request, work.cutout, form)

    @api.get("/options")
    async def options() -> schemas.Options:
        """The classes, and the options and presets of cut-outs."""
        return schemas.Options(**work.options())

    for router in (api, products_router(service, work, shop), editing_router(service)):
        app.include_router(router)

    @app.get("/health", include_in_schema=False)
    @app.get("/api/health")
    async def health() -> schemas.Health:
        """Answers at once, however full the queue is, and needs no token."""
        return schemas.Health(status="ok", version=app.version, catalog=shop.present, rebuilding=shop.rebuilding)

    @app.get("/widget.js", include_in_schema=False)
    async def widget() -> FileResponse:
        return FileResponse(WIDGET, media_type="text/javascript")

    return app
