"""Masks and label maps, as other tools save them."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from dresscut.dataset.example import IGNORE
from dresscut.errors import DresscutError
from dresscut.photo import read_image


def read_label_map(path: Path, count: int) -> np.ndarray:
    """A grey or palette image of class ids below `count`, or 255, as uint8."""
    ids = np.asarray(image := read_image(path))
    if ids.ndim == 3:  # editors save grey as RGB
        if not ((rgb := np.asarray(image.convert("RGB"))) == rgb[..., :1]).all():
            raise DresscutError(f"{path}: expected one class id per pixel (grey or palette), got a colour image")
        ids = rgb[..., 0]
    known = ((ids >= 0) & (ids < count)) | (ids == IGNORE)
    if ids.dtype.kind == "f":
        known &= ids == ids.round()
    if not known.all():
        raise DresscutError(f"{path}: class id {ids[~known][0]} is not one of the {count} classes that are named")
    return ids.astype(np.uint8)


def read_mask(source: Any) -> np.ndarray:
    """A mask as bools, from a path, a PIL image or an array: what is opaque in a cut-out, otherwise what is bright."""
    image = source if isinstance(source, np.ndarray | Image.Image) else read_image(source)
    if isinstance(image, Image.Image):
        plain = not image.has_transparency_data and (len(image.getbands()) == 1 and image.mode != "P")
        image = np.asarray(image if plain else image.convert("RGBA"))
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or not image.size:
        raise DresscutError(f"expected a mask of height x width, or with 3 or 4 channels, got shape {image.shape}")
    if image.dtype.kind not in "buif":
        raise DresscutError(f"expected a mask of bools or numbers, got {image.dtype}")
    if image.dtype.kind == "f":
        image = np.nan_to_num(image)
    if image.ndim == 3:
        opaque = 255 if image.dtype == np.uint8 else image.max()
        cut_out = image.shape[2] == 4 and image[..., 3].min() < opaque
        image = image[..., 3] if cut_out else image[..., :3].max(axis=2)
    return image > max(image.max(), 0) / 2
