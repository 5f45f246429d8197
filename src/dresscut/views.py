"""Finding what the network saw at a place in the photo."""

from collections.abc import Sequence

from dresscut.result import Box, View


def closest_view(views: Sequence[View], box: Box) -> View:
    """The view that holds the most of a box; among equals, the one most nearly centred on it for its size."""

    def fit(view: View) -> tuple[float, float]:
        x0, y0, x1, y1 = view.box
        held = max(0, min(x1, box[2]) - max(x0, box[0])) * max(0, min(y1, box[3]) - max(y0, box[1]))
        return round(held / ((box[2] - box[0]) * (box[3] - box[1])), 1), -abs(x0 + x1 - box[0] - box[2]) - (x1 - x0)

    return max(views, key=fit)
