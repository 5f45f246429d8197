"""A cut-out as a finished picture: cropped, on a colour, at a size, in a file type."""

import re
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageColor

from dresscut.encoding import SUFFIXES, encode
from dresscut.errors import DresscutError
from dresscut.geometry import box_slices, mask_box
from dresscut.names import check_name
from dresscut.photo import MAX_PIXELS
from dresscut.resample import shrink_cutout

_FAINT = 15  # alpha up to this does not count towards a garment's extent


@dataclass(frozen=True)
class Look:
    """How cut-outs are finished.

    background: a CSS colour, or "r,g,b". None keeps the transparency, except in a JPEG, which gets white.
    crop: cut the picture down to the garment.
    margin: with `crop`, the percentage of the picture left free on each side of the garment's longer extent.
    canvas: the picture's width and height, into which the garment (with `crop`) or the whole photo is fitted.
    quality: from 1 to 100, for WebP and JPEG.
    """

    background: str | None = None
    crop: bool = False
    margin: float = 0.0
    canvas: tuple[int, int] | None = None
    type: str = "png"
    quality: int = 92

    def __post_init__(self) -> None:
        check_name(self.type, list(SUFFIXES), "file type")
        self.colour()
        if not 0 <= self.margin <= 40:
            raise DresscutError(f"the margin is a percentage from 0 to 40, got {self.margin}")
        if not 1 <= self.quality <= 100:
            raise DresscutError(f"the quality is from 1 to 100, got {self.quality}")
        if self.canvas and (min(self.canvas) < 1 or self.canvas[0] * self.canvas[1] > MAX_PIXELS):
            raise DresscutError(f"a canvas has from 1 pixel to {MAX_PIXELS // 10**6} megapixels, got {self.canvas}")

    def colour(self) -> tuple[int, ...] | None:
        """The background as RGB, or None for a transparent one."""
        text = (self.background or "transparent").strip().lower()
        if text in ("transparent", "none"):
            return (255, 255, 255) if self.type == "jpeg" else None
        text = f"rgb({text})" if re.fullmatch(r"\d+(, *\d+){2}", text) else re.sub("^(?=[0-9a-f]{6}$)", "#", text)
        try:
            colour = ImageColor.getrgb(text)
        except ValueError:
            colour = None
        if colour is None or len(colour) != 3 or max(colour) > 255:
            raise DresscutError(f"unknown colour {self.background!r}; write it as white, #f4f4f4 or 244,244,244")
        return colour


PRESETS = {"marketplace": Look(background="white", crop=True, margin=7.5, canvas=(1600, 1600), type="jpeg")}


def publish(cutout: Image.Image | np.ndarray, look: Look) -> Image.Image:
    """An RGBA cut-out in a look: RGB if that has a background, otherwise RGBA."""
    rgba, colour = np.asarray(cutout), look.colour()
    if look.crop and (box := mask_box(cv2.extractChannel(rgba, 3) > _FAINT)):
        rgba = rgba[box_slices(box)]
    if look.canvas and (factor := max(rgba.shape[:2]) // max(look.canvas)) > 1:
        # Halving is much quicker than a wide Lanczos filter, which then takes the last step.
        rgba = shrink_cutout(rgba, max(rgba.shape[:2]) >> (factor.bit_length() - 1))
    picture = Image.fromarray(rgba)
    if colour:
        flat = Image.new("RGB", picture.size, colour)
        flat.paste(picture, mask=picture)
        picture = flat
    filled = 1 - look.margin / 50 if look.crop else 1.0
    if look.canvas:
        size = look.canvas
        scale = filled * min(size[0] / picture.width, size[1] / picture.height)
        fitted = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
        picture = picture.resize(fitted, Image.Resampling.LANCZOS if scale < 1 else Image.Resampling.BICUBIC)
    else:
        border = 2 * round(max(picture.size) * (1 / filled - 1) / 2)
        size = picture.width + border, picture.height + border
    if size == picture.size:
        return picture
    page = Image.new(picture.mode, size, colour or 0)
    page.paste(picture, ((size[0] - picture.width) // 2, (size[1] - picture.height) // 2))
    return page


def published_file(cutout: np.ndarray, look: Look) -> bytes:
    """The file of an RGBA cut-out in a look."""
    plain = not (look.crop or look.canvas or look.colour())
    return encode(cutout if plain else publish(cutout, look), look.type, look.quality)
