"""A result drawn over its photo."""

from collections.abc import Sequence

from PIL import Image

from dresscut._image.drawing import draw_regions
from dresscut.result import Garment, Segmentation


def overlay(
    result: Segmentation, longest: int | None = None, legend: bool = True, garments: Sequence[Garment] | None = None
) -> Image.Image:
    """The photo with each garment tinted and outlined, and a legend to its right, as an RGB image.

    longest: shrink the photo until neither side is longer than this.
    garments: draw only these.
    """
    keys = result.legend(result.garments if garments is None else garments)
    return draw_regions(result.photo.rgb, result.region_map, keys, longest, legend)
