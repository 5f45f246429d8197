"""Results that are drawn box by box, for the tests of fill, foregrounds and verdicts."""

import numpy as np

from dresscut.photo import Photo
from dresscut.result import Pose, Region, Segmentation

WALL, RED = (235, 235, 235), (200, 30, 40)
COLOURS = {"background": WALL, "hair": (60, 40, 20), "skin": (220, 170, 140), "dress": RED, "top": RED}
DRESS = ("dress", (100, 100, 220, 380))
HEAD = [("skin", (140, 40, 180, 100)), ("hair", (140, 25, 180, 40))]
# The right forearm lies across the left edge of DRESS, and the left arm hangs beside it.
JOINTS = [(130, 460), (130, 390), (130, 250), (190, 250), (190, 390), (190, 460), (110, 240), (50, 220), (95, 110)]
JOINTS += [(225, 110), (232, 200), (232, 280), (160, 100), (160, 25)]


def painted(*boxes, worn=True, scale=1, score=0.95):
    """A 320 x 480 photo and its result. Each is a class, a box and perhaps a colour; later ones lie on top."""
    rgb, region_map, ids = np.full((480, 320, 3), WALL, np.uint8), np.zeros((480, 320), np.uint8), {"background": 0}
    for name, (x0, y0, x1, y1), *colour in boxes:
        rgb[y0:y1, x0:x1] = colour[0] if colour else COLOURS.get(name, (20, 90, 160))
        region_map[y0:y1, x0:x1] = ids.setdefault(name, len(ids))
    rgb, region_map = (plane.repeat(scale, axis=0).repeat(scale, axis=1) for plane in (rgb, region_map))
    regions = [Region(name, score, 0 if worn else None) for name in list(ids)[1:]]
    return Segmentation(Photo(rgb), region_map, regions, [Pose(scale * np.array(JOINTS, float), np.ones(14, bool))])
