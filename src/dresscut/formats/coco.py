"""COCO, with masks as run-length encodings."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from dresscut.result import box_slices, mask_box


def encode_rle(mask: np.ndarray) -> dict[str, Any]:
    """A bool mask as COCO's compressed RLE, ready for JSON: `{"size": [height, width], "counts": text}`."""
    columns = np.zeros(mask.shape, np.uint8, order="F")
    if box := mask_box(np.ascontiguousarray(mask, bool)):
        columns[box_slices(box)] = mask[box_slices(box)]
    return {"size": list(mask.shape), "counts": coco_mask.encode(columns)["counts"].decode()}
