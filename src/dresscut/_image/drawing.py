"""Regions drawn over their photo."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from dresscut._image.resample import shrink
from dresscut._image.shapes import sampled
from dresscut._image.sheet import caption_font, shorten
from dresscut._util.boxes import box_slices, id_boxes

_COLOURS = (
    *((0, 0, 0), (120, 80, 40), (250, 200, 160), (0, 130, 255), (255, 140, 0), (240, 30, 90), (150, 60, 220)),
    *((255, 215, 0), (0, 190, 110), (0, 215, 225), (240, 70, 240), (160, 220, 30), (40, 60, 190), (0, 125, 125)),
    *((255, 150, 190), (150, 20, 20), (190, 170, 255)),
)


def class_colour(index: int) -> tuple[int, int, int]:
    """The RGB colour of an index into `result.classes`. No two of the first 256 are the same."""
    if index < len(_COLOURS):
        return _COLOURS[index]
    red, green, blue = colorsys.hsv_to_rgb(index * 0.618034 % 1, 0.8, 0.9)
    return round(red * 255), round(green * 255), round(blue * 255)


def draw_regions(
    rgb: np.ndarray, regions: np.ndarray, keys: Sequence[tuple[int, int, str]], longest: int | None, legend: bool
) -> Image.Image:
    """A photo with some regions tinted and outlined. Each key is a region's id, its class's index and its caption."""
    if longest is not None and longest < max(regions.shape):
        # Every few pixels of a large photo are plenty for a thumbnail.
        rgb = shrink(sampled(rgb, 8 * longest), longest)
        regions = cv2.resize(regions, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    entries = [(class_colour(index), caption) for _, index, caption in keys]
    page = _with_legend(rgb, entries or [((255, 255, 255), "no garment")]) if legend else rgb.copy()
    picture, boxes = page[: len(rgb), : rgb.shape[1]], id_boxes(regions, (region for region, *_ in keys))
    for (region, *_), (colour, _) in zip(keys, entries, strict=True):
        if box := boxes.get(region):
            window, mask = picture[box_slices(box)], (regions[box_slices(box)] == region).view(np.uint8)
            tint = np.hstack([np.eye(3) * 0.55, np.array(colour)[:, None] * 0.45])
            cv2.copyTo(cv2.transform(window, tint), mask, window)
            outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=box[:2])
            cv2.drawContours(picture, outlines, -1, colour, max(1, round(max(regions.shape) / 700)))
    return Image.fromarray(page)


def _with_legend(rgb: np.ndarray, entries: list[tuple[tuple[int, int, int], str]]) -> np.ndarray:
    em = max(13, min(len(rgb) // 40, 2 * len(rgb) // (3 * len(entries) + 3)))
    font, line = caption_font(em), em * 3 // 2
    texts = [shorten(text, font, 20 * em) for _, text in entries]
    width, height = 3 * em + round(max(font.getlength(text) for text in texts)), line * len(entries) + em
    draw = ImageDraw.Draw(legend := Image.new("RGB", (width, height), "white"))
    for row, ((colour, _), text) in enumerate(zip(entries, texts, strict=True)):
        x, y = em * 2 // 3, em * 2 // 3 + row * line
        draw.rectangle((x, y, x + em, y + em), colour)
        draw.text((x + line, y + em // 2), text, (30, 30, 30), font, anchor="lm")
    page = cv2.copyMakeBorder(rgb, 0, max(0, height - len(rgb)), 0, width, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    page[:height, -width:] = np.asarray(legend)
    return page
