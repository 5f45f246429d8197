"""Pixels that change sides, and the one place where a result is derived from another."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from dresscut._util.boxes import Box, box_slices
from dresscut.result import Region, Segmentation


class Patch(NamedTuple):
    """Some pixels of a photo: `mask` is bool and spans `box`."""

    box: Box
    mask: np.ndarray


def revised(
    result: Segmentation, region_map: np.ndarray | None = None, regions: Sequence[Region] | None = None
) -> Segmentation:
    """The same photo, people and feature maps with another region map or other regions."""
    regions = result.regions if regions is None else regions
    region_map = result.region_map if region_map is None else region_map
    region_map = region_map.astype(np.promote_types(region_map.dtype, np.min_scalar_type(len(regions))), copy=False)
    return Segmentation(
        result.photo, region_map, regions, result.poses, result.classes, result.feature_maps, result.parents
    )


def repainted(result: Segmentation, patch: Patch, region: int) -> Segmentation:
    """A result in which the patch's pixels have this id: the very same one, if the patch is empty."""
    if not patch.mask.any():
        return result
    region_map = result.region_map.copy()
    np.copyto(region_map[box_slices(patch.box)], region_map.dtype.type(region), where=patch.mask)
    return revised(result, region_map)


def enlarged(field: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Where a float field is positive, at a size that may be far larger."""
    if field.shape == shape:
        return field > 0
    levels = np.clip(128 + 20 * field, 0, 255).astype(np.uint8)  # bytes are resized several times faster
    return cv2.resize(levels, shape[::-1], interpolation=cv2.INTER_LINEAR) >= 128


def joined_to(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The pieces of a bool mask that hold a seed."""
    count, pieces = cv2.connectedComponents((mask | seeds).view(np.uint8))
    seeded = np.zeros(count, bool)
    seeded[pieces[seeds]] = True
    return seeded[pieces] & mask
