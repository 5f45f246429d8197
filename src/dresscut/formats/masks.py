"""Binary masks and 8-bit label maps."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from dresscut._util.boxes import box_slices
from dresscut.result import Garment, Segmentation

Colour = tuple[int, int, int]


def voc_colour(index: int) -> Colour:
    """The colour of an id in the palette of PASCAL VOC, which spreads the id's bits over the three channels."""
    red, green, blue = (sum((index >> (3 * k + channel) & 1) << (7 - k) for k in range(8)) for channel in range(3))
    return red, green, blue


def binary_mask(mask: np.ndarray) -> Image.Image:
    """A bool mask as a grey image of 0 and 255."""
    return Image.fromarray(mask * np.uint8(255))


def label_map(result: Segmentation) -> Image.Image:
    """A grey image whose pixel values index `result.classes`."""
    return Image.fromarray(result.labels)


def palette_image(ids: np.ndarray, palette: Sequence[Colour]) -> Image.Image:
    """Uint8 ids as an image of mode P, with a full palette so that a PNG of it has 8 bits a pixel."""
    image = Image.fromarray(ids)
    image.putpalette(bytes(value for colour in palette for value in colour).ljust(768, b"\0"))
    return image


def chosen(result: Segmentation, garments: Sequence[Garment] | None) -> Sequence[Garment]:
    """The garments that a converter was given, or all of the result's."""
    return result.garments if garments is None else garments


def painted(result: Segmentation, colours: Sequence[tuple[Garment, Colour]]) -> np.ndarray:
    """Uint8 RGB with each garment in its colour, on black."""
    rgb = np.zeros((result.height, result.width, 3), np.uint8)
    for garment, colour in colours:
        window = rgb[box_slices(garment.box)]
        cv2.add(window, np.array([*colour, 0], float), window, garment.crop.view(np.uint8))
    return rgb
