"""A hard mask as a cut-out with a soft edge that is free of the old background's colour.

A pixel on the edge is a mix, I = alpha F + (1 - alpha) B. Local means on either side stand in for F and B, which makes
alpha a projection; where the sides look alike or are busy, alpha falls back to the blurred mask. The pixel's colour is
then the local F plus its share of what the mix leaves unexplained (Forte and Pitie, "Approximate fast foreground
colour estimation", 2021). Only the tiles that the edge crosses are touched.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from dresscut.photo import Photo

# Lengths are in cells. A cell is one pixel in a small photo and a few in a large one, whose edges are wider.
_PIXELS_PER_CELL = 1400  # of the photo's longer side
_TILE, _HALO = 40, 8
_SIDE = _TILE + 2 * _HALO
_TILES_AT_ONCE = 48
_BAND = 1.0  # the blur within whose reach alpha may change
_FALLBACK_BLUR = 0.9
_WINDOW = 5  # the side over which F and B are averaged
_PURITY = 24  # raising it takes F and B from further off the edge
_NOISE = 12.0  # a variance, summed over the channels; raising it ignores fainter differences between F and B
_TRUST, _TRUST_AT_EDGE = 0.005, 0.15  # raising them follows colour more: across the band, and at its middle
_THIRD_COLOUR = 6.0  # raising it doubts more a colour that is no mix of F and B
_DEAD_ZONE = 0.03  # alpha this near to 0 or 1 is noise

_DEPTHS = np.arange(256) / 255
_WEIGHTS = (_DEPTHS**_PURITY + 1e-6 * _DEPTHS**2 + 1e-12).astype(np.float32)  # a strap has no depth, so all count a bit


class _Edge(NamedTuple):
    """Some cells of the band. Colours are float32, 3 x cells, and `slope` is the fallback's along y and x."""

    rows: np.ndarray
    columns: np.ndarray
    fore: np.ndarray
    back: np.ndarray
    fallback: np.ndarray
    slope: np.ndarray
    doubt: np.ndarray

    def alpha(self, pixels: np.ndarray, fallback: np.ndarray) -> np.ndarray:
        """For colours of 3 x any x cells: the projection, drawn towards the fallback as far as it is in doubt."""
        gap = self.fore - self.back
        offset, contrast = pixels - self.back[:, None], np.einsum("ij,ij->j", gap, gap)
        projection = np.einsum("ikj,ij->kj", offset, gap)
        # A colour far off the line from B to F is a third thing, about which the projection says nothing.
        astray = np.einsum("ikj,ikj->kj", offset, offset) - projection**2 / (contrast + 1)
        doubt = self.doubt + _THIRD_COLOUR * np.maximum(astray, 0)
        return (projection + doubt * fallback) / (contrast + doubt)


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
    top, left = max(0, y - reach), max(0, x - reach)
    window = np.s_[top : y + height + reach, left : x + width + reach]
    solid, out = solid[window], rgba[window]
    rgb = _cells(photo.rgb[window], cell)
    cover = _cells(solid * np.uint8(255), cell)

    opaque = cv2.cvtColor((photo.rgb if photo.colours is None else photo.colours)[window], cv2.COLOR_RGB2RGBA)
    inside = cv2.resize((cover > 127).view(np.uint8), None, fx=cell, fy=cell, interpolation=cv2.INTER_NEAREST)
    cv2.copyTo(opaque, inside[: len(solid), : solid.shape[1]], out)
    for edge in _edges(rgb, cover):
        _soften(rgba, photo.rgb, edge, (top, left), cell)
    if photo.alpha is not None:
        # Beside transparent pixels the file has an edge of its own, which is better than any estimate.
        clear = cv2.dilate((photo.alpha[window] == 0).view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
        cv2.copyTo(opaque, cv2.min(clear, cv2.dilate(solid, np.ones((reach // 2 + 1,) * 2, np.uint8))), out)
        out[..., 3] = cv2.multiply(cv2.extractChannel(out, 3), photo.alpha[window], scale=1 / 255)
        out[out[..., 3] == 0] = 0
    return rgba


def _cells(image: np.ndarray, cell: int) -> np.ndarray:
    if cell == 1:
        return image
    padded = cv2.copyMakeBorder(image, 0, -len(image) % cell, 0, -image.shape[1] % cell, cv2.BORDER_REPLICATE)
    return cv2.resize(padded, (padded.shape[1] // cell, len(padded) // cell), interpolation=cv2.INTER_AREA)


def _soften(rgba: np.ndarray, rgb: np.ndarray, edge: _Edge, corner: tuple[int, int], cell: int) -> None:
    """Write the pixels of the edge's cells, whose grid starts at `corner` (y, x) of the photo."""
    within = np.indices((cell, cell)).reshape(2, -1, 1)
    ys = np.minimum(corner[0] + cell * edge.rows + within[0], len(rgb) - 1)
    at = ys * rgb.shape[1] + np.minimum(corner[1] + cell * edge.columns + within[1], rgb.shape[1] - 1)
    pixels = np.moveaxis(rgb.reshape(-1, 3).take(at, axis=0), 2, 0).astype(np.float32, order="C")
    offsets = ((within + 0.5) / cell - 0.5).astype(np.float32)
    alpha = edge.alpha(pixels, edge.fallback + offsets[0] * edge.slope[0] + offsets[1] * edge.slope[1])
    alpha = np.clip((alpha - _DEAD_ZONE) / (1 - 2 * _DEAD_ZONE), 0, 1)
    fore, back = edge.fore[:, None], edge.back[:, None]
    colour = fore + alpha * (pixels - back - alpha * (fore - back))
    planes = [cv2.convertScaleAbs(plane) for plane in (*np.maximum(colour, 0), 255 * alpha)]
    rgba.view(np.uint32).ravel()[at] = cv2.merge(planes).view(np.uint32)[..., 0] * (planes[3] > 0)


def _edges(rgb: np.ndarray, cover: np.ndarray) -> Iterator[_Edge]:
    """The band along the edge of `cover` (0 to 255), some tiles at a time."""
    corners = _edge_tiles(cover)
    for first in range(0, len(corners), _TILES_AT_ONCE):
        some = corners[first : first + _TILES_AT_ONCE]
        covered = _stack(cover, some)
        depth = cv2.GaussianBlur(covered, (0, 0), _BAND)
        band = ((depth > 1) & (depth < 254)).reshape(-1, _SIDE, _SIDE)[:, _HALO:-_HALO, _HALO:-_HALO]
        tile, row, column = np.unravel_index(np.flatnonzero(band), band.shape)
        rows, columns = some[tile, 0] + row, some[tile, 1] + column
        inside = (rows < len(cover)) & (columns < cover.shape[1])
        if not inside.any():
            continue
        at = ((tile * _SIDE + row + _HALO) * _SIDE + column + _HALO)[inside]

        values = _stack(rgb, some).astype(np.float32)
        planes = [*cv2.split(values), cv2.transform(values * values, np.ones((1, 3), np.float32))]
        fore, fore_variance = _side(planes, depth, at)
        back, back_variance = _side(planes, 255 - depth, at)
        blurred = cv2.GaussianBlur(covered, (0, 0), _FALLBACK_BLUR).ravel() / np.float32(255)
        fallback, slope = blurred[at], np.stack([blurred[at + step] - blurred[at - step] for step in (_SIDE, 1)]) / 2
        trust = _TRUST + _TRUST_AT_EDGE * 4 * fallback * (1 - fallback)
        doubt = (fallback * fore_variance + (1 - fallback) * back_variance + _NOISE) / trust
        yield _Edge(rows[inside], columns[inside], fore, back, fallback, slope, doubt)


def _edge_tiles(cover: np.ndarray) -> np.ndarray:
    """The top left corners (y, x) of the tiles in or near which the cover changes."""
    starts = [np.arange(0, size, _TILE) for size in cover.shape]
    (top, bottom), (left, right) = (
        (np.maximum(start - _HALO // 2, 0), np.minimum(start + _TILE + _HALO // 2, size))
        for start, size in zip(starts, cover.shape, strict=True)
    )
    sums = cv2.integral((cover > 127).view(np.uint8))
    strips = sums[bottom] - sums[top]
    counts = strips[:, right] - strips[:, left]
    return _TILE * np.argwhere((counts > 0) & (counts < np.outer(bottom - top, right - left)))


def _stack(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The tiles with their halos, one above the other, so that one filter call serves them all."""
    stack = np.empty((len(corners), _SIDE, _SIDE, *image.shape[2:]), np.uint8)
    for tile, (top, left) in zip(stack, (corners - _HALO).tolist(), strict=True):
        part = image[max(0, top) : top + _SIDE, max(0, left) : left + _SIDE]
        above, before = max(0, -top), max(0, -left)
        below, after = _SIDE - above - part.shape[0], _SIDE - before - part.shape[1]
        cv2.copyMakeBorder(part, above, below, before, after, cv2.BORDER_REPLICATE, tile)
    return stack.reshape(-1, *stack.shape[2:])


def _side(planes: list[np.ndarray], depth: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The local mean colour and its variance at some cells, counting most what lies deepest in one side.

    `planes` are red, green, blue and the sum of their squares.
    """
    weight = cv2.LUT(depth, _WEIGHTS)
    box = np.ones(_WINDOW, np.float32)  # a running sum, as in cv2.blur, would drown the small weights
    total, *sums = (cv2.sepFilter2D(p, -1, box, box).ravel()[at] for p in (weight, *(weight * p for p in planes)))
    mean, square = np.stack(sums[:3]) / total, sums[3] / total
    return mean, np.maximum(square - np.einsum("ij,ij->j", mean, mean), 0)
