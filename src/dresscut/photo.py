"""A user's file as upright sRGB pixels."""

import io
import os
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from dresscut.errors import DresscutError


@dataclass(frozen=True, eq=False)
class Photo:
    """`rgb` is uint8, height x width x 3; `alpha` is uint8, height x width, or None if the photo is opaque."""

    rgb: np.ndarray
    alpha: np.ndarray | None = None


PhotoSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Photo


def read_photo(source: PhotoSource) -> Photo:
    """Decode a path, a file's bytes, a PIL image or an RGB array."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        return Photo(source)
    try:
        if not isinstance(source, Image.Image):
            source = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)
        return Photo(np.asarray(ImageOps.exif_transpose(source).convert("RGB")))
    except OSError as error:
        raise DresscutError(str(error)) from error
