"""Suggestions, and the forms in which they are handed on."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from PIL import Image

from dresscut._image.resample import shrink
from dresscut.catalog.describer import surroundings
from dresscut.catalog.product import Price
from dresscut.photo import read_photo
from dresscut.result import Garment, Segmentation

_WEB_LINK = re.compile(r"https?://", re.IGNORECASE)


@dataclass(frozen=True)
class Match:
    """A product that resembles `garment`, or that some words found. `thumbnail` is a JPEG of its main photo.

    `score` runs from 0 to 1. For a garment it is the probability that a reader would call the two the same or similar,
    and does not depend on what else the catalogue holds. `attributes` are the product's.
    """

    id: str
    score: float
    garment: Garment | None
    title: str | None
    link: str | None
    price: Price
    thumbnail: bytes = field(default=b"", repr=False)
    attributes: dict[str, str] = field(default_factory=dict, compare=False)

    def record(self, thumbnail_url: Callable[[bytes], str] | None = None) -> dict[str, Any]:
        """Plain data for a page. A link that is not http or https is left out, since a page might follow it."""
        link = self.link if self.link and _WEB_LINK.match(self.link) else None
        record = {"id": self.id, "score": round(self.score, 4), "title": self.title, "link": link, "price": self.price}
        pictured = {"thumbnail": thumbnail_url(self.thumbnail)} if thumbnail_url else {}
        return record | {"attributes": self.attributes} | pictured

    def cell(self) -> tuple[np.ndarray, str]:
        """Its picture and caption for a sheet."""
        price = "" if self.price is None else self.price
        name, price = (" ".join(str(text).split()) for text in (self.title or self.id, price))
        return read_photo(self.thumbnail, f"the thumbnail of {self.id}").rgb, f"{name}\n{self.score:.2f}   {price}"


def suggestion_record(
    result: Segmentation,
    garments: Sequence[Garment],
    matches: Sequence[Match],
    thumbnail_url: Callable[[bytes], str] | None = None,
) -> dict[str, Any]:
    """`result.record()` for the given garments, each with its `matches` and a `point` on it for a mark."""
    record = result.record()
    record["garments"] = [
        entry
        | {
            "point": _deepest_point(garment),
            "matches": [match.record(thumbnail_url) for match in matches if match.garment is garment],
        }
        for garment, entry in zip(result.garments, record["garments"], strict=True)
        if garment in garments
    ]
    return record | {"status": "ok" if record["garments"] else "nothing"}


def _deepest_point(garment: Garment) -> list[int]:
    """A pixel (x, y) well inside a garment. The middle of its box may miss an open jacket or a pair of shoes."""
    crop = garment.crop
    step = max(crop.shape) // 100 + 1
    coarse = crop[::step, ::step]
    if not coarse.any():
        coarse, step = crop, 1
    depths = cv2.distanceTransform(np.pad(coarse, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    deep = np.argwhere(depths >= 0.8 * depths.max())
    y, x = deep[np.square(deep - np.divide(coarse.shape, 2)).sum(axis=1).argmin()] * step
    return [garment.box[0] + int(x), garment.box[1] + int(y)]


def sheet_rows(
    result: Segmentation, garments: Iterable[Garment], found: Iterable[Sequence[Match]], k: int
) -> Iterator[tuple[Image.Image | np.ndarray, str]]:
    """Captioned pictures for a sheet of k + 1 columns: each garment with its surroundings faded, then its matches."""
    for garment, own in zip(garments, found, strict=True):
        pixels = shrink(surroundings(result.photo.rgb, garment), 400)
        inside = shrink(surroundings(garment.mask, garment).view(np.uint8), 400).astype(bool)
        yield (
            np.where(inside[..., None], pixels, pixels // 4 + 191),
            f"{garment.label}\n{' '.join(garment.attributes.values())}",
        )
        yield from (match.cell() for match in own)
        yield from [(Image.new("RGB", (1, 1), "white"), "")] * (k - len(own))
