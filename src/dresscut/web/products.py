"""The endpoints that answer from the catalogue."""

import base64
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from dresscut.catalog import Catalog
from dresscut.catalog.core import chosen_garments
from dresscut.catalog.matches import suggestion_record
from dresscut.result import Item
from dresscut.web import schemas
from dresscut.web.base import Service
from dresscut.web.kept import Upload
from dresscut.web.mending import garment_with_id
from dresscut.web.requests import KeptSuggest, SearchOptions, SearchQuery, SuggestForm
from dresscut.web.shop import Shop
from dresscut.web.uploads import MULTIPART
from dresscut.web.work import Work, listed_items


def products_router(service: Service, work: Work, shop: Shop) -> APIRouter:
    """The endpoints for suggestions and for search by words."""
    api = service.router()

    def for_upload(catalog: Catalog, form: SuggestForm) -> dict[str, Any]:
        upload = work.read(form)
        return _suggestions(catalog, upload, listed_items(form.item, upload.result) or None, form)

    def for_kept(catalog: Catalog, id: str, body: KeptSuggest) -> dict[str, Any]:
        upload = service.kept.edited(id, body.edits)
        item = None if body.garment is None else garment_with_id(upload.result, body.garment)
        return _suggestions(catalog, upload, item, body)

    @api.post("/suggest", response_model=schemas.Suggested)
    async def suggest(request: Request, form: Annotated[SuggestForm, MULTIPART]) -> Response:
        """The catalogue's products that look like each garment, best first."""
        return JSONResponse(await service.run(request, for_upload, shop.catalog(), form))

    @api.post("/results/{id}/suggest", response_model=schemas.Suggested)
    async def kept_suggest(request: Request, id: str, body: KeptSuggest) -> Response:
        """The products that look like garments of a kept result, after some edits."""
        return JSONResponse(await service.run(request, for_kept, shop.catalog(), id, body))

    @api.get("/search", response_model=schemas.Found)
    async def search(request: Request, query: Annotated[SearchQuery, Query()]) -> Response:
        """The products that some words describe, best first. Words match classes, attributes and titles."""
        return JSONResponse(await service.run(request, _found, shop.catalog(), query))

    return api


def _suggestions(catalog: Catalog, upload: Upload, item: Item | None, options: SearchOptions) -> dict[str, Any]:
    name, result, expect = upload.name, upload.result, upload.expect
    garments = chosen_garments(result, expect, item)
    matches = catalog.suggest(result, item=garments, expect=expect, **options.arguments())
    return {"photo": name, **suggestion_record(result, garments, matches, _data_url if options.thumbnails else None)}


def _found(catalog: Catalog, query: SearchQuery) -> dict[str, Any]:
    matches = catalog.search(query.q, **query.arguments())
    return {"matches": [match.record(_data_url if query.thumbnails else None) for match in matches]}


def _data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
