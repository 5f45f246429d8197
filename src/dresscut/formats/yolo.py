"""YOLO's segmentation labels, as Ultralytics reads them."""

import json
import zlib
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from dresscut.formats.masks import chosen
from dresscut.names import NOT_GARMENTS
from dresscut.result import Garment, Segmentation

LISTS = {"train": "train-images.txt", "val": "val-images.txt"}  # train.txt and val.txt are left to the user

_VAL_SHARE = 0.2
_PROBES = 32  # points of an outline from which its bridge may start


def yolo_labels(result: Segmentation, garments: Sequence[Garment] | None = None) -> str:
    """A row for each garment: its class, counted from the first garment class, and one ring, scaled to 0 to 1."""
    rows = []
    for garment in chosen(result, garments):
        # A quarter of the way into a pixel is that pixel both for readers that round and for those that truncate.
        points = (single_ring(garment.crop) + garment.box[:2] + 0.25) / (result.width, result.height)
        index = result.classes.index(garment.label) - len(NOT_GARMENTS)
        rows.append(f"{index} {' '.join(f'{value:.6f}' for value in points.ravel())}\n")
    return "".join(rows)


def yolo_yaml(classes: Sequence[str]) -> str:
    """The data.yaml of a folder that holds images/, labels/ and the `LISTS`."""
    names = ("".join(c if c.isprintable() else " " for c in name) for name in classes[len(NOT_GARMENTS) :])
    rows = (f"  {index}: {json.dumps(name, ensure_ascii=False)}\n" for index, name in enumerate(names))
    return "".join([*(f"{split}: {name}\n" for split, name in LISTS.items()), "names:\n", *rows])


def image_list(groups: Mapping[str, Sequence[str]], split: str) -> str:
    """The list of a split, given the names in images/ by group. A group's key decides, so adding photos moves none.

    Ultralytics refuses an empty split, so a lone group is in both.
    """
    draws = sorted((zlib.crc32(key.encode(errors="replace")) / 2**32, key) for key in groups if groups[key])
    count = min(max(1, sum(draw < _VAL_SHARE for draw, _ in draws)), len(draws) - 1)
    chosen = (draws[:count] if split == "val" else draws[count:]) or draws
    return "".join(sorted(f"./images/{name}\n" for _, key in chosen for name in groups[key]))


def single_ring(mask: np.ndarray) -> np.ndarray:
    """A mask that has pixels as one polygon, n x 2 (x, y). Holes and pieces hang on bridges, walked there and back."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    ring, *others = (contour[:, 0] for contour in sorted(contours, key=cv2.contourArea, reverse=True))
    for outline in others:
        stride = -(-len(outline) // _PROBES)
        offsets = (outline[::stride, None] - ring).astype(np.float32)
        probe, here = divmod(int(np.einsum("ijk,ijk->ij", offsets, offsets).argmin()), len(ring))
        there = probe * stride
        ring = np.concatenate([ring[: here + 1], outline[there:], outline[: there + 1], ring[here:]])
    return np.resize(ring, (max(3, len(ring)), 2))
