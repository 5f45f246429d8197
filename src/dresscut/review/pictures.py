"""What the page shows of a result. Files are decoded and encoded again, so that nothing but a picture gets out."""

import os
from pathlib import Path

import numpy as np

from dresscut._image.resample import shrink, shrink_cutout
from dresscut._util.boxes import box_slices, grown, mask_box
from dresscut.batch.ledger import private_name
from dresscut.batch.review import THUMBNAIL_SIDE
from dresscut.batch.rework import options_of, source_photo
from dresscut.correction import unpack
from dresscut.errors import DresscutError
from dresscut.formats.selection import merge
from dresscut.overlay import overlay
from dresscut.photo import Photo, read_photo
from dresscut.review.folder import NoSuchResult, ReviewFolder, pictures_of


def published(review: ReviewFolder, key: str, number: int, longest: int, close: bool = False) -> np.ndarray:
    """RGB or RGBA: one of a result's cut-outs as it is on disk, retouched or not; without any, its masks drawn.

    close: leave out the clear borders.
    """
    entry, decision = review.get(key)
    if not 0 <= number < max(1, len(names := pictures_of(entry))) or entry.record["status"] == "failed":
        raise NoSuchResult("the result has no such picture")
    if not names and entry.options and longest > THUMBNAIL_SIDE and (packed := review.packed(entry, decision)):
        result, options = unpack(packed, source_photo(review.folder, entry)), options_of(review.folder, entry)
        garments = merge(options.pieces(result, options.expect)).garments
        return np.asarray(overlay(result, longest=longest, garments=garments))
    picture = _output(review, names[number] if names else private_name(key, "review"))
    if picture.alpha is None:
        return shrink(picture.rgb, longest)
    rgba = np.dstack([picture.rgb if picture.colours is None else picture.colours, picture.alpha])
    if close and (box := mask_box(picture.alpha > 0)):
        rgba = rgba[box_slices(grown(box, 1 + max(box[2] - box[0], box[3] - box[1]) // 20, picture.alpha.shape))]
    return shrink_cutout(np.ascontiguousarray(rgba), longest)


def original(review: ReviewFolder, key: str) -> Photo:
    """The photo that a result was made of."""
    return read_photo(source_photo(review.folder, review.get(key)[0]))


def _output(review: ReviewFolder, name: str) -> Photo:
    path = Path(os.path.realpath(review.folder.locate(name)))
    if not path.is_relative_to(review.folder.place):
        raise DresscutError(f"{name} is a link to a file outside the folder, so it is not shown")
    if not path.is_file():
        raise DresscutError(f"{name} is missing; run dresscut cut again")
    return read_photo(path)
