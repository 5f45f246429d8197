"""Drawn garments, and a stand-in for the network that finds them by their place on a white photo."""

import io
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from dresscut._image.feature_map import FeatureMap
from dresscut.attributes.values import SLOTS, VALUES, WIDTH, applying, slot_of
from dresscut.names import CLASSES, GARMENTS, check_name
from dresscut.network.session import SHIPPED, load_network
from dresscut.result import Pose, Region, Segmentation

RED, BLUE, GREEN, BLACK, YELLOW = (200, 30, 40), (30, 60, 190), (30, 150, 70), (25, 25, 25), (230, 200, 40)
WAVES = np.random.default_rng(0).normal(0, 0.008, (3, 384)).astype(np.float32)
NAMED = {"red": RED, "blue": BLUE, "green": GREEN, "black": BLACK, "yellow": YELLOW}
SHAPES = {
    "gown": [(60, 20), (100, 20), (145, 232), (15, 232)],
    "dress": [(60, 20), (100, 20), (135, 170), (25, 170)],
    "top": [(30, 20), (130, 20), (130, 90), (30, 90)],
    "pants": [(50, 125), (110, 125), (115, 230), (85, 230), (80, 160), (75, 230), (45, 230)],
}


def draw(stripes=None, **colours):
    """A 160 x 240 photo, such as draw(top=RED, pants=BLUE)."""
    rgb = np.full((240, 160, 3), 255, np.uint8)
    for name, colour in colours.items():
        cv2.fillPoly(rgb, [np.array(SHAPES[name])], colour)
    if stripes:
        rgb[(rgb != 255).any(axis=2) & (np.arange(240)[:, None] // 6 % 2 == 0)] = stripes
    return rgb


def png(rgb):
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "PNG")
    return file.getvalue()


def save(path, rgb):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png(rgb))
    return path


def read_attributes(figure):
    """Stands in for the head: the nearest of the colours above, stripes if there are two, and a length by the hem."""
    probabilities = np.zeros(WIDTH, np.float32)
    pixels = figure.rgb[figure.region_map == figure.id][::7, None].astype(int)
    counts = np.bincount(np.abs(pixels - [*NAMED.values()]).sum(axis=2).argmin(axis=1))
    values = {
        "colour": [*NAMED][counts.argmax()],
        "pattern": "plain" if counts.max() > 0.8 * counts.sum() else "stripes",
        "length": "maxi" if figure.box[3] > 0.9 * len(figure.rgb) else "knee",
        "sleeves": "sleeveless",
        "shape": "flared",
    }
    for name in applying(figure.kind) if "attributes" in figure.feature_map.heads else ():
        probabilities[SLOTS[name]] = 0.05 / len(VALUES[name])
        probabilities[slot_of(name, values[name])] += 0.95
    return probabilities


@cache
class DrawnNetwork:
    """The shipped heads under another identity. The model "first" is a user's network that has no attributes."""

    def __init__(self, model=None, release=""):
        self.identity, self.path = f"drawn {model}{release}", Path(model) if model else SHIPPED
        self.heads = {
            name: head for name, head in load_network().heads.items() if (model, name) != ("first", "attributes")
        }


class StandIn:
    """Takes the network's place. `calls` counts the photos; `model=` and `release` give it another identity."""

    def __init__(self, patch):
        self.calls, self.score, self.parents, self.release = 0, 0.95, {}, ""
        patch.setattr("dresscut.segmenter.by_network", self.segment)
        patch.setattr("dresscut.attributes.model.predict", read_attributes)
        patch.setattr("dresscut.network.load_network", self.network)
        patch.setattr("dresscut.segmenter.model_files", lambda model, suffixes: [])
        patch.setattr("dresscut.catalog.describer.parent_classes", lambda model: self.parents)

    def network(self, model=None):
        return DrawnNetwork(model and str(model[0] if isinstance(model, list) else model), self.release)

    def segment(self, photo, expect=None, model=None):
        self.calls += 1
        if expect is not None:
            check_name(expect, [*GARMENTS, *self.parents])
        height, width = photo.rgb.shape[:2]
        count, pieces, stats, _ = cv2.connectedComponentsWithStats((photo.rgb.min(axis=2) < 200).view(np.uint8))
        names = [
            "pants" if top > height / 2 else "dress" if tall > height / 2 else "top"
            for _, top, _, tall, _ in stats[1:count]
        ]
        if names and expect and expect not in names:
            names[stats[1:, 4].argmax()] = expect
        grid = np.sin(cv2.resize(photo.rgb, (4, 6), interpolation=cv2.INTER_NEAREST_EXACT) @ WAVES)
        network, logits = self.network(model), np.zeros((17, 48, 32), np.float32)
        feature_map = FeatureMap((0, 0, width, height), logits, grid, grid, network.identity, network.heads)
        regions = [Region(name, self.score, 0) for name in names]
        pose = Pose(np.zeros((14, 2)), np.ones(14, bool))
        classes = [*CLASSES, *self.parents]
        return Segmentation(photo, pieces.astype(np.uint8), regions, [pose], classes, [feature_map], self.parents)
