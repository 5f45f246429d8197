"""The pictures that the API gives: cut-outs as `dresscut cut` writes them, and parts of a photo for a screen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from fastapi import Response

from dresscut._image.encoding import encode
from dresscut._image.resample import shrink, shrink_cutout
from dresscut._util.boxes import Box, box_slices, mask_box
from dresscut.errors import DresscutError
from dresscut.formats.publish import Look, publish, published_file
from dresscut.formats.selection import EXPECTED, LISTING, Piece, choose
from dresscut.photo import Photo
from dresscut.result import Garment
from dresscut.web.kept import Upload

_SCREEN_SIDE = 1600


class Trimmed(NamedTuple):
    """The RGBA `pixels` inside `box` of a cut-out with this `shape`. The rest is clear."""

    pixels: np.ndarray
    box: Box
    shape: tuple[int, ...]

    def whole(self) -> np.ndarray:
        """RGBA of the photo's size."""
        rgba = np.zeros((*self.shape, 4), np.uint8)
        rgba[box_slices(self.box)] = self.pixels
        return rgba


def piece_of(upload: Upload, items: Sequence[str | Garment], person: int | None, look: Look) -> Piece:
    """Some items as one piece. With none: what a listing shows, the expected class, or every garment."""
    result, expect, mended = upload.result, upload.expect, upload.mended
    items = items or ([] if look.listing else [expect or "garments"])
    result.chosen([item for item in items if item != EXPECTED])  # these two name what is wrong with the request
    result.mask([], person)
    if not (pieces := choose(result, items, person, expect, merged=True, listing=look.listing, tidy=not mended)):
        found = ", ".join(dict.fromkeys(garment.label for garment in result.garments)) or "no garment"
        raise DresscutError(f"nothing to cut out for {', '.join(map(str, items)) or LISTING}: the photo shows {found}")
    return pieces[0]


def trimmed(rgba: np.ndarray) -> Trimmed:
    """A cut-out without its clear borders, to be kept."""
    box = mask_box(rgba.view(np.uint32)[..., 0] != 0) or (0, 0, 1, 1)
    return Trimmed(rgba[box_slices(box)].copy(), box, rgba.shape[:2])


def finished(rgba: np.ndarray, photo: Photo, look: Look, longest: int | None = None) -> Response:
    """The file of a cut-out in a look; with `longest`, the same picture at a size for a screen."""
    if longest is None:
        return Response(published_file(rgba, look, photo.source_type), media_type=f"image/{look.type}")
    picture = np.asarray(publish(rgba if look.canvas or look.crop else shrink_cutout(rgba, longest), look))
    picture = (shrink_cutout if picture.shape[2] == 4 else shrink)(picture, longest)
    return Response(encode(picture, look.type, look.quality, photo.source_type), media_type=f"image/{look.type}")


def photo_view(photo: Photo, box: Sequence[int], longest: int | None) -> Response:
    """The photo as a JPEG; or a part of it, as a PNG if that is not shrunk, so that every pixel is the photo's own."""
    part = window(photo.rgb, box)
    rgb = shrink(part, longest or _SCREEN_SIDE)
    type = "png" if box and rgb is part else "jpeg"
    return Response(encode(rgb, type, 90), media_type=f"image/{type}")


def window(pixels: np.ndarray, box: Sequence[int]) -> np.ndarray:
    """The part of a picture in a client's box; all of it if that is empty."""
    if not box:
        return pixels
    height, width = pixels.shape[:2]
    if len(box) != 4 or not (0 <= box[0] < box[2] <= width and 0 <= box[1] < box[3] <= height):
        raise DresscutError(f"a box is x0, y0, x1, y1 inside the {width} x {height} photo, got {list(box)}")
    return pixels[box[1] : box[3], box[0] : box[2]]
