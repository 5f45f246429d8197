"""Stage 4: the two-step active contour."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.special import logit

from dresscut._util.numeric import sigmoid
from dresscut.contour import Fit, step
from dresscut.paper.boxes import BOTTOM, BOXES, Layout
from dresscut.paper.colours import colour_bins, log_ratios
from dresscut.paper.settings import Settings
from dresscut.paper.skeleton import ANKLE, ELBOW, SHOULDER, WRIST, both_sides

SIGMA = 3.0  # the scale at which length is measured, in pixels of the working picture
_STIFFNESS = np.ones(BOXES, np.float32)
_STIFFNESS[both_sides(WRIST)] = 2
_STIFFNESS[[*both_sides(SHOULDER, ELBOW, ANKLE), BOTTOM]] = 0.5
# A logistic regression of the true masks of training photos on each kind of evidence gave these weights.
_MAP, _MARGIN, _SCENE, _HEAD, _OFFSET = 0.5, 0.45, 0.36, 0.22, -0.9


def evolve(
    image: np.ndarray,
    start: np.ndarray,
    fit: Fit,
    length: np.ndarray | float,
    prior: np.ndarray | float = 0.0,
    region: np.ndarray | None = None,
    steps: int = 30,
    callback: Callable[[np.ndarray], object] | None = None,
) -> np.ndarray:
    """Move a contour from `start` until it rests, within the bool `region`. `callback` gets the mask after each move.

    The other arguments are those of `contour.step`.
    """
    inside = start
    for _ in range(steps):
        moved = step(image, inside, fit, prior, length, SIGMA) > 0
        if region is not None:
            moved &= region
        if np.array_equal(moved, inside):
            break
        inside = moved
        if callback:
            callback(inside)
    return inside


def grey_picture(layout: Layout) -> np.ndarray:
    """The working picture's grey levels: float32, from 0 to 1."""
    return cv2.cvtColor(layout.rgb, cv2.COLOR_RGB2GRAY) / np.float32(255)


def length_price(layout: Layout, decisions: np.ndarray, settings: Settings) -> np.ndarray:
    """The price of the second contour's length at each pixel: mu by place on the body, plus the paper's equation 2.

    Mu is large at the hands, which cover the garment, and small at shoulders, elbows and hem, where it has corners.
    Equation 2 is a length too, weighted by 0.5 on the SVMs' frontier and by up to 1 away from it.
    """
    stiffness = layout.blend(_STIFFNESS, np.ones(layout.shape, np.float32), 0.1)
    return settings.mu * stiffness + settings.frontier * sigmoid(np.abs(decisions))


def prior(
    layout: Layout, shares: np.ndarray, decisions: np.ndarray, guess: np.ndarray, settings: Settings
) -> np.ndarray:
    """What each pixel gains by being inside, as logits. The paper has no such term.

    shares: the probability map over the picture. guess: bool, the pixels that give the garment's colours.
    """
    gain = settings.map_prior * (_MAP * logit(np.clip(shares, 0.01, 0.97)) + _MARGIN * np.clip(decisions, -1.5, 1.5))
    if settings.colour_prior:
        bins = colour_bins(layout.rgb)
        scene, head = (log_ratios(bins[guess], bins[other]) for other in (~guess, layout.head))
        gain += settings.colour_prior * (_SCENE * scene + _HEAD * head + _OFFSET)[bins]
    return cv2.GaussianBlur(gain, (0, 0), 1)


def first_contour(layout: Layout, shares: np.ndarray, decisions: np.ndarray, settings: Settings) -> np.ndarray:
    """Bool: Chan and Vese's contour on the SVMs' binary picture, started on the envelope."""
    gain = prior(layout, shares, decisions, shares > 0.7 * shares.max(), settings)
    binary = (decisions > 0).astype(np.float32)
    return evolve(binary, layout.envelope, Fit(settings.first_fit), settings.first_mu, gain, layout.envelope)


def second_contour(
    layout: Layout, shares: np.ndarray, decisions: np.ndarray, first: np.ndarray, settings: Settings
) -> np.ndarray:
    """Bool: the contour on the photo itself, with local means, started on the first."""
    grey = settings.fit.noise is None
    image = grey_picture(layout) if grey else cv2.cvtColor(layout.rgb / np.float32(255), cv2.COLOR_RGB2Lab)
    gain = prior(layout, shares, decisions, first, settings)
    price = length_price(layout, decisions, settings)
    return evolve(image, first, settings.fit, price, gain, layout.envelope, settings.steps)
