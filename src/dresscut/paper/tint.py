"""Masks painted over a picture."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

Layer = tuple[np.ndarray, tuple[int, int, int]]
GREEN, RED, BLUE = (0, 200, 80), (255, 40, 40), (40, 110, 255)


def tinted(rgb: np.ndarray, layers: Iterable[Layer]) -> np.ndarray:
    """A copy of a uint8 picture with bool masks, stretched to its size, painted on in see-through colours."""
    picture = Image.fromarray(rgb)
    for mask, colour in layers:
        picture.paste(colour, mask=Image.fromarray(mask * np.uint8(150)).resize(picture.size, Image.Resampling.BOX))
    return np.asarray(picture)
