"""From the network's coarse probabilities to exact edges at the photo's resolution.

The refiner redraws each large garment, which brings back what the network's grid lost. Then an instance's outline and
each of its garments is a contour. The outline decides what is background, and inside it the highest field wins, so
garments neither overlap nor leave gaps. A large photo is settled at a working size, and then only the tiles that an
edge crosses are settled again at full size.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from dresscut import contour
from dresscut._image.resample import regrid, shrink
from dresscut._util.boxes import Box, box_slices, grown, mask_box, moved
from dresscut.network.plain import wall_gaps
from dresscut.refiner.session import LIMIT, refine

WORKING_SIDE = 1000
TILE = 192
CRUMB = 0.004  # of a garment's largest piece
OUTLINE = 0  # the id of the instance as a whole, where a region map has background
_PLAY = 3  # working pixels by which an edge may still move at full size
_LARGE = 0.02  # of the instance's box
_MARGIN = 12  # working pixels that the refiner sees around a garment
_RISE = 0.25  # of its width: how much further above it straps are looked for
_SAY = 3.0  # the most that the network's logits count beside the refiner's, so that a sure strap outweighs them
_FLAT = 7  # grey levels that are no edge
_GAIN = 1.4  # of redrawn logits; raising it leaves the contour less to decide
_FAR = -40.0  # a field's value outside its box


@dataclass(frozen=True)
class Tuning:
    """The contour's weights; see `contour.step`. `window` is a share of the instance's longer side.

    `refiner` is the share of a large garment's logits that are the refiner's and not the network's. Raising it brings
    back more straps, and more scraps of a busy background.
    """

    refiner: float = 0.6
    steps: int = 1
    prior: float = 1.0
    weight: float = 0.7
    limit: float = 4.0
    noise: float = 30.0
    window: float = 0.032
    length: float = 2.4
    sigma: float = 2.0

    def fit(self, window: float, stride: int = 2) -> contour.Fit:
        """The pull of the pixels, for a window of so many."""
        return contour.Fit(self.weight, max(window, 5), self.noise, self.limit, stride if window > 15 else 1)


TUNING = Tuning()


class _Field(NamedTuple):
    """Logits of being inside one region, on a grid that spans `box` of the photo."""

    box: Box
    values: np.ndarray
    moves: bool  # False keeps the network's own edge


def paint(
    region_map: np.ndarray,
    rgb: np.ndarray,
    box: Box,
    planes: Mapping[int, np.ndarray],
    garments: set[int],
    tuning: Tuning,
    quarters: int = 0,
) -> None:
    """Draw one instance on the background of `region_map`.

    planes: by region id, 0 for background, probabilities on a grid that spans `box`.
    garments: the ids that get a contour of their own.
    quarters: how far the photo lies turned anticlockwise. The refiner knows that straps rise, so it sees it upright.
    """
    if quarters:
        height, width = region_map.shape
        for _ in range(quarters):
            box, width, height = (height - box[3], box[0], height - box[1], box[2]), height, width
        upright, rgb, *turned = (np.rot90(image, -quarters).copy() for image in (region_map, rgb, *planes.values()))
        paint(upright, rgb, box, dict(zip(planes, turned, strict=True)), garments, tuning)
        region_map[:] = np.rot90(upright, quarters)
        return
    fields = _priors(planes, box, garments, tuning)
    if tuning.refiner:
        box = _with_headroom(box, fields)
    target, small = region_map[box_slices(box)], shrink(rgb[box_slices(box)], WORKING_SIDE)
    window = tuning.window * max(small.shape[:2])
    ids = np.zeros(small.shape[:2], region_map.dtype)
    if tuning.refiner:
        fields = _redrawn(fields, small, box, tuning.refiner)
    fields = _settle(ids, small, box, fields, tuning.fit(window), tuning)
    _sweep(ids, garments)
    if ids.shape != target.shape:
        ids = _enlarge(ids, rgb, box, fields, window, tuning)
    cv2.copyTo(ids, (target == 0).view(np.uint8), target)


def _priors(planes: Mapping[int, np.ndarray], box: Box, garments: set[int], tuning: Tuning) -> dict[int, _Field]:
    """Each region's logits against its strongest rival."""
    first = second = np.full_like(planes[0], 1e-9)
    for plane in planes.values():
        first, second = np.maximum(first, plane), np.maximum(second, np.minimum(first, plane))
    fields = {}
    for region, plane in planes.items():
        if region == OUTLINE:
            odds = (sum(p for n, p in planes.items() if n != OUTLINE) + 1e-9) / (plane + 1e-9)
        else:
            odds = (plane + 1e-9) / np.where(plane >= first, second, first)
        fields[region] = _Field(box, np.float32(tuning.prior) * np.log(odds), region == OUTLINE or region in garments)
    return fields


def _is_large(region: int, field: _Field) -> bool:
    return region != OUTLINE and field.moves and bool(np.mean(field.values > 0) > _LARGE)


def _with_headroom(box: Box, fields: Mapping[int, _Field]) -> Box:
    """The instance's box, raised if a large garment is at its top: it was fitted without the straps that were lost."""
    tops = (field.values[: len(field.values) // 8] for region, field in fields.items() if _is_large(region, field))
    rise = round(_RISE * (box[2] - box[0])) if any((top > 0).any() for top in tops) else 0
    return box[0], max(0, box[1] - rise), box[2], box[3]


def _redrawn(fields: Mapping[int, _Field], rgb: np.ndarray, box: Box, share: float) -> dict[int, _Field]:
    """The fields once the refiner has seen the large garments on `rgb`, which spans `box`.

    On small things and on the outline of hair and limbs it is no better than the contour alone.
    """
    shape, redrawn = rgb.shape[:2], dict(fields)
    before = regrid(fields[OUTLINE].values, fields[OUTLINE].box, box, shape, -LIMIT)
    outline, garments = before.copy(), np.full(shape, _FAR, np.float32)
    for region, field in fields.items():
        if (
            not field.moves
        ):  # skin and hair yield to a strap that the network did not see, and take what a garment leaves
            redrawn[region] = field._replace(values=np.minimum(field.values / 2, 0))
        elif _is_large(region, field):
            prior = regrid(field.values, field.box, box, shape, -LIMIT)
            x0, y0, x1, y1 = grown(mask_box(prior > -1.5) or (0, 0, 1, 1), _MARGIN, shape)
            part = box_slices(reach := (x0, max(0, y0 - round(_RISE * (x1 - x0))), x1, y1))
            values = _refined(rgb[part], prior[part], share)
            np.copyto(outline[part], values, where=before[part] - prior[part] < 1)  # there its edge is the outline
            np.maximum(garments[part], values, out=garments[part])
            redrawn[region] = _Field(_in_photo(reach, box, shape), values, True)
    np.maximum(outline, garments, out=outline)
    if (wall := wall_gaps(rgb, before)) is not None:
        outline[wall] = -LIMIT
    return redrawn | {OUTLINE: _Field(box, outline, True)}


def _refined(rgb: np.ndarray, prior: np.ndarray, share: float) -> np.ndarray:
    """One garment's logits. Where the new edge would follow nothing, as black on black, the prior stands."""
    values = _GAIN * (share * refine("mask", rgb, prior) + (1 - share) * prior.clip(-_SAY, _SAY))
    edge = cv2.morphologyEx((values > 0).view(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    flat = cv2.inRange(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)), (0, 0, 0), (_FLAT,) * 3)
    blind = cv2.boxFilter(cv2.min(edge, flat), -1, (2 * _MARGIN + 1,) * 2, normalize=False) > _MARGIN / 2
    return np.where(blind, prior, values)


def _in_photo(cells: Box, box: Box, shape: tuple[int, ...]) -> Box:
    """Where some cells lie, of a grid that spans `box`."""
    return tuple((np.array(cells) * np.tile(np.subtract(box[2:], box[:2]) / shape[::-1], 2) + box[:2] * 2).tolist())


def _settle(
    ids: np.ndarray, rgb: np.ndarray, box: Box, fields: Mapping[int, _Field], fit: contour.Fit, tuning: Tuning
) -> dict[int, _Field]:
    """Move each contour on `rgb`, which spans `box`, and draw the winners over `ids`. Gives the fields that decided."""
    shape, steps = ids.shape, tuning.steps
    # Luma and chroma vary apart, which the fit's one variance per channel needs; Lab would too, at ten times the cost.
    image = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    best, outline = np.full(shape, 2 * _FAR, np.float32), np.full(shape, OUTLINE not in fields)
    settled = {}
    for region, field in fields.items():
        prior = regrid(field.values, field.box, box, shape, _FAR)
        if (likely := mask_box(prior > -1.5)) is None:
            continue
        reach = grown(likely, math.ceil((fit.window or 0) / 2), shape)
        part = box_slices(reach)
        values = prior = prior[part]
        for _ in range(steps * field.moves):
            values = contour.step(image[part], values > 0, fit, prior, tuning.length, tuning.sigma)
        if steps and field.moves:
            values = cv2.GaussianBlur(values, (3, 3), 0.8)
        if region == OUTLINE:
            outline[part] = values > 0
        else:
            np.copyto(ids[part], ids.dtype.type(region), where=values > best[part])
            np.maximum(best[part], values, out=best[part])
        settled[region] = _Field(_in_photo(reach, box, shape), values, field.moves)
    ids *= outline
    return settled


def _sweep(ids: np.ndarray, garments: set[int]) -> None:
    """Give each garment's crumbs, which would stretch its box, to what lies around them."""
    crumbs = np.zeros(ids.shape, bool)
    for region in garments:
        if box := mask_box(mask := ids == region):
            part = box_slices(box)
            count, pieces = cv2.connectedComponents(mask[part].view(np.uint8))
            if count > 2:
                areas = np.bincount(pieces[mask[part]])
                crumbs[part] |= mask[part] & (areas < CRUMB * areas.max())[pieces]
    if crumbs.any():
        ids[crumbs] = 0
        ids[crumbs] = cv2.dilate(ids, np.ones((7, 7), np.uint8))[crumbs]


def _enlarge(
    ids: np.ndarray, rgb: np.ndarray, box: Box, fields: Mapping[int, _Field], window: float, tuning: Tuning
) -> np.ndarray:
    """The working-size ids at full size, with one more step of each contour along its way."""
    left, top, right, bottom = box
    full = cv2.resize(ids, (right - left, bottom - top), interpolation=cv2.INTER_NEAREST_EXACT)
    zoom = np.tile(np.divide(full.shape, ids.shape)[::-1], 2)
    halo = math.ceil(max(window / 2, 2 * zoom[0]))
    fit, once = tuning.fit(2 * halo, 2 if zoom[0] < 4 else 4), replace(tuning, steps=min(tuning.steps, 1))
    band = cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((2 * _PLAY + 1,) * 2, np.uint8)) > 0
    for cells in _tiles(band, math.ceil(TILE / min(zoom[0], 6))):
        tile: Box = tuple(np.rint(cells * zoom).astype(int).tolist())
        around = grown(tile, halo, full.shape)
        near = np.unique(ids[box_slices(grown(cells, _PLAY, ids.shape))]).tolist()
        alone = len(near) == 2 and OUTLINE in near  # one region against the background has the outline's edge
        frame, fine = moved(around, left, top), np.full_like(full[box_slices(around)], near[-1] if alone else 0)
        _settle(fine, rgb[box_slices(frame)], frame, {n: fields[n] for n in ([OUTLINE] if alone else near)}, fit, once)
        full[box_slices(tile)] = fine[box_slices(moved(tile, -around[0], -around[1]))]
    return full


def _tiles(band: np.ndarray, side: int) -> Iterator[Box]:
    """In each square of a grid, the box of the band's cells."""
    for y, x in product(range(0, band.shape[0], side), range(0, band.shape[1], side)):
        if box := mask_box(band[y : y + side, x : x + side]):
            yield moved(box, x, y)
