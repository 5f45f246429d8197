"""What the endpoints compute. Everything here runs on a worker thread."""

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from fastapi import HTTPException

from dresscut.catalog import Catalog
from dresscut.catalog.core import chosen_garments
from dresscut.catalog.describer import Describer
from dresscut.catalog.matches import suggestion_record
from dresscut.encoding import encode
from dresscut.errors import DresscutError
from dresscut.formats.coco import garment_rle
from dresscut.geometry import box_slices, mask_box
from dresscut.matte import cut_out_pixels
from dresscut.network import network_identity
from dresscut.photo import Photo, read_photo
from dresscut.resample import shrink, shrink_cutout
from dresscut.result import Garment, Segmentation
from dresscut.segmenter import segment
from dresscut.web.kept import KeptResults, Upload, garment_with_id
from dresscut.web.schemas import (
    CutoutForm,
    Edit,
    KeptCutout,
    KeptSuggest,
    SearchOptions,
    SegmentForm,
    SuggestForm,
    UploadForm,
)
from dresscut.web.settings import Settings

_PREVIEW_SIDE = 1600


class Work:
    """The model, the catalogue and the kept results of one service."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._describer = Describer(settings.model)
        network_identity(settings.model)  # loads the model, so that a bad one stops the start
        self.kept = KeptResults(settings.cache_bytes, settings.cache_seconds)
        self.catalog = None if settings.catalog is None else Catalog(settings.catalog, settings.model, create=False)
        if self.catalog is not None:
            self.catalog.load()

    def segment(self, form: SegmentForm) -> dict[str, Any]:
        upload = self._read(form)
        return self._record(upload, self.kept.keep(upload) if form.keep else None)

    def cutout(self, form: CutoutForm) -> bytes:
        result = self._read(form).result
        items = form.item or [form.expect or "garments"]
        if not (mask := result.mask(items, form.person)).any():
            found = ", ".join(dict.fromkeys(garment.label for garment in result.garments)) or "no garment"
            raise DresscutError(f"nothing to cut out for {', '.join(items)}: the photo shows {found}")
        return _png(result.photo, mask, form.crop)

    def suggest(self, form: SuggestForm) -> dict[str, Any]:
        catalog, upload = self._catalog(), self._read(form)
        return _suggestions(catalog, upload, chosen_garments(upload.result, form.expect, form.item or None), form)

    def edit(self, id: str, edits: Sequence[Edit]) -> dict[str, Any]:
        return self._record(self.kept.edited(id, edits), id)

    def preview(self, id: str) -> bytes:
        return encode(shrink(self.kept.edited(id).result.photo.rgb, _PREVIEW_SIDE), "jpeg", 90)

    def kept_cutout(self, id: str, request: KeptCutout) -> bytes:
        result = self.kept.edited(id, request.edits).result
        return _png(result.photo, garment_with_id(result, request.garment).mask, request.crop, request.longest)

    def kept_suggest(self, id: str, request: KeptSuggest) -> dict[str, Any]:
        catalog, upload = self._catalog(), self.kept.edited(id, request.edits)
        return _suggestions(catalog, upload, [garment_with_id(upload.result, request.garment)], request)

    def _catalog(self) -> Catalog:
        if self.catalog is None:
            raise HTTPException(404, "this service has no catalogue; start it with --catalog")
        return self.catalog

    def _read(self, form: UploadForm) -> Upload:
        self._describer.check_classes(form.expect)
        name = form.file.filename or "the photo"
        photo = read_photo(form.file.file.read(), name, self._settings.pixels)
        form.file.file.close()
        return Upload(name, segment(photo, expect=form.expect, model=self._settings.model), form.expect)

    def _record(self, upload: Upload, id: str | None) -> dict[str, Any]:
        record = {"photo": upload.name, **upload.result.record()}
        for entry, garment in zip(record["garments"], upload.result.garments, strict=True):
            entry["segmentation"] = garment_rle(upload.result, garment)
            if id:
                entry |= {"id": garment.ids[0], "outline": _outline(upload.result, garment)}
        return record | ({"id": id, "classes": self._describer.garment_classes} if id else {})


def _suggestions(catalog: Catalog, upload: Upload, garments: list[Garment], options: SearchOptions) -> dict[str, Any]:
    matches = catalog.search(upload.result, garments, options.k, options.min_score, upload.expect)
    record = suggestion_record(upload.result, garments, matches, _data_url if options.thumbnails else None)
    return {"photo": upload.name, **record}


def _data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _png(photo: Photo, mask: np.ndarray, crop: bool, longest: int | None = None) -> bytes:
    pixels = cut_out_pixels(photo, mask)
    if crop and (box := mask_box(pixels[..., 3] > 0)):
        pixels = pixels[box_slices(box)]
    return encode(shrink_cutout(pixels, longest) if longest else pixels)


def _outline(result: Segmentation, garment: Garment) -> str:
    """An SVG path through the centres of the garment's rim pixels, as fine as the preview can show."""
    tolerance = 0.7 * max(1, max(result.width, result.height) / _PREVIEW_SIDE)
    rings, _ = cv2.findContours(garment.crop.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    polygons = (cv2.approxPolyDP(ring, tolerance, True).reshape(-1, 2) + garment.box[:2] + 0.5 for ring in rings)
    return "".join("M" + " ".join(map(str, polygon.ravel().tolist())) + "Z" for polygon in polygons)
