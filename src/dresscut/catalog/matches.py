"""Suggestions, and the forms in which they are handed on."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from dresscut.catalog.describer import surroundings
from dresscut.catalog.store import Price
from dresscut.resample import shrink
from dresscut.result import Garment, Segmentation

_WEB_LINK = re.compile(r"https?://", re.IGNORECASE)


@dataclass(frozen=True)
class Match:
    """A product that resembles `garment`. `thumbnail` is a JPEG of the product's most similar photo.

    `score` runs from 0 to 1 and does not depend on what else the catalogue holds. At 0.5 the two are as likely to be
    one garment as two of that class.
    """

    id: str
    score: float
    garment: Garment
    title: str | None
    link: str | None
    price: Price
    thumbnail: bytes = field(default=b"", repr=False)

    def record(self) -> dict[str, Any]:
        """Plain data for a page. A link that is not http or https is left out, since a page might follow it."""
        link = self.link if self.link and _WEB_LINK.match(self.link) else None
        return {"id": self.id, "score": round(self.score, 4), "title": self.title, "link": link, "price": self.price}


def suggestion_record(
    result: Segmentation,
    garments: Sequence[Garment],
    matches: Sequence[Match],
    thumbnail_url: Callable[[bytes], str] | None = None,
) -> dict[str, Any]:
    """`result.record()` for the given garments, each with its `matches`."""

    def describe(match: Match) -> dict[str, Any]:
        return match.record() | ({"thumbnail": thumbnail_url(match.thumbnail)} if thumbnail_url else {})

    record = result.record()
    record["garments"] = [
        entry | {"matches": [describe(match) for match in matches if match.garment is garment]}
        for garment, entry in zip(result.garments, record["garments"], strict=True)
        if garment in garments
    ]
    return record | {"status": "ok" if record["garments"] else "nothing"}


def sheet_rows(
    result: Segmentation, garments: Iterable[Garment], matches: Sequence[Match], k: int
) -> Iterator[tuple[Image.Image | np.ndarray, str]]:
    """Captioned pictures for a sheet of k + 1 columns: each garment with its surroundings faded, then its matches."""
    for garment in garments:
        pixels = shrink(surroundings(result.photo.rgb, garment), 400)
        inside = shrink(surroundings(garment.mask, garment).view(np.uint8), 400).astype(bool)
        yield np.where(inside[..., None], pixels, pixels // 4 + 191), garment.label
        own = [match for match in matches if match.garment is garment]
        for match in own:
            name = " ".join((match.title or match.id).split())
            price = "" if match.price is None else " ".join(str(match.price).split())
            yield Image.open(io.BytesIO(match.thumbnail)), f"{name}\n{match.score:.2f}   {price}"
        yield from [(Image.new("RGB", (1, 1), "white"), "")] * (k - len(own))
