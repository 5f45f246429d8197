"""COCO's polygons and run-length masks, checked and painted.

pycocotools trusts its input: a NaN or a far point takes all memory, and runs of the wrong sum write past its buffers.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from dresscut.photo import MAX_PIXELS

Shape = list[np.ndarray] | dict[str, Any]
"""Flat polygons, or a run-length mask, that pycocotools can be given."""

_LONGEST_OUTLINE = 2_000_000  # pixels; pycocotools takes 80 bytes for each
_POLYGONS = TypeAdapter(list[list[FiniteFloat]])
_RUNS = TypeAdapter(list[Annotated[int, Field(ge=0, le=MAX_PIXELS)]])


class _Mask(BaseModel):
    size: tuple[int, int]
    counts: Any


def checked_shape(segmentation: object, height: int, width: int) -> Shape:
    """An annotation's `segmentation` for a photo of this size. A fault raises ValueError."""
    if isinstance(segmentation, list):
        return _polygons(segmentation, height, width)
    if not isinstance(segmentation, dict):
        raise ValueError("expected a list of polygons or a run-length mask")
    mask = _Mask.model_validate(segmentation)
    if mask.size != (height, width):
        raise ValueError(f"its size is {list(mask.size)}, but its photo's height and width are {[height, width]}")
    packed = isinstance(mask.counts, str)
    runs = _unpacked(mask.counts) if packed else np.array(_RUNS.validate_python(mask.counts), np.int64)
    if (runs < 0).any() or runs.sum() != height * width:
        raise ValueError(f"its runs do not add up to the photo's {height * width} pixels")
    return {"size": [height, width], "counts": mask.counts if packed else runs}


def paint(shapes: Sequence[tuple[int, Shape]], height: int, width: int) -> np.ndarray:
    """Shapes with their class ids as one label map; where two overlap, the smaller is on top."""
    from pycocotools import mask as rle

    def encoded(shape: Shape) -> Any:
        if isinstance(shape, list):
            return rle.merge(rle.frPyObjects(shape, height, width))
        return shape if isinstance(shape["counts"], str) else rle.frPyObjects(shape, height, width)

    labels = np.zeros((height, width), np.uint8)
    for index, mask in sorted(((i, encoded(s)) for i, s in shapes), key=lambda pair: -int(rle.area(pair[1]))):
        labels[rle.decode(mask).view(bool)] = index
    return labels


def _polygons(segmentation: list[Any], height: int, width: int) -> list[np.ndarray]:
    """Those that have an area. Tools leave stray points and lines, which pycocotools would take for boxes."""
    bare = segmentation and not isinstance(segmentation[0], list)  # one polygon without its outer list
    polygons = [np.array(polygon) for polygon in _POLYGONS.validate_python([segmentation] if bare else segmentation)]
    if len(polygons) > 2 and all(len(polygon) == 2 for polygon in polygons):
        raise ValueError("it lists points, where a polygon is one flat list: x1, y1, x2, y2 and so on")
    if odd := [len(polygon) for polygon in polygons if len(polygon) % 2]:
        raise ValueError(f"a polygon has {odd[0]} numbers, which are not pairs of x and y")
    polygons = [polygon for polygon in polygons if len(polygon) >= 6]
    outline = 0.0
    for polygon in polygons:
        points = polygon.reshape(-1, 2)
        if (far := points[(np.abs(points - (width / 2, height / 2)) > 2 * max(width, height)).any(axis=1)]).size:
            raise ValueError(f"the point {far[0, 0]:g}, {far[0, 1]:g} is far outside its photo of {width} x {height}")
        outline += np.abs(np.diff(points, axis=0, append=points[:1])).max(axis=1).sum()
    if outline > _LONGEST_OUTLINE:
        raise ValueError(f"its outline is over the limit of {_LONGEST_OUTLINE:,} pixels")
    if polygons and all(np.abs(polygon).max() <= 1 and (polygon % 1).any() for polygon in polygons):
        raise ValueError("its points are scaled to between 0 and 1, where COCO's are in pixels")
    return polygons


def _unpacked(text: str) -> np.ndarray:
    """The runs in COCO's text, which pycocotools does not show.

    A number is signed, in groups of five bits from the lowest, and a character's sixth bit says that more follow.
    From the fourth on, it is the difference from the run two before.
    """
    codes = np.frombuffer(text.encode(errors="replace"), np.uint8).astype(np.int64) - ord("0")
    ends = np.flatnonzero(codes < 32)
    lengths = np.diff(ends, prepend=-1)
    if not (text and text.isascii()) or codes.min() < 0 or codes.max() > 63 or codes[-1] > 31 or lengths.max() > 6:
        raise ValueError("its counts are not in COCO's run-length code")
    starts = ends + 1 - lengths
    groups = codes & 31
    groups[ends] -= 2 * (groups[ends] & 16)
    runs = np.add.reduceat(groups << 5 * (np.arange(len(codes)) - starts.repeat(lengths)), starts)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs
