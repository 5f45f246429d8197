"""One photo's stages side by side, like the paper's Figure 2."""

import cv2
import numpy as np
from PIL import Image

from dresscut._image.resample import rescale
from dresscut._image.sheet import BLUE, GREEN, RED, picture_sheet, tinted
from dresscut.paper.boxes import BOTTOM, TOP, lay_out
from dresscut.paper.model import Model
from dresscut.paper.pipeline import Stages, find_person
from dresscut.paper.skeleton import NECK, OTHER_SIDE
from dresscut.photo import Photo

_ZOOM = 2


def draw_stages(photo: Photo, model: Model) -> Image.Image:
    """Parts, probability map, vote, the SVMs' samples and answer, and both contours."""
    found = find_person(photo, model, model.item)
    if found is None:
        return picture_sheet([(photo.rgb, "no person found")])
    stages = Stages(lay_out(photo.rgb, found.centres, found.side), model.probability)
    layout = stages.layout
    picture = rescale(layout.rgb, _ZOOM)

    parts = _outlined(picture, [(layout.envelope, (255, 255, 255))])
    for box, corners in enumerate(layout.corners):
        side = (255, 220, 0) if box <= NECK else RED if box <= NECK + OTHER_SIDE else BLUE
        colour = {TOP: GREEN, BOTTOM: (0, 0, 0)}.get(box, side)
        cv2.polylines(parts, [(corners * _ZOOM).astype(np.int32)], True, colour, 2, cv2.LINE_AA)
    positives, negatives = stages.samples
    panels = [
        (parts, "(a) parts and envelope"),
        (cv2.cvtColor((stages.shares * 255).astype(np.uint8), cv2.COLOR_GRAY2RGB), "(b) probability map"),
        (tinted(picture, [(stages.votes, GREEN)]), "(c) one-class vote"),
        (
            tinted(picture, [(positives, GREEN), (negatives | layout.head, RED)]),
            "(d) SVM input\ngreen for, red against",
        ),
        (tinted(picture, [(stages.decisions > 0, GREEN)]), "(e) SVM output"),
        (_outlined(picture, [(stages.first, GREEN), (stages.second, RED)]), "(f) contours\ngreen first, red second"),
    ]
    return picture_sheet(panels, len(panels), (max(picture.shape[1], 200), picture.shape[0]))


def _outlined(picture: np.ndarray, layers: list[tuple[np.ndarray, tuple[int, int, int]]]) -> np.ndarray:
    picture = picture.copy()
    for mask, colour in layers:
        outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, [outline * _ZOOM for outline in outlines], -1, colour, 2, cv2.LINE_AA)
    return picture
