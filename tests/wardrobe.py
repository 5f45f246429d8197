"""Drawn garments, and a stand-in for the network that finds them by their place on a white photo."""

import io

import cv2
import numpy as np
from PIL import Image

from dresscut import network
from dresscut.names import CLASSES, GARMENTS, check_name
from dresscut.result import Pose, Region, Segmentation
from dresscut.views import View

RED, BLUE, GREEN, BLACK, YELLOW = (200, 30, 40), (30, 60, 190), (30, 150, 70), (25, 25, 25), (230, 200, 40)
WAVES = np.random.default_rng(0).normal(0, 0.008, (3, 384)).astype(np.float32)
SHAPES = {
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


class StandIn:
    """Takes the network's place. `calls` counts the photos; `model=` gives it another identity."""

    def __init__(self, patch):
        self.calls, self.score, self.parents = 0, 0.95, {}
        patch.setattr(network, "segment", self.segment)
        for home in ("dresscut.network", "dresscut.web.work"):
            patch.setattr(f"{home}.network_identity", lambda model=None: f"drawn {model}")
        patch.setattr("dresscut.catalog.describer.parent_classes", lambda model: self.parents)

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
        view = View((0, 0, width, height), np.zeros((17, 48, 32), np.float32), grid, grid, f"drawn {model}")
        regions = [Region(name, self.score, 0) for name in names]
        pose = Pose(np.zeros((14, 2)), np.ones(14, bool))
        classes = [*CLASSES, *self.parents]
        return Segmentation(photo, pieces.astype(np.uint8), regions, [pose], classes, [view], self.parents)
