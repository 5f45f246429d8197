"""A cut-out as a finished picture: cropped, on a colour, at a size, in a file type."""

import re
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor

from dresscut._image.encoding import SUFFIXES, encode
from dresscut._image.resample import shrink_cutout
from dresscut._util.boxes import Box, box_slices, mask_box
from dresscut.errors import DresscutError
from dresscut.formats import shadow
from dresscut.formats.layout import UNCUT, Layout, bordered, frame_cuts, on_canvas
from dresscut.names import check_name
from dresscut.photo import MAX_PIXELS

MOST_ENLARGED = 1000
_FAINT = 15  # alpha up to this does not count towards a garment's extent


@dataclass(frozen=True)
class Look:
    """How cut-outs are finished.

    background: a CSS colour, or "r,g,b". None keeps the transparency, except in a JPEG, which gets white.
    crop: cut the picture down to the garment.
    margin: with `crop`, the percentage of the picture left free on each side of the garment's longer extent.
    canvas: the picture's width and height, into which the garment (with `crop`) or the whole photo is fitted.
    quality: from 1 to 100, for WebP and JPEG.
    listing: show the wearer or the lone garment unless items are named, with the frame's cuts on the picture's edges.
        With `crop`, a photo that falls short of the canvas gets a smaller one of the same shape.
    fill: paint in the cloth that hair, a hand or a bag hides.
    shadow: add a soft shadow where the cut-out meets the floor.
    enlarge: the most by which a photo is enlarged to reach the canvas.
    """

    background: str | None = None
    crop: bool = False
    margin: float = 0.0
    canvas: tuple[int, int] | None = None
    type: str = "png"
    quality: int = 92
    listing: bool = False
    fill: bool = False
    shadow: bool = False
    enlarge: float = 1.5

    def __post_init__(self) -> None:
        check_name(self.type, list(SUFFIXES), "file type")
        self.colour()
        if not 0 <= self.margin <= 40:
            raise DresscutError(f"the margin is a percentage from 0 to 40, got {self.margin}")
        if not 1 <= self.quality <= 100:
            raise DresscutError(f"the quality is from 1 to 100, got {self.quality}")
        if not 1 <= self.enlarge <= MOST_ENLARGED:
            raise DresscutError(f"a photo is enlarged by a factor from 1 to {MOST_ENLARGED}, got {self.enlarge}")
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


PRESETS = {
    "marketplace": Look(background="white", crop=True, margin=7.5, canvas=(1600, 1600), type="jpeg", listing=True)
}


def lay_out(rgba: np.ndarray, look: Look) -> tuple[Box, Layout]:
    """The part of an RGBA cut-out that a look shows, and where on the picture that goes."""
    return lay_out_mask(_solid(rgba) if look.crop else rgba[..., 3].view(bool), look)


def lay_out_mask(solid: np.ndarray, look: Look) -> tuple[Box, Layout]:
    """`lay_out` for a bool mask. Without `crop`, only its shape counts."""
    box, cuts, margin = (0, 0, solid.shape[1], solid.shape[0]), UNCUT, 0.0
    if look.crop:
        margin = max(look.margin / 100, shadow.REACH * look.shadow)
        if tight := mask_box(solid):
            box, cuts = tight, frame_cuts(solid, tight) if look.listing else UNCUT
    extent = box[2] - box[0], box[3] - box[1]
    if look.canvas:
        return box, on_canvas(extent, look.canvas, margin, cuts, look.enlarge, shrinks=look.listing and look.crop)
    return box, bordered(extent, margin, cuts)


def publish(cutout: Image.Image | np.ndarray, look: Look) -> Image.Image:
    """An RGBA cut-out in a look: RGB if that has a background, otherwise RGBA.

    The look's `fill`, and what its `listing` shows, are settled earlier, when the cut-out is made.
    """
    whole, colour = np.asarray(cutout), look.colour()
    box, (size, fitted, corner, *_) = lay_out(whole, look)
    rgba = whole[box_slices(box)]
    if (factor := max(rgba.shape[:2]) // max(*size, *fitted)) > 1:
        # Halving is much quicker than a wide Lanczos filter, which then takes the last step.
        rgba = shrink_cutout(rgba, max(rgba.shape[:2]) >> (factor.bit_length() - 1))
    picture, shaded = Image.fromarray(rgba), look.shadow and _stands(whole)
    if colour and not shaded:
        picture = _flattened(picture, colour)
    shrinks = fitted[0] * fitted[1] < picture.width * picture.height
    picture = picture.resize(fitted, Image.Resampling.LANCZOS if shrinks else Image.Resampling.BICUBIC)
    if size != fitted:
        page = Image.new(picture.mode, size, 0 if picture.mode == "RGBA" else colour)
        page.paste(picture, corner)
        picture = page
    if shaded:
        picture = Image.alpha_composite(_floor(picture), picture)
    return _flattened(picture, colour) if colour and shaded else picture


def published_file(cutout: np.ndarray, look: Look, source_type: str | None = None) -> bytes:
    """The file of an RGBA cut-out in a look. `source_type` is its photo's."""
    plain = not (look.crop or look.canvas or look.shadow or look.colour())
    return encode(cutout if plain else publish(cutout, look), look.type, look.quality, source_type)


def _solid(rgba: np.ndarray) -> np.ndarray:
    """Where alpha is not faint. As a pixel's highest byte it is compared in one pass, without a copy."""
    return np.ascontiguousarray(rgba).view("<u4")[..., 0] >= (_FAINT + 1) << 24


def _flattened(picture: Image.Image, colour: tuple[int, ...]) -> Image.Image:
    flat = Image.new("RGB", picture.size, colour)
    flat.paste(picture, mask=picture)
    return flat


def _stands(rgba: np.ndarray) -> bool:
    """Whether a cut-out shows anything, and that ends above the photo's lower edge."""
    box = mask_box(solid := _solid(rgba))
    return box is not None and not frame_cuts(solid, box)[1][1]


def _floor(picture: Image.Image) -> Image.Image:
    """A clear RGBA picture with the shadow of what another shows."""
    floor, alpha = Image.new("RGBA", picture.size), np.asarray(picture.getchannel("A"))
    if box := mask_box(alpha > _FAINT):
        opacity, border = shadow.contact_shadow(alpha[box_slices(box)])
        floor.paste((0, 0, 0, 255), (box[0] - border, box[1] - border), opacity)
    return floor
