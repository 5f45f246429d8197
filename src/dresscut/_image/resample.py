"""Pictures and planes at other sizes. Training and use share these rules."""

import cv2
import numpy as np

from dresscut._util.boxes import Box


def rescale(image: np.ndarray, scale: float) -> np.ndarray:
    """An image scaled in one step and without aliasing, to at least one pixel each way."""
    return cv2.resize(image, _scaled(image, scale), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def resize(image: np.ndarray, size: tuple[int, int], enlarging: int = cv2.INTER_LINEAR) -> np.ndarray:
    """An image at (width, height), without aliasing. A large one is halved first, which is many times faster."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        rows, columns = image.shape[:2]
        image = cv2.resize(image, (columns // 2, rows // 2), interpolation=cv2.INTER_LINEAR)
    shrinks = image.shape[1] > size[0] and image.shape[0] > size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else enlarging)


def shrink(image: np.ndarray, side: int) -> np.ndarray:
    """An image with neither side longer than `side`: the same array, if it is that small already."""
    scale = side / max(image.shape[:2])
    return resize(image, _scaled(image, scale)) if scale < 1 else image


def shrink_cutout(rgba: np.ndarray, side: int) -> np.ndarray:
    """`shrink` for uint8 RGBA, premultiplied so that the clear pixels' black does not rim the edge."""
    if max(rgba.shape[:2]) <= side:
        return rgba
    return cv2.cvtColor(shrink(cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA), side), cv2.COLOR_mRGBA2RGBA)


def regrid(plane: np.ndarray, box: Box, onto: Box, shape: tuple[int, ...], outside: float | None = None) -> np.ndarray:
    """A plane that spans one box of the photo, on a grid of `shape` that spans another.

    outside: the value past `box`; by default, that of its nearest cell.
    """
    cells = plane.shape[::-1] / np.subtract(box[2:], box[:2])
    step = np.subtract(onto[2:], onto[:2]) / shape[::-1] * cells
    start = np.subtract(onto[:2], box[:2]) * cells + step / 2 - 0.5
    matrix = np.array([[step[0], 0, start[0]], [0, step[1], start[1]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    values = cv2.warpAffine(plane, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    if outside is not None:
        for axis, (first, size) in enumerate(zip(start, plane.shape[::-1], strict=True)):
            places = first + step[axis] * np.arange(shape[1 - axis])
            np.moveaxis(values, 1 - axis, 0)[(places < -0.5) | (places > size - 0.5)] = outside
    return values


def cell_at(x: float, y: float, box: Box, shape: tuple[int, ...]) -> tuple[int, int]:
    """The row and column nearest to a point of the photo, on a grid of this shape that spans `box`."""
    row, column = (y - box[1]) / (box[3] - box[1]) * shape[0], (x - box[0]) / (box[2] - box[0]) * shape[1]
    return int(np.clip(row, 0, shape[0] - 1)), int(np.clip(column, 0, shape[1] - 1))


def _scaled(image: np.ndarray, scale: float) -> tuple[int, int]:
    return max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
