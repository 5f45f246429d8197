"""How a part of a photo becomes the network's input. Training and use share these rules."""

import math

from dresscut._util.boxes import Box

PATCH = 16  # input pixels per token
STRIDE = 2  # input pixels per class logit
CELL = 8  # input pixels per joint heat and instance embedding
MARGIN = 0.05  # of the instance's longer side, kept around it in a crop prediction
MAX_ASPECT = 5


def grid_size(width: float, height: float, tokens: int) -> tuple[int, int]:
    """The input width and height, in whole patches, that spend about `tokens` on a picture of this shape."""
    aspect = min(max(width / height, 1 / MAX_ASPECT), MAX_ASPECT)
    columns = round(math.sqrt(tokens * aspect))
    return columns * PATCH, round(tokens / columns) * PATCH


def crop_box(box: Box, width: int, height: int) -> Box:
    """The frame of a crop prediction at an instance: its box with a margin, inside a photo of this size."""
    x0, y0, x1, y1 = box
    side = max(x1 - x0, y1 - y0)
    dx, dy = (math.ceil(max(MARGIN * side, (side / 3 - extent) / 2)) for extent in (x1 - x0, y1 - y0))
    return max(x0 - dx, 0), max(y0 - dy, 0), min(x1 + dx, width), min(y1 + dy, height)
