"""Painting a gap with patches of the same cloth.

This is exemplar-based inpainting (Criminisi, Perez and Toyama, "Region filling and object removal by exemplar-based
image inpainting", 2004) with three changes. Only the garment is copied from and compared with. Patches are large and
are chosen on a small grid, but copied at full size, so the weave stays sharp and few searches are needed. And each is
shaded to meet the cloth around it.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from dresscut._image.resample import resize
from dresscut._image.shapes import Window, components, dilated, distance_to
from dresscut._util.boxes import Box, box_slices, grown, mask_box, moved

_SIZE = 130  # the root of the garment's area on the grid
_PATCH = 11  # cells from a patch's middle to its edge
_REACH = 36  # cells within which a source is sought first
_DISTANCE = 1.5  # the squared difference in levels that a source costs for each cell of its distance
_PLAINNESS = 0.3  # raising it keeps a patch nearer to the colours around the gap, so that no pocket is copied
_EDGE = 100  # the levels by which the outline differs from the depths of the cloth
_GRAIN = 9  # cells; shading that is broader follows the cloth around the gap, and not the patches
_BOLD = 30  # the deviation in levels of a pattern whose shading is left to its patches
_SHADING = 40  # the most levels by which a patch is made lighter or darker


def paint(rgb: np.ndarray, cloth: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """A copy of a uint8 picture in which the pixels of `gap` look like those of `cloth`, which must have some."""
    scale = min(1, _SIZE / np.sqrt(np.count_nonzero(cloth)))
    size = max(1, round(rgb.shape[1] * scale)), max(1, round(rgb.shape[0] * scale))
    known, todo = (resize(mask * np.uint8(255), size) for mask in (cloth, gap))
    zoom = np.tile(np.divide(rgb.shape[1::-1], size), 2)
    painted, done, left = rgb.copy(), cloth.copy(), gap.copy()
    grid = resize(rgb, size).astype(np.float32), known == 255, dilated(todo > 0, 1.5 * (scale < 1))
    for target, core, source in _patches(*grid):
        box, inner = (_enlarged(cells, zoom) for cells in (target, core))
        shift = np.rint(np.subtract(source, target) * zoom)[:2].astype(int).tolist()
        part = box_slices(box)
        if (origin := _aligned(rgb, painted[part], done[part], moved(box, *shift), round(zoom[0] / 2))) is not None:
            fresh = np.zeros_like(left[part])
            fresh[box_slices(moved(inner, -box[0], -box[1]))] = left[box_slices(inner)]
            if fresh.any() and (usable := cloth[origin]).any():
                patch = rgb[origin].astype(np.float32)
                patch = patch if usable.all() else np.where(usable[..., None], patch, _spread(patch, usable))
                _blend(painted[part], patch, fresh, done[part], gap[part])
                done[part] |= fresh
                left[part] &= ~fresh
    for part, rest in components(left, margin=3 + 2 * round(zoom[0])):  # where the cloth is too narrow for any patch
        known = done[part]
        painted[part][rest] = (
            _spread(painted[part], known)[rest] + 0.5 if known.any() else cv2.mean(rgb, cloth * np.uint8(1))[:3]
        )
    for part, own in components(gap, margin=round(_PATCH * zoom[0] / 2) + 1):
        _level(painted[part], cloth[part], own, _GRAIN * zoom[0])
    return painted


def _patches(image: np.ndarray, cloth: np.ndarray, todo: np.ndarray) -> Iterator[tuple[Box, Box, Box]]:
    """Fill the grid from the gaps' rims inwards, and give each patch, the core that it paints, and its source."""
    known, todo = cloth.copy(), todo & ~cloth
    for radius in (_PATCH, _PATCH // 2, _PATCH // 4):
        side = 2 * radius + 1
        cover, clash = (
            cv2.blur(m * np.float32(1), (side, side), None, (0, 0), cv2.BORDER_CONSTANT) for m in (cloth, todo)
        )
        corners = (cover > 0.5) & (clash < 0.5 / side**2)
        corners[len(corners) - side + 1 :] = corners[:, corners.shape[1] - side + 1 :] = False
        if min(cloth.shape) >= side and np.count_nonzero(corners) > 0.1 * np.count_nonzero(cloth):
            break
    else:
        return
    # A fourth channel, the depth below the outline, sends edges to edges, where cloth turns away from the light.
    depth = _EDGE * np.minimum(distance_to(~(cloth | todo)) / radius, 1)
    image = np.dstack([np.where(cloth[..., None], image, _spread(image, cloth)), depth])
    while todo.any():
        support = cv2.blur(known * np.float32(1), (side, side), borderType=cv2.BORDER_CONSTANT) * todo
        _, most, _, (x, y) = cv2.minMaxLoc(support)
        if most < 0.5 / side**2:
            return
        target, core = (grown((x, y, x + 1, y + 1), reach, todo.shape) for reach in (radius, radius * 3 // 4))
        part = box_slices(target)
        weights = np.where(known[part], 1, _PLAINNESS)
        source, part = _best_source(image, corners, weights, target), box_slices(core)
        fresh = todo[part].copy()
        image[part][fresh, :3] = image[box_slices(moved(core, source[0] - target[0], source[1] - target[1]))][fresh, :3]
        known[part] |= fresh
        todo[part] = False
        yield target, core, source


def _best_source(image: np.ndarray, corners: np.ndarray, weights: np.ndarray, target: Box) -> Box:
    """The patch that is most like another, by some weights. `corners` are the top left ones that may be copied."""
    x, y, (height, width) = target[0], target[1], weights.shape
    near = grown((x, y, x + 1, y + 1), _REACH, corners.shape)
    box = mask_box(corners[box_slices(near)])
    x0, y0, x1, y1 = moved(box, *near[:2]) if box else mask_box(corners) or target
    costs = _differences(image[y0 : y1 + height - 1, x0 : x1 + width - 1], image[box_slices(target)], weights)
    costs += _DISTANCE * np.hypot(np.arange(x0, x1) - x, np.arange(y0, y1)[:, None] - y)
    left, top = cv2.minMaxLoc(costs, corners[y0:y1, x0:x1].astype(np.uint8))[2]
    return moved(target, x0 + left - x, y0 + top - y)


def _differences(image: np.ndarray, patch: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean squared difference from a patch, at each place in an image."""
    weights = weights / np.float32(weights.sum() * patch.shape[2])
    squares = cv2.matchTemplate(np.einsum("ijk,ijk->ij", image, image), weights.astype(np.float32), cv2.TM_CCORR)
    weighted = (patch * weights[..., None]).astype(np.float32)
    return squares - 2 * cv2.matchTemplate(image, weighted, cv2.TM_CCORR) + np.vdot(weighted, patch)


def _enlarged(cells: Box, zoom: np.ndarray) -> Box:
    return tuple(np.rint(cells * zoom).astype(int).tolist())


def _aligned(rgb: np.ndarray, target: np.ndarray, known: np.ndarray, source: Box, play: int) -> Window | None:
    """The place of `source`, moved by up to `play` pixels to where its pattern best fits the target's known ones."""
    x, y, *_ = around = grown(source, play, rgb.shape)
    green, (height, width) = rgb[box_slices(around)][..., 1:2].astype(np.float32), known.shape
    if not known.any() or len(green) < height or green.shape[1] < width:
        return None
    right, down = cv2.minMaxLoc(_differences(green, target[..., 1:2], known))[2] if play else (0, 0)
    return box_slices(moved((0, 0, width, height), x + right, y + down))


def _blend(target: np.ndarray, patch: np.ndarray, fresh: np.ndarray, known: np.ndarray, gap: np.ndarray) -> None:
    """Lay a patch on the fresh pixels, shaded to meet the known ones, and fade it out over earlier patches."""
    overlap = max(1.5, len(target) / 12)
    seam = known & dilated(fresh, overlap)
    shading = _spread(np.clip(target - patch, -_SHADING, _SHADING), seam if seam.any() else known, overlap)
    fade = 2 * cv2.GaussianBlur(fresh * np.float32(1), (0, 0), overlap / 2)
    opacity = np.maximum(fresh, np.minimum(fade, 1) * (known & gap))[..., None]
    target[:] = np.clip(target + opacity * (patch + shading - target) + 0.5, 0, 255)


def _level(painted: np.ndarray, cloth: np.ndarray, gap: np.ndarray, grain: float) -> None:
    """Undo the drift of shade from patch to patch. In a bold pattern it does not show, and cannot be told from it."""
    if cloth.any():
        expected, found = (_spread(painted, known, grain) for known in (cloth, cloth | gap))
        plainness = np.exp(-np.square(cv2.meanStdDev(painted, mask=cloth.astype(np.uint8))[1].mean() / _BOLD))
        fade = np.minimum(distance_to(cloth) / grain, 1)[gap, None]
        painted[gap] = np.clip(
            painted[gap] + plainness * fade * np.clip(expected - found, -_BOLD, _BOLD)[gap] + 0.5, 0, 255
        )


def _spread(values: np.ndarray, known: np.ndarray, grain: float = 1) -> np.ndarray:
    """Float32 colours carried smoothly from the known pixels to all others, without detail below `grain` pixels."""

    def filled(weighted: np.ndarray) -> np.ndarray:
        height, width = weighted.shape[:2]
        if max(height, width) == 1:
            return weighted / (weighted[..., 3:] + 1e-12)
        coarse = cv2.pyrUp(filled(cv2.pyrDown(weighted)), dstsize=(width, height)) if min(height, width) > 1 else None
        if coarse is None:
            coarse = filled(weighted.mean(axis=(0, 1), keepdims=True))
        trust = np.minimum(2 * weighted[..., 3:], 1)
        return trust * weighted / (weighted[..., 3:] + 1e-12) + (1 - trust) * coarse

    weights = known[..., None] * np.float32(1)
    size = max(1, round(known.shape[1] / max(grain, 1))), max(1, round(len(known) / max(grain, 1)))
    small = cv2.resize(np.dstack([values * weights, weights]), size, interpolation=cv2.INTER_AREA)
    return cv2.resize(filled(small), known.shape[::-1])[..., :3]
