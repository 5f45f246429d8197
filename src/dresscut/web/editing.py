"""The endpoints behind the editor, which work on kept results however those were opened."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from dresscut._image.encoding import SUFFIXES
from dresscut.errors import DresscutError
from dresscut.formats.cutouts import Cutout, cut_piece
from dresscut.formats.publish import Look
from dresscut.formats.review import REASONS, picture_reasons, review
from dresscut.formats.selection import Piece
from dresscut.names import NOT_GARMENTS
from dresscut.web import pictures, schemas
from dresscut.web.base import Service
from dresscut.web.kept import KeptResults, Upload, edits_digest
from dresscut.web.mending import garment_with_id
from dresscut.web.requests import KeptCutout, KeptRecord, KeptView

PICTURE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {f"image/{type}": {} for type in SUFFIXES}}},
}


def editing_router(service: Service) -> APIRouter:
    """The endpoints below /api/results."""
    api, kept = service.router(), service.kept

    @api.post("/results/{id}", response_model=schemas.Segmented)
    async def edit(request: Request, id: str, body: KeptRecord) -> Response:
        """A kept result after some edits."""
        return JSONResponse(await service.run(request, kept_record, kept, id, body))

    @api.get("/results/{id}/photo", **PICTURE)
    async def kept_photo(request: Request, id: str, view: Annotated[KeptView, Query()]) -> Response:
        """A kept photo or a part of it, upright and by default at most 1600 pixels long."""
        return await service.run(request, pictures.photo_view, kept.upload(id).result.photo, view.box, view.longest)

    @api.post("/results/{id}/cutout", **PICTURE)
    async def kept_cutout(request: Request, id: str, body: KeptCutout) -> Response:
        """Garments of a kept result, after some edits, as one picture."""
        return await service.run(request, _cutout, service, id, body)

    @api.post("/results/{id}/review")
    async def kept_review(request: Request, id: str, body: KeptCutout) -> schemas.Review:
        """Why a person should look at the picture that /cutout gives for the same body."""
        return await service.run(request, _review, service, id, body)

    @api.delete("/results/{id}", status_code=204)
    async def forget(id: str) -> None:
        """Drop a kept result now."""
        kept.forget(id)

    return api


def kept_record(kept: KeptResults, id: str, request: KeptRecord) -> dict[str, Any]:
    """What the editor needs to know of a kept result after some edits."""
    upload, state = kept.upload(id), kept.mending(id, request.edits)
    classes = [label for label in state.result.classes if label not in NOT_GARMENTS]
    return {
        "photo": upload.name,
        **state.record(request.masks),
        "id": id,
        "classes": classes,
        "tidies": not upload.mended,
    }


def _cutout(service: Service, id: str, request: KeptCutout) -> Response:
    look, photo = request.look(service.settings.pixels), service.kept.upload(id).result.photo
    rgba = _cut(service.kept, id, request, look).rgba
    look = replace(look, shadow=False) if request.box else look  # a part does not show where the floor is
    return pictures.finished(pictures.window(rgba, request.box), photo, look, request.longest)


def _review(service: Service, id: str, request: KeptCutout) -> schemas.Review:
    look = request.look(service.settings.pixels)
    cutout, upload = _cut(service.kept, id, request, look), service.kept.edited(id, request.edits)
    piece = _piece(upload, request, look)
    amiss = picture_reasons(upload.result, piece, cutout, look)
    reasons = review(upload.result, [piece], upload.expect, request.person, amiss).reasons
    return schemas.Review(review=reasons, texts={code: REASONS[code].text for code in reasons})


def _cut(kept: KeptResults, id: str, request: KeptCutout, look: Look) -> Cutout:
    """The last cut-out of each result is kept, since a page asks for it at several sizes and in several looks."""
    if request.garment is not None and (request.item or request.person is not None):
        raise DresscutError("give either a garment, or item and person")
    wanted = edits_digest(request.edits), request.garment, request.item, request.person, look.listing, look.fill
    if (last := kept.recall(id, "cutout")) and last[0] == wanted:
        return last[1]._replace(rgba=last[2].whole())
    upload = kept.edited(id, request.edits)
    cutout = cut_piece(upload.result, _piece(upload, request, look), look)
    trimmed = pictures.trimmed(cutout.rgba)
    kept.note(id, "cutout", (wanted, cutout._replace(rgba=trimmed.pixels), trimmed), trimmed.pixels.nbytes)
    return cutout


def _piece(upload: Upload, request: KeptCutout, look: Look) -> Piece:
    garments = [] if request.garment is None else [garment_with_id(upload.result, request.garment)]
    return pictures.piece_of(upload, garments or request.item, request.person, look)
