"""Captioned pictures, and sheets of them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_GAP, _CAPTION = 6, 36


class Panel(NamedTuple):
    """A picture and up to two lines of text."""

    caption: str
    picture: Image.Image


def tinted(picture: Image.Image, layers: Iterable[tuple[np.ndarray, tuple[int, int, int]]]) -> Image.Image:
    """A copy of an RGB picture with bool masks, stretched to its size, painted over it in see-through colours."""
    picture = picture.copy()
    for mask, colour in layers:
        picture.paste(colour, mask=Image.fromarray(mask * np.uint8(150)).resize(picture.size, Image.Resampling.BOX))
    return picture


def lay_out(panels: Sequence[Panel], columns: int) -> Image.Image:
    """The panels in rows, each above its caption."""
    font = ImageFont.load_default(13)
    ruler = ImageDraw.Draw(Image.new("L", (1, 1)))
    width = _GAP + max(max(p.picture.width, int(ruler.textbbox((0, 0), p.caption, font)[2])) for p in panels)
    height = _CAPTION + max(panel.picture.height for panel in panels)
    columns = min(columns, len(panels))
    sheet = Image.new("RGB", (columns * width + _GAP, math.ceil(len(panels) / columns) * height + _GAP), "white")
    for index, (caption, picture) in enumerate(panels):
        x, y = _GAP + index % columns * width, _GAP + index // columns * height
        sheet.paste(picture, (x, y))
        ImageDraw.Draw(sheet).text((x, y + picture.height + 2), caption, "black", font, spacing=2)
    return sheet
