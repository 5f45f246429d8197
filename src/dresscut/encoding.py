"""A picture as a file."""

import io
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms

from dresscut.errors import DresscutError
from dresscut.png import png

SUFFIXES = {"png": ".png", "webp": ".webp", "jpeg": ".jpg"}


def file_type(path: Path) -> str:
    """The type that a picture of this name is to have."""
    if (type := path.suffix[1:].lower().replace("jpg", "jpeg")) not in SUFFIXES:
        raise DresscutError(f"{path}: a picture's name must end in {', '.join(SUFFIXES.values())}")
    return type


def encode(picture: Image.Image | np.ndarray, type: str = "png", quality: int = 92) -> bytes:
    """A picture as the bytes of a file. Colour is marked as sRGB, and there is no other metadata."""
    if type == "png" and (isinstance(picture, np.ndarray) or picture.mode != "P"):
        return png(np.asarray(picture))
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    file, profile = io.BytesIO(), _srgb_profile() if picture.mode in ("RGB", "RGBA") else None
    if type == "png":
        picture.save(file, "PNG", compress_level=2)
    elif type == "webp":
        if max(picture.size) > 16383:
            raise DresscutError(f"WebP holds at most 16383 pixels a side, not {max(picture.size)}; give --canvas")
        picture.save(file, "WEBP", quality=quality, icc_profile=profile, exif=b"", xmp=b"")
    else:
        picture.save(file, "JPEG", quality=quality, subsampling=0, icc_profile=profile, xmp=b"", comment=b"")
    return file.getvalue()


@cache
def _srgb_profile() -> bytes:
    """With a fixed date in its header, so that the same picture always gives the same bytes."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes() + profile[36:]
