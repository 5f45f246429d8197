"""Close-ups, portraits, turned photos and transparent ones, made from labelled photos. Each gives one photo's score."""

import numpy as np
from PIL import Image

from dresscut._util.boxes import box_slices, mask_box
from dresscut.evaluate.measures import iou
from dresscut.formats.parsing import LIP, lip_map
from dresscut.photo import read_photo


def close_up(segment, example):
    """A dress's box down to 45% of its height, told that it is a dress."""
    x0, y0, x1, y1 = mask_box(truth := example.truth("dress"))
    window = box_slices((x0, y0, x1, y0 + int(0.45 * (y1 - y0))))
    return iou(segment(read_photo(example.image).rgb[window].copy(), expect="dress").mask("dress"), truth[window])


def turned(segment, example):
    """Turned by one to three quarters, as the id decides."""
    quarters = sum(example.id.encode()) % 3 + 1
    rgb, truth = (np.rot90(array, quarters).copy() for array in (read_photo(example.image).rgb, example.truth("dress")))
    return iou(segment(rgb).mask("dress"), truth)


def transparent(segment, example):
    """Cropped, with the true mask as alpha."""
    window = box_slices(mask_box(truth := example.truth("dress")))
    rgba = np.dstack([read_photo(example.image).rgb, truth * np.uint8(255)])[window]
    return iou(segment(Image.fromarray(rgba)).mask("dress"), truth[window])


def portrait(segment, example):
    """The upper 60% of a photo of a top or outerwear, scored on both classes together."""
    rgb, truth = read_photo(example.image).rgb, example.mask()
    rows = len(rgb) * 6 // 10
    return iou(segment(rgb[:rows]).mask(["top", "outerwear"]), truth[:rows])


def arms_called_legs(segment, example):
    """Whether the LIP map of a top or outerwear has over 300 leg pixels above its hem."""
    above = np.asarray(lip_map(segment(example.image)))[: mask_box(example.mask())[3]]
    return np.isin(above, (LIP["left leg"], LIP["right leg"])).sum() > 300
