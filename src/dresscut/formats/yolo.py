"""YOLO's segmentation labels, as Ultralytics reads them."""

import json
from collections.abc import Sequence

import cv2
import numpy as np

from dresscut.formats.masks import chosen
from dresscut.names import NOT_GARMENTS
from dresscut.result import Garment, Segmentation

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
    """The data.yaml of a folder that holds images/ and labels/."""
    names = ("".join(c if c.isprintable() else " " for c in name) for name in classes[len(NOT_GARMENTS) :])
    rows = (f"  {index}: {json.dumps(name, ensure_ascii=False)}\n" for index, name in enumerate(names))
    return "train: images\nval: images\nnames:\n" + "".join(rows)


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
