"""Which of a photo's garments is the product, when the shop gives no class."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dresscut.catalog.words import classes_named
from dresscut.products import Categories
from dresscut.result import Garment, Segmentation

_CLOTHES = ("top", "outerwear", "dress", "jumpsuit", "skirt", "pants")
_CUT_SHARE = 0.25  # of a garment's width, along the photo's upper or lower edge
_CUT_WEIGHT = 0.2
_OFF_CENTRE = 0.35  # of the photo's height


class Hint(NamedTuple):
    """The class that a title names, and whether it outranks what the network calls the garment."""

    kind: str | None
    firm: bool


def title_hint(title: str | None, taught: Mapping[str, str | None]) -> Hint:
    """It is firm if the title ends in a noun for clothes. One before the end may be a brand's: "Tommy Jeans Kleid"."""
    kind = next(iter(classes_named(title or "", taught)), None)
    return Hint(kind, kind in _CLOTHES and Categories().expect(title or "") == kind)


def on_sale(result: Segmentation, hint: str | None) -> Garment | None:
    """The garment that the photo is framed on: large, central and whole. One of the hinted class comes first."""

    def prominence(garment: Garment) -> tuple[bool, float]:
        x0, y0, x1, y1 = garment.box
        at_edge = np.isin(result.region_map[[0, -1]], garment.ids).sum(axis=1).max()
        off_centre = (y0 + y1) / 2 / result.height - 0.5
        weight = np.exp(-((off_centre / _OFF_CENTRE) ** 2)) * (_CUT_WEIGHT if at_edge > _CUT_SHARE * (x1 - x0) else 1)
        return hint is not None and hint in (garment.label, result.kind(garment.label)), garment.area * weight

    return max(result.garments, key=prominence, default=None)
