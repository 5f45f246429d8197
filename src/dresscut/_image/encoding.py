"""A picture as a file."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from dresscut._image.colour import srgb_profile
from dresscut._image.png import png
from dresscut._image.source_type import source_type_xmp
from dresscut.errors import DresscutError

SUFFIXES = {"png": ".png", "webp": ".webp", "jpeg": ".jpg"}


def file_type(path: Path) -> str:
    """The type that a picture of this name is to have."""
    if (type := path.suffix[1:].lower().replace("jpg", "jpeg")) not in SUFFIXES:
        raise DresscutError(f"{path}: a picture's name must end in {', '.join(SUFFIXES.values())}")
    return type


def encode(
    picture: Image.Image | np.ndarray, type: str = "png", quality: int = 92, source_type: str | None = None
) -> bytes:
    """A picture as the bytes of a file. Colour is marked as sRGB.

    source_type: that of the photo which it shows. There is no other metadata.
    """
    xmp = source_type_xmp(source_type)
    if type == "png" and (isinstance(picture, np.ndarray) or picture.mode != "P"):
        return png(np.asarray(picture), xmp)
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    file, profile = io.BytesIO(), srgb_profile() if picture.mode in ("RGB", "RGBA") else None
    if type == "png":
        picture.save(file, "PNG", compress_level=2)
    elif type == "webp":
        if max(picture.size) > 16383:
            raise DresscutError(f"WebP holds at most 16383 pixels a side, not {max(picture.size)}; give --canvas")
        picture.save(file, "WEBP", quality=quality, icc_profile=profile, exif=b"", xmp=xmp)
    else:
        picture.save(file, "JPEG", quality=quality, subsampling=0, icc_profile=profile, xmp=xmp, comment=b"")
    return file.getvalue()
