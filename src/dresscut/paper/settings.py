"""What can be set in the per-photo stages. Values that the paper leaves open were chosen on training photos."""

from dataclasses import dataclass

from dresscut.contour import Fit

WINDOW = 40  # the paper's side of the window for local means
_LAB_FIT = Fit(weight=0.4, window=WINDOW, noise=4, limit=3)


@dataclass(frozen=True)
class Settings:
    """The defaults are ours; `PAPER` holds the paper's.

    lab: describe colour in Lab with its chroma stressed, in place of RGB.
    c, gamma: of the two-class SVMs. Raising either makes their frontier follow single samples.
    nearby: draw a box's negatives mostly from near it, in place of anywhere outside the envelope.
    map_samples: let the probability map add sure positives and negatives to the vote's.
    map_prior: how much the probability map and the SVMs' margins pull on the contours. 0 leaves them out.
    colour_prior: the same for the garment's colour histogram, against the scene's and the head's.
    first_fit: the lambda of the first contour, whose picture is the SVMs' binary one.
    first_mu, mu: the price of length in the first and the second contour. Raising them smooths the outline.
    frontier: the weight of equation 2. Raising it holds the second contour to the SVMs' frontier.
    fit: how the photo pulls on the second contour. With a `noise` it sees Lab, and otherwise grey from 0 to 1.
    steps: the most moves of the second contour.
    """

    lab: bool = True
    c: float = 3
    gamma: float = 0.1
    nearby: bool = True
    map_samples: bool = True
    map_prior: float = 1
    colour_prior: float = 1
    first_fit: float = 0.5
    first_mu: float = 0.5
    mu: float = 1.5
    frontier: float = 1.5
    fit: Fit = _LAB_FIT
    steps: int = 5


DEFAULT = Settings()
PAPER = Settings(
    lab=False,
    c=100,
    nearby=False,
    map_samples=False,
    map_prior=0,
    colour_prior=0,
    first_fit=1,
    first_mu=1,
    fit=Fit(weight=8, window=WINDOW),
)
