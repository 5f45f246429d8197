"""Sheets to look at: captioned thumbnails in a grid, and masks painted over them."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
Layer = tuple[np.ndarray, tuple[int, int, int]]
GREEN, RED, BLUE = (0, 200, 80), (255, 40, 40), (40, 110, 255)

_GAP, _LINE = 8, 17
_PAPER, _INK, _UNDER_TRANSPARENCY = "white", (30, 30, 30), (214, 214, 214)


def picture_sheet(
    pictures: Iterable[tuple[Image.Image | np.ndarray, str]],
    columns: int = 6,
    cell: tuple[int, int] = (220, 300),
    empty: str = "",
) -> Image.Image:
    """An RGB sheet of (picture, caption) pairs, row by row. A caption may have several lines.

    A picture is a PIL image or a uint8 RGB or RGBA array. Each is fitted into `cell` (width, height) as it arrives, so
    a generator of large ones needs little memory. With no pictures, the sheet says `empty`.
    """
    cells = [(_thumbnail(picture, cell), caption.splitlines()) for picture, caption in pictures]
    cells = cells or [(Image.new("RGB", (1, 1), _PAPER), [empty])]
    columns = min(columns, len(cells))
    width = cell[0] + _GAP
    height = cell[1] + _GAP + _LINE * max(len(lines) for _, lines in cells)
    sheet = Image.new("RGB", (columns * width + _GAP, -(-len(cells) // columns) * height + _GAP), _PAPER)
    draw, font = ImageDraw.Draw(sheet), caption_font(13)
    for index, (thumbnail, lines) in enumerate(cells):
        x, y = _GAP + index % columns * width, _GAP + index // columns * height
        sheet.paste(thumbnail, (x + (cell[0] - thumbnail.width) // 2, y + (cell[1] - thumbnail.height) // 2))
        for row, line in enumerate(lines):
            draw.text((x, y + cell[1] + 2 + row * _LINE), shorten(line, font, cell[0]), _INK, font)
    return sheet


def tinted(rgb: np.ndarray, layers: Iterable[Layer]) -> np.ndarray:
    """A copy of a uint8 picture with bool masks, stretched to its size, painted on in see-through colours."""
    picture = Image.fromarray(rgb)
    for mask, colour in layers:
        picture.paste(colour, mask=Image.fromarray(mask * np.uint8(150)).resize(picture.size, Image.Resampling.BOX))
    return np.asarray(picture)


@lru_cache(maxsize=8)
def caption_font(size: int) -> Font:
    """A system font that covers many scripts, or else Pillow's own, which is Latin only."""
    for name in ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf"):
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def shorten(text: str, font: Font, width: float) -> str:
    """One printable line of `text`, with as much taken out of its middle as it needs to fit `width` pixels."""
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    line, keep = text, min(len(text) // 2, 60)
    while keep > 1 and (len(line) > 200 or font.getlength(line) > width):
        keep -= 1
        line = f"{text[:keep]}...{text[-keep:]}"
    return line


def _thumbnail(picture: Image.Image | np.ndarray, cell: tuple[int, int]) -> Image.Image:
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    if image.mode not in ("RGB", "RGBA"):
        image = image.convert("RGBA")
    scale = min(cell[0] / image.width, cell[1] / image.height)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    image = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", size, _UNDER_TRANSPARENCY), image).convert("RGB")
