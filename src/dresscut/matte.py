"""A hard mask as a cut-out with a soft edge that is free of the old background's colour.

A pixel on the edge is a mix, I = alpha F + (1 - alpha) B. Local means on either side stand in for F and B, which makes
alpha a projection; where the sides look alike or are busy, alpha falls back to the blurred mask. The pixel's colour is
then the local F plus its share of what the mix leaves unexplained (Forte and Pitie, "Approximate fast foreground
colour estimation", 2021). Only the tiles that the edge crosses are touched.
"""

import cv2
import numpy as np
from PIL import Image

from dresscut.photo import Photo

# Lengths are in cells. A cell is one pixel in a small photo and a few in a large one, whose edges are wider.
_PIXELS_PER_CELL = 1400  # of the photo's longer side
_TILE, _HALO = 32, 8
_TILES_AT_ONCE = 64
_BAND = 1.3  # the blur whose reach is the band in which alpha may change
_PRIOR = 0.8  # the blur of the mask that alpha falls back to
_WINDOW = 9  # the side over which F and B are averaged
_NOISE = 12.0  # variance of a flat area, summed over the channels
_TRUST = 0.03  # variance of the fallback: raising it follows colour more


def cut_out(photo: Photo, mask: np.ndarray) -> Image.Image:
    """The pixels of a bool mask as an RGBA image of the photo's size. Fully transparent pixels are black."""
    return Image.fromarray(cut_out_pixels(photo, mask))


def cut_out_pixels(photo: Photo, mask: np.ndarray) -> np.ndarray:
    """`cut_out` as a uint8 array, height x width x 4, not premultiplied."""
    solid = np.ascontiguousarray(mask, bool).view(np.uint8)
    rgba = np.zeros((*solid.shape, 4), np.uint8)
    x, y, width, height = cv2.boundingRect(solid)
    if not width:
        return rgba
    cell = max(1, round(max(solid.shape) / _PIXELS_PER_CELL))
    reach = _HALO * cell
    window = np.s_[max(0, y - reach) : y + height + reach, max(0, x - reach) : x + width + reach]
    solid, out = solid[window], rgba[window]
    colours = (photo.rgb if photo.colours is None else photo.colours)[window]
    cv2.copyTo(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), solid, out)

    corners = _edge_tiles(solid, cell)
    for first in range(0, len(corners), _TILES_AT_ONCE):
        some = corners[first : first + _TILES_AT_ONCE]
        rows, columns, pixels = _soften(_stack(photo.rgb[window], some, cell), _stack(solid, some, cell), cell)
        tile, row = np.divmod(rows, (_TILE + 2 * _HALO) * cell)
        ys, xs = some[tile, 0] + row - reach, some[tile, 1] + columns - reach
        inside = (ys < solid.shape[0]) & (xs < solid.shape[1])
        if photo.alpha is not None:
            # Beside transparent pixels the file already has its own edge, which is better than any estimate.
            clear = (_stack(photo.alpha[window], some, cell) == 0).view(np.uint8)
            kept = inside & cv2.dilate(clear, np.ones((6 * cell + 1,) * 2, np.uint8))[rows, columns].view(bool)
            pixels[kept, :3], pixels[kept, 3] = colours[ys[kept], xs[kept]], 255
        out[ys[inside], xs[inside]] = pixels[inside]
    if photo.alpha is not None:
        out[..., 3] = cv2.multiply(cv2.extractChannel(out, 3), photo.alpha[window], scale=1 / 255)
        out[out[..., 3] == 0] = 0
    return rgba


def _edge_tiles(solid: np.ndarray, cell: int) -> np.ndarray:
    """The top left corners (y, x) of the tiles in or near which the mask changes."""
    size, near = _TILE * cell, _HALO * cell // 2
    tops, lefts = np.arange(0, solid.shape[0], size), np.arange(0, solid.shape[1], size)
    strips = [solid[max(0, top - near) : top + size + near] for top in tops]
    starts, ends = np.maximum(lefts - near, 0), np.minimum(lefts + size + near, solid.shape[1])
    corners = []
    for top, strip in zip(tops, strips, strict=True):
        running = np.append(0, cv2.reduce(strip, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S).cumsum())
        counts = running[ends] - running[starts]
        corners += [(top, left) for left in lefts[(counts > 0) & (counts < len(strip) * (ends - starts))]]
    return np.array(corners, int).reshape(-1, 2)


def _stack(image: np.ndarray, corners: np.ndarray, cell: int) -> np.ndarray:
    """The tiles with their halos, one above the other, so that one filter call serves them all."""
    side, reach = (_TILE + 2 * _HALO) * cell, _HALO * cell
    stack = np.empty((len(corners), side, side, *image.shape[2:]), np.uint8)
    for tile, (top, left) in zip(stack, (corners - reach).tolist(), strict=True):
        part = image[max(0, top) : top + side, max(0, left) : left + side]
        above, before = max(0, -top), max(0, -left)
        below, after = side - above - part.shape[0], side - before - part.shape[1]
        cv2.copyMakeBorder(part, above, below, before, after, cv2.BORDER_REPLICATE, tile)
    return stack.reshape(-1, *stack.shape[2:])


def _soften(rgb: np.ndarray, solid: np.ndarray, cell: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and RGBA values of a stack's pixels that lie in the band along the edge."""
    side, reach = rgb.shape[1], _HALO * cell
    solid = solid * np.uint8(255)
    depth = cv2.GaussianBlur(solid, (0, 0), _BAND * cell)
    band = cv2.inRange(depth, 2, 253).reshape(-1, side, side)  # type: ignore[call-overload]
    band[:, :reach] = band[:, -reach:] = band[:, :, :reach] = band[:, :, -reach:] = 0
    rows, columns = np.divmod(np.flatnonzero(band.view(bool)), side)
    prior = cv2.GaussianBlur(solid, (0, 0), _PRIOR * cell)[rows, columns] / np.float32(255)
    pixels = rgb[rows, columns].astype(np.float32)

    if cell > 1:
        grid = (side // cell, len(rgb) // cell)
        rgb, depth = (cv2.resize(image, grid, interpolation=cv2.INTER_AREA) for image in (rgb, depth))
    at = rows // cell * (side // cell) + columns // cell
    values = rgb.astype(np.float32)
    values = cv2.merge([values, cv2.transform(values * values, np.ones((1, 3), np.float32))])
    fore, fore_variance = _side(values, depth, at)
    back, back_variance = _side(values, 255 - depth, at)

    gap = fore - back
    contrast = np.einsum("ij,ij->i", gap, gap)
    doubt = (prior * fore_variance + (1 - prior) * back_variance + _NOISE) / np.float32(_TRUST * 10)
    alpha = (np.einsum("ij,ij->i", pixels - back, gap) + doubt * prior) / (contrast + doubt)
    alpha = np.clip((alpha - 0.03) / 0.94, 0, 1)[:, None]
    colour = fore + alpha * (pixels - back - alpha * gap)
    result = np.rint(np.hstack([colour, alpha * 255])).clip(0, 255).astype(np.uint8)
    result[result[:, 3] == 0] = 0
    return rows, columns, result


_WEIGHT = ((np.arange(256) / 255) ** 24 + 1e-6 * (np.arange(256) / 255) ** 2 + 1e-12).astype(np.float32)


def _side(values: np.ndarray, depth: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The local mean colour and its variance at some cells, counting most what lies deepest in one side."""
    weight = cv2.LUT(depth, _WEIGHT)
    box = np.ones(_WINDOW, np.float32)
    sums = cv2.sepFilter2D(values * weight[..., None], -1, box, box).reshape(-1, 4)[at]
    means = sums / cv2.sepFilter2D(weight, -1, box, box).ravel()[at, None]
    return means[:, :3], np.maximum(means[:, 3] - np.einsum("ij,ij->i", means[:, :3], means[:, :3]), 0)
