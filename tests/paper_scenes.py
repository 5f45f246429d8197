"""Drawn people in dresses, with exact labels and joints."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from dresscut.names import CLASSES, JOINTS
from dresscut.paper.skeleton import parts_from_joints
from dresscut.training.paper.annotations import move_to_edges

DRESS, HAT = CLASSES.index("dress"), CLASSES.index("hat")
SIDE = 400 / 7.5  # of a part's box in a scene
_BODY = [(135, 430), (132, 340), (128, 245), (172, 245), (168, 340), (165, 430)]
_BODY += [(92, 250), (100, 185), (112, 118), (188, 118), (200, 185), (208, 250), (150, 100), (150, 30)]


class Scene(NamedTuple):
    rgb: np.ndarray
    labels: np.ndarray
    joints: np.ndarray

    @property
    def dress(self):
        return self.labels == DRESS

    @property
    def centres(self):
        return parts_from_joints(move_to_edges(self.joints, self.dress))


def backdrop(seed, shape=(460, 300)):
    blotches = np.random.default_rng(seed).normal(150, 12, (9, 6, 1)) + np.array([-12, 6, 8])
    return cv2.resize(blotches, shape[::-1], interpolation=cv2.INTER_CUBIC).astype(np.uint8)


def scene(seed=0, hem=330, colour=(170, 30, 60)):
    random = np.random.default_rng(seed)
    joints = np.array(_BODY) + random.integers(-3, 4, (14, 2))
    rgb = backdrop(seed)
    labels = np.zeros(rgb.shape[:2], np.uint8)
    flare = 40 + (hem - 245) // 6
    outline = [(116, 110), (184, 110), (178, 195), (187, 245), (150 + flare, hem)]
    outline += [(150 - flare, hem), (113, 245), (122, 195)]
    for canvas, skin, hair, dress, hat in (
        (rgb, (215, 165, 135), (60, 40, 25), colour, (240, 220, 30)),
        (labels, 2, 1, DRESS, HAT),
    ):
        for a, b, width in [(0, 1, 18), (1, 2, 26), (3, 4, 26), (4, 5, 18), (6, 7, 14), (7, 8, 17), (9, 10, 17)]:
            cv2.line(canvas, joints[a], joints[b], skin, width)
        cv2.line(canvas, joints[10], joints[11], skin, 14)
        cv2.line(canvas, (150, 80), (150, 115), skin, 20)
        cv2.ellipse(canvas, (150, 62), (26, 32), 0, 0, 360, hair, -1)
        cv2.ellipse(canvas, (150, 70), (19, 25), 0, 0, 360, skin, -1)
        cv2.ellipse(canvas, (150, 44), (30, 22), 0, 180, 360, hat, -1)
        cv2.fillPoly(canvas, [np.array(outline)], dress)
    for x in (142, 158):
        cv2.circle(rgb, (x, 66), 3, (50, 35, 30), -1)
    noisy = np.clip(rgb + random.normal(0, 3, rgb.shape), 0, 255).astype(np.uint8)
    return Scene(noisy, labels, joints.astype(float))


def label_folder(folder, count=6, joints=True):
    """Scenes with several hems and colours, and one photo of nobody."""
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    rows = [",".join(["id", *(f"{joint}_{axis}" for joint in JOINTS for axis in "xy")])]
    for n in range(count):
        drawn = scene(n, 290 + 25 * n, [(170, 30, 60), (20, 30, 90), (240, 240, 235)][n % 3])
        Image.fromarray(drawn.rgb).save(folder / "images" / f"{n}.png")
        Image.fromarray(drawn.labels).save(folder / "labels" / f"{n}.png")
        rows.append(",".join(map(str, [n, *drawn.joints.ravel()])))
    Image.fromarray(backdrop(99)).save(folder / "images" / "wall.png")
    (folder / "index.csv").write_text("id,subject\nwall,nothing\n")
    if joints:
        (folder / "joints.csv").write_text("\n".join(rows))
    return folder
