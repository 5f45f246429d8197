"""What is computed from an uploaded photo. Everything here runs on a worker thread."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from fastapi import Response

from dresscut._image.encoding import SUFFIXES
from dresscut.catalog.describer import Describer
from dresscut.catalog.filters import FILTERS
from dresscut.formats.cutouts import cut_piece
from dresscut.formats.publish import PRESETS, Look
from dresscut.network import network_identity
from dresscut.photo import read_photo
from dresscut.result import Segmentation
from dresscut.segmenter import segment
from dresscut.web import pictures
from dresscut.web.editing import kept_record
from dresscut.web.kept import KeptResults, Upload
from dresscut.web.mending import Mending
from dresscut.web.requests import CutoutForm, KeptRecord, SegmentForm, UploadForm
from dresscut.web.settings import Settings


class Work:
    """The model of one service."""

    def __init__(self, settings: Settings, kept: KeptResults) -> None:
        self._settings, self._kept = settings, kept
        self._describer = Describer(settings.model)
        network_identity(settings.model)  # loads the model, so that a bad one stops the start

    def options(self) -> dict[str, Any]:
        return {
            "classes": self._describer.garment_classes,
            "look": asdict(Look()),
            "presets": {name: asdict(look) for name, look in PRESETS.items()},
            "types": list(SUFFIXES),
            "filters": FILTERS,
            "max_upload": self._settings.upload_bytes,
        }

    def segment(self, form: SegmentForm) -> dict[str, Any]:
        upload = self.read(form)
        if form.keep:
            return kept_record(self._kept, self._kept.keep(upload), KeptRecord(edits=[], masks=form.masks))
        return {"photo": upload.name, **Mending(upload.result).record(form.masks, kept=False)}

    def cutout(self, form: CutoutForm) -> Response:
        look, upload = form.look(self._settings.pixels), self.read(form)
        piece = pictures.piece_of(upload, listed_items(form.item, upload.result), form.person, look)
        return pictures.finished(cut_piece(upload.result, piece, look, final=True).rgba, upload.result.photo, look)

    def read(self, form: UploadForm) -> Upload:
        self._describer.check_classes(form.expect)
        name = form.file.filename or "the photo"
        photo = read_photo(form.file.file.read(), name, self._settings.pixels)
        form.file.file.close()
        return Upload(name, segment(photo, expect=form.expect, model=self._settings.model), form.expect)


def listed_items(values: Sequence[str], result: Segmentation) -> list[str]:
    """The items in a repeated field. The docs' forms send them as one value, with commas."""
    return [item.strip() for value in values for item in ([value] if value in result.classes else value.split(","))]
