"""From the network's coarse probabilities to exact edges at the photo's resolution.

A subject's outline and each of its garments is a contour. The outline decides what is background, and inside it the
highest field wins, so garments neither overlap nor leave gaps. A large photo is settled at a working size, and then
only the tiles that an edge crosses are settled again at full size.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from dresscut import contour
from dresscut.network.framing import resampled, resize
from dresscut.result import Box, box_slices, mask_box

WORKING_SIDE = 1000
TILE = 192
CRUMB = 0.004  # of a garment's largest piece
OUTLINE = 0  # the id of the subject as a whole, where a region map has background
_FAR = -40.0  # a field's value outside its box


@dataclass(frozen=True)
class Tuning:
    """The contour's weights; see `contour.step`. `window` is a share of the subject's longer side."""

    steps: int = 2
    prior: float = 1.0
    weight: float = 0.7
    limit: float = 10.0
    noise: float = 30.0
    window: float = 0.032
    length: float = 1.2
    sigma: float = 2.0


TUNING = Tuning()


class _Field(NamedTuple):
    """Log-odds of being inside one region, on a grid that spans `box` of the photo."""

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
) -> None:
    """Draw one subject on the background of `region_map`.

    planes: by region id, 0 for background, probabilities on a grid that spans `box`.
    garments: the ids that get a contour of their own.
    """
    fields = _priors(planes, box, garments, tuning)
    width, height = box[2] - box[0], box[3] - box[1]
    scale = min(WORKING_SIDE / max(width, height), 1)
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    window = tuning.window * max(size)
    ids, fields = _settle(
        resize(rgb[box_slices(box)], size), box, fields, window, tuning.steps, tuning, region_map.dtype
    )
    _sweep(ids, garments)
    if scale < 1:
        ids = _enlarge(ids, rgb, box, fields, window, tuning)
    target = region_map[box_slices(box)]
    np.copyto(target, ids, where=target == 0)


def _priors(planes: Mapping[int, np.ndarray], box: Box, garments: set[int], tuning: Tuning) -> dict[int, _Field]:
    """Each region's log-odds against its strongest rival."""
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


def _settle(
    rgb: np.ndarray, box: Box, fields: Mapping[int, _Field], window: float, steps: int, tuning: Tuning, dtype: np.dtype
) -> tuple[np.ndarray, dict[int, _Field]]:
    """Move each contour on `rgb`, which spans `box`. Gives the winning ids and the fields that decided them."""
    shape = rgb.shape[:2]
    # Luma and chroma vary apart, which the fit's one variance per channel needs; Lab would too, at ten times the cost.
    image = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    fit = contour.Fit(tuning.weight, max(window, 5), tuning.noise, tuning.limit, stride=2 if window > 15 else 1)
    ids, best, outline = np.zeros(shape, dtype), np.full(shape, 2 * _FAR, np.float32), np.zeros(shape, bool)
    settled = {}
    for region, field in fields.items():
        prior = resampled(field.values, field.box, box, shape, _FAR)
        if (reach := _reach(prior, math.ceil(window / 2))) is None:
            continue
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
        corners = np.array(reach) * np.tile(np.subtract(box[2:], box[:2]) / shape[::-1], 2) + box[:2] * 2
        settled[region] = _Field(tuple(corners.tolist()), values, field.moves)
    return ids * outline, settled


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


def _reach(prior: np.ndarray, room: int) -> Box | None:
    """The box that a region's contour can reach."""
    if (box := mask_box(prior > -1.5)) is None:
        return None
    height, width = prior.shape
    return max(box[0] - room, 0), max(box[1] - room, 0), min(box[2] + room, width), min(box[3] + room, height)


def _enlarge(
    ids: np.ndarray, rgb: np.ndarray, box: Box, fields: Mapping[int, _Field], window: float, tuning: Tuning
) -> np.ndarray:
    """The working-size ids at full size, with one more step of each contour in the tiles that it crosses."""
    left, top, right, bottom = box
    full = cv2.resize(ids, (right - left, bottom - top), interpolation=cv2.INTER_NEAREST)
    zoom = len(full) / len(ids)
    tile = math.ceil(TILE * max(zoom / 6, 1))
    halo = math.ceil(max(window / 2, 2 * zoom))
    for y in range(0, full.shape[0], tile):
        for x in range(0, full.shape[1], tile):
            x0, y0 = max(x - halo, 0), max(y - halo, 0)
            x1, y1 = min(x + tile + halo, full.shape[1]), min(y + tile + halo, full.shape[0])
            near = np.unique(ids[int(y0 / zoom) : math.ceil(y1 / zoom) + 1, int(x0 / zoom) : math.ceil(x1 / zoom) + 1])
            if len(near) < 2:
                continue
            here = {n: fields[n] for n in near.tolist() if n != OUTLINE}
            here[OUTLINE] = fields[OUTLINE]._replace(moves=OUTLINE in near)
            if len(near) == 2 and OUTLINE in near:  # one region against the background has the outline's edge
                here[int(near[1])] = here[int(near[1])]._replace(moves=False)
            frame = (left + x0, top + y0, left + x1, top + y1)
            fine, _ = _settle(rgb[box_slices(frame)], frame, here, 2 * halo, min(tuning.steps, 1), tuning, ids.dtype)
            full[y : y + tile, x : x + tile] = fine[y - y0 :, x - x0 :][:tile, :tile]
    return full
