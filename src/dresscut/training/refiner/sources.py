"""Training photos, and the crops and swatches that samples are made of."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from dresscut._image.resample import shrink
from dresscut.dataset import IGNORE, Example
from dresscut.names import CLASSES, CLOTHES
from dresscut.photo import read_photo
from dresscut.training.labels.store import LabelStore
from dresscut.training.refiner.canvas import SIDE, between

HAIR, SKIN = CLASSES.index("hair"), CLASSES.index("skin")
CLOTHES_IDS = [CLASSES.index(name) for name in CLOTHES]
FIGURE = -1  # in place of a class: all that is not background
_LONGEST = 1100
_STEP = 4  # edges are looked for in every so many rows and columns


class Crop(NamedTuple):
    """A picture, its label map, and the class on whose edge it is centred."""

    rgb: np.ndarray
    labels: np.ndarray
    region: int

    @property
    def mask(self) -> np.ndarray:
        return _select(self.labels, self.region)

    @property
    def known(self) -> np.ndarray:
        return self.labels < (IGNORE if self.region == FIGURE else len(CLASSES))


class Sources:
    """Photos with label maps, and scenes that show no garment."""

    def __init__(self) -> None:
        self.labelled: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.scenes: list[np.ndarray] = []

    def add(self, example: Example, store: LabelStore) -> None:
        """Read one photo, unless it is neither."""
        if example.subject == "nothing":
            self.scenes.append(shrink(read_photo(example.image).rgb, _LONGEST))
        elif (labels := store.labels(example)) is not None:
            rgb = shrink(read_photo(example.image).rgb, _LONGEST)
            labels = cv2.resize(labels, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            areas = np.bincount(labels[::_STEP, ::_STEP].ravel(), minlength=256)[: len(CLASSES)]
            if areas[0] and areas[CLOTHES_IDS].any():
                self.labelled.append((rgb, labels, areas))

    def crop(self, rng: Generator, kind: str) -> Crop:
        """A place on the edge of "clothes", their "neckline", "any" class, "skin", the "figure" or its "hair"."""
        rgb, labels, areas = self.labelled[rng.integers(len(self.labelled))]
        skin = SKIN if areas[SKIN] else int(areas.argmax())
        ids = {"any": [*range(1, len(CLASSES))], "skin": [skin]}.get(kind, CLOTHES_IDS)
        weights = np.sqrt(areas[ids])
        region = FIGURE if kind in ("figure", "hair") else int(rng.choice(ids, p=weights / weights.sum()))
        coarse = labels[::_STEP, ::_STEP]
        mask = _select(coarse, region)
        edge = mask & ~cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
        if kind == "hair" and (edge & (coarse == HAIR)).any():
            edge &= coarse == HAIR
        places = np.flatnonzero(edge)
        place = places[rng.integers(math.ceil(len(places) * (0.15 if kind == "neckline" else 1)))]
        matrix = _view(rng, np.array(divmod(place, coarse.shape[1])[::-1]) * _STEP)
        return Crop(_seen(rgb, matrix).astype(np.float32), _seen(labels, matrix, cv2.INTER_NEAREST), region)

    def scene(self, rng: Generator) -> np.ndarray:
        """Any part of any photo."""
        empty = self.scenes and rng.random() < 0.45
        rgb = (
            self.scenes[rng.integers(len(self.scenes))] if empty else self.labelled[rng.integers(len(self.labelled))][0]
        )
        return _seen(rgb, _view(rng, rng.uniform(0.1, 0.9, 2) * rgb.shape[1::-1])).astype(np.float32)


def swatch(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A picture filled with the largest square inside a mask, by mirroring."""
    inner = np.pad(mask[1:-1, 1:-1], 1).view(np.uint8)
    _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(inner, cv2.DIST_C, 3))
    reach = max(int(depth) - 4, 0)
    square = rgb[y - reach : y + reach + 1, x - reach : x + reach + 1]
    return cv2.copyMakeBorder(
        square, y - reach, SIDE - 1 - y - reach, x - reach, SIDE - 1 - x - reach, cv2.BORDER_REFLECT
    )


def _select(labels: np.ndarray, region: int) -> np.ndarray:
    return (labels > 0) & (labels < IGNORE) if region == FIGURE else labels == region


def _view(rng: Generator, centre: np.ndarray) -> np.ndarray:
    """Mostly upright, since straps rise from a garment and a stand's pole goes down."""
    angle = rng.uniform(-180, 180) if rng.random() < 0.08 else rng.normal(0, 7)
    matrix = cv2.getRotationMatrix2D(centre.astype(float).tolist(), angle, between(rng, 0.75, 1.7))
    matrix[:, 2] += SIDE * rng.uniform(0.3, 0.7, 2) - centre
    return matrix


def _seen(image: np.ndarray, matrix: np.ndarray, flags: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.warpAffine(image, matrix, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REFLECT)
