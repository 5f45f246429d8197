"""The sheet of a set's worst photos."""

import numpy as np
from PIL import Image

from dresscut.evaluate.scoring import Scores
from dresscut.paper.panels import Panel, lay_out, tinted
from dresscut.result import Segmentation

_COUNT = 20
_MISTAKES = 5  # places kept for wrong names, which would otherwise crowd out poor masks or be crowded out
_SIDE = 320
_RIGHT, _EXTRA, _MISSED = (0, 200, 80), (255, 40, 40), (40, 110, 255)


class WorstPhotos:
    """Keeps small pictures of the worst photos seen, so memory does not grow with the set."""

    def __init__(self) -> None:
        self._masks: list[tuple[float, Panel]] = []
        self._mistakes: list[Panel] = []

    def add(self, name: str, result: Segmentation, scores: Scores) -> None:
        """Consider one photo."""
        if scores.worst:
            measure, found, truth = scores.worst
            value = scores.values[measure]
            if len(self._masks) < _COUNT or value < self._masks[-1][0]:
                layers = [(found & truth, _RIGHT), (found & ~truth, _EXTRA), (truth & ~found, _MISSED)]
                self._masks.append((value, _panel(f"{name[-28:]}\n{measure} {value:.2f}", result, layers)))
                self._masks = sorted(self._masks, key=lambda entry: entry[0])[:_COUNT]
        elif scores.mistake and len(self._mistakes) < _COUNT:
            wrong = result.mask("dress" if "false_dress" in scores.values else "garments")
            self._mistakes.append(_panel(f"{name[-28:]}\n{scores.mistake}", result, [(wrong, _EXTRA)]))

    def draw(self) -> Image.Image:
        """Lowest IoU first, then wrong names. Green is right, red is extra and blue is missed."""
        masks = [panel for _, panel in self._masks[: _COUNT - len(self._mistakes[:_MISTAKES])]]
        panels = (masks + self._mistakes)[:_COUNT]
        return lay_out(panels or [Panel("no wrong photo", Image.new("RGB", (_SIDE, 1), "white"))], columns=5)


def _panel(caption: str, result: Segmentation, layers: list[tuple[np.ndarray, tuple[int, int, int]]]) -> Panel:
    picture = Image.fromarray(result.photo.rgb)
    picture.thumbnail((_SIDE, _SIDE))
    return Panel(caption, tinted(picture, layers))
