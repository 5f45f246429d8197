"""What a shop's picture shows: a wearer with all that they wear, or the garment on sale with all that belongs to it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dresscut._util.boxes import Box, box_slices, grown, union_box
from dresscut.formats.tidying import Tidier
from dresscut.result import Garment, Segmentation

_MINOR = 0.15  # beside the largest garment that nobody wears, one smaller than this share is a prop


class Foreground(NamedTuple):
    """`crop` is the part of its mask inside `box`. `worn` if it includes the wearer."""

    garments: tuple[Garment, ...]
    box: Box
    crop: np.ndarray
    worn: bool = False

    def mask(self, result: Segmentation) -> np.ndarray:
        """Bool, the photo's height x width."""
        mask = np.zeros((result.height, result.width), bool)
        mask[box_slices(self.box)] = self.crop
        return mask


def listing_foreground(result: Segmentation, person: int | None, expect: str | None, tidy: bool) -> Foreground | None:
    """`person`, or the wearer of the expected garment, or the largest one; or else what nobody wears."""
    if person is None:
        if not (garments := [g for g in result.garments if g.label == expect] or result.garments):
            return None
        main = max(garments, key=lambda garment: garment.area)
        if main.person is None:
            loose = [g for g in garments if g.person is None and g.area >= _MINOR * main.area]
            return _whole(result, [main] if main.label == expect else loose, tidy)
        person = main.person if main.label == expect else min(g.person for g in garments if g.person is not None)
    wearer = result.people[person]
    tidier = Tidier(result, wearer.ids, box := _around(result, wearer.box))
    if tidy:
        tidier.close_holes()
        tidier.drop_scraps()
        tidier.reach_frame()
    return Foreground(tuple(g for g in result.garments if g.person == person), box, tidier.crop(), worn=True)


def on_sale(result: Segmentation, garment: Garment, tidy: bool) -> Foreground:
    """A garment with its belt, ties and straps."""
    return _whole(result, [garment], tidy)


def _whole(result: Segmentation, garments: Sequence[Garment], tidy: bool) -> Foreground:
    others = [g for g in result.garments if g.person == garments[0].person and g not in garments]
    box = _around(result, union_box(garment.box for garment in (*garments, *others)))
    tidier = Tidier(result, [garment.ids[0] for garment in garments], box)
    belts = tidier.add_belts(others)
    if tidy:
        tidier.add_trimmings(others)
        tidier.drop_hook()
        tidier.drop_fringes()
        tidier.close_holes()
        tidier.smooth_seams()
        tidier.drop_scraps()
        tidier.reach_frame()
    return Foreground((*garments, *belts), box, tidier.crop())


def _around(result: Segmentation, box: Box) -> Box:
    """With enough of the background to know its colours."""
    return grown(box, max(box[2] - box[0], box[3] - box[1]) // 16 + 2, result.region_map.shape)
