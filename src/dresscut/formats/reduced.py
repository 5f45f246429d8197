"""A result at a smaller size, for outputs that do not need every pixel of a large photo."""

import math
from collections.abc import Sequence

import numpy as np

from dresscut._image.feature_map import FeatureMap
from dresscut._image.resample import shrink
from dresscut._image.shapes import sampled
from dresscut._util.boxes import box_slices, grown
from dresscut.formats.publish import Look, lay_out_mask
from dresscut.matte import cut_out_pixels
from dresscut.photo import Photo
from dresscut.result import Pose, Segmentation

_MARGIN = 0.04  # of a mask's longer side: the background that the matte needs


def sampled_result(result: Segmentation, side: int) -> Segmentation:
    """A result with neither side longer than `side`: the same, if it is that small already. Pixels are sampled."""
    if (region_map := sampled(result.region_map, side)) is result.region_map:
        return result
    scale = np.divide(region_map.shape, result.region_map.shape)[::-1]
    poses = [Pose(pose.joints * scale, pose.visible) for pose in result.poses]
    photo, feature_maps = Photo(sampled(result.photo.rgb, side)), moved_maps(result.feature_maps, scale)
    return Segmentation(photo, region_map, result.regions, poses, result.classes, feature_maps, result.parents)


def moved_maps(maps: Sequence[FeatureMap], scale: np.ndarray | float, corner: np.ndarray | int = 0) -> list[FeatureMap]:
    """Feature maps for a window of the scaled photo. `scale` and the window's `corner` are x, y."""
    boxes = (np.rint(np.reshape(one.box, (2, 2)) * scale - corner).astype(int) for one in maps)
    return [one._replace(box=tuple(box.ravel().tolist())) for one, box in zip(maps, boxes, strict=True)]


def cut_out_for(photo: Photo, mask: np.ndarray, look: Look) -> np.ndarray:
    """`cut_out_pixels`, only to be published in this look.

    Where that crops and shrinks it, the cut-out has just the mask's surroundings, halved until it nearly fits.
    """
    if look.crop and look.canvas and photo.alpha is None and mask.size > 4 * math.prod(look.canvas):
        box, layout = lay_out_mask(mask, look)
        side = max(box[2] - box[0], box[3] - box[1])
        if (halvings := (side // max(layout.fitted)).bit_length() - 1) > 0:
            window = box_slices(grown(box, round(_MARGIN * side), mask.shape))
            small = shrink(mask[window] * np.uint8(255), max(mask[window].shape) >> halvings)
            return cut_out_pixels(Photo(shrink(photo.rgb[window], max(small.shape))), small > 127)
    return cut_out_pixels(photo, mask)
