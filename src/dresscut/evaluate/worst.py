"""The sheet of a set's worst photos."""

import numpy as np
from PIL import Image

from dresscut._image.resample import rescale
from dresscut._image.sheet import BLUE, GREEN, RED, Layer, picture_sheet, tinted
from dresscut.evaluate.scoring import Scores
from dresscut.result import Segmentation

_COUNT = 20
_MISTAKES = 5  # places kept for wrong names, which would otherwise crowd out poor masks or be crowded out
_CELL = (240, 320)
_Panel = tuple[np.ndarray, str]


class WorstPhotos:
    """Keeps small pictures of the worst photos seen, so memory does not grow with the set."""

    def __init__(self) -> None:
        self._masks: list[tuple[float, _Panel]] = []
        self._mistakes: list[_Panel] = []

    def add(self, name: str, result: Segmentation, scores: Scores) -> None:
        """Consider one photo."""
        if scores.worst:
            measure, found, truth = scores.worst
            value = scores.values[measure]
            if len(self._masks) < _COUNT or value < self._masks[-1][0]:
                layers = [(found & truth, GREEN), (found & ~truth, RED), (truth & ~found, BLUE)]
                self._masks.append((value, _panel(f"{name}\n{measure} {value:.2f}", result, layers)))
                self._masks = sorted(self._masks, key=lambda entry: entry[0])[:_COUNT]
        elif scores.mistake and len(self._mistakes) < _COUNT:
            wrong = result.mask("dress" if "false_dress" in scores.values else "garments")
            self._mistakes.append(_panel(f"{name}\n{scores.mistake}", result, [(wrong, RED)]))

    def draw(self) -> Image.Image:
        """Lowest IoU first, then wrong names. Green is right, red is extra and blue is missed."""
        masks = [panel for _, panel in self._masks[: _COUNT - len(self._mistakes[:_MISTAKES])]]
        panels = (masks + self._mistakes)[:_COUNT]
        return picture_sheet(panels, 5, _CELL, "no wrong photo")


def _panel(caption: str, result: Segmentation, layers: list[Layer]) -> _Panel:
    scale = min(_CELL[0] / result.width, _CELL[1] / result.height)
    return tinted(rescale(result.photo.rgb, scale), layers), caption
