"""Stage 3: the one-class vote and the two-class SVMs, all fitted on the photo at hand."""

import numpy as np
from sklearn.svm import SVC, OneClassSVM

from dresscut.paper.boxes import BOTTOM, SIDE, TOP, Layout
from dresscut.paper.probability import ProbabilityMap
from dresscut.paper.settings import Settings
from dresscut.paper.skeleton import ANKLE, MIRRORED, OTHER_SIDE, PARENTS, SHOULDER

SEEDS = 100
_NU, _VOTE_GAMMA = 0.03, 0.1
_SAMPLES, _HEAD_SHARE = 100, 0.2  # positives per box, and the share of its negatives that come from the head
_POOL = 3000  # pixels of each kind that the boxes draw from
_WITHIN, _NEAR = 0.15, 0.8  # in box sides: a reach that keeps to the box unless it has too few, and a wider one
_USUAL = 0.85  # a box seeds an SVM if its seeds are the garment this often, relative to the best box's


def decision(machine: SVC | OneClassSVM, points: np.ndarray) -> np.ndarray:
    """`machine.decision_function(points)` for a Gaussian kernel, by matrix products, which is many times faster."""
    support = machine.support_vectors_.astype(np.float32)
    gamma = np.float32(machine.gamma)
    exponent = points @ (2 * gamma * support.T)
    exponent -= gamma * np.einsum("ij,ij->i", support, support)
    exponent -= gamma * np.einsum("ij,ij->i", points, points)[:, None]
    np.maximum(exponent, -30, out=exponent)  # denormal floats are slow
    weights = machine.dual_coef_[0].astype(np.float32)
    with np.errstate(invalid="ignore"):  # with five support vectors, OpenBLAS may raise this flag over a right result
        return np.exp(exponent, out=exponent) @ weights + np.float32(machine.intercept_[0])


def voters(box: int) -> list[int]:
    """A box, its mirror image, and the boxes above and below it. The end of a chain has the closing box, or itself."""
    if box in (TOP, BOTTOM):
        end = SHOULDER if box == TOP else ANKLE
        return [box, box, end, end + OTHER_SIDE]
    children = np.flatnonzero(box == PARENTS)
    below = children[-1] if children.size else BOTTOM if ANKLE in (box, box - OTHER_SIDE) else box
    return [box, int(MIRRORED[box]), max(int(PARENTS[box]), 0), int(below)]


def vote(features: np.ndarray, layout: Layout, probability: ProbabilityMap) -> np.ndarray:
    """Bool, the working picture's size: the pixels that all four of a box's one-class SVMs accept.

    Each SVM is fitted on its box's 100 most probable pixels. A box that is seldom the garment, such as a forearm,
    has none, and the nearest box that has one votes in its place.
    """
    points = features.reshape(-1, features.shape[2])
    random = np.random.default_rng(0)
    seeds, sureness = {}, {}
    for box, cover in enumerate(layout.covers):
        if cover.pixels.size >= SEEDS:
            shares = probability.boxes[box].ravel()[cover.cells]
            best = np.argsort(shares + 0.02 * random.random(shares.size))[-SEEDS:]  # near ties are drawn at random
            seeds[box], sureness[box] = cover.pixels[best], shares[best].mean()
    seeded = [box for box in seeds if sureness[box] >= _USUAL * max(sureness.values())]
    accepted = np.zeros(len(points), bool)
    if not seeded:
        return accepted.reshape(layout.shape)
    machines = {box: OneClassSVM(gamma=_VOTE_GAMMA, nu=_NU).fit(points[seeds[box]]) for box in seeded}
    middles = layout.corners.mean(axis=1)
    stand_in = [seeded[np.linalg.norm(middles[seeded] - middle, axis=1).argmin()] for middle in middles]
    for box, cover in enumerate(layout.covers):
        pixels = cover.pixels[~accepted[cover.pixels]]
        for voter in {stand_in[voter] for voter in voters(box)}:
            pixels = pixels[decision(machines[voter], points[pixels]) >= 0]
        accepted[pixels] = True
    return accepted.reshape(layout.shape) & ~layout.head


def training_pixels(
    layout: Layout, votes: np.ndarray, shares: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Bool masks of the two-class SVMs' positives and negatives. `shares` is the probability map over the picture."""
    if not settings.map_samples:
        return votes, ~layout.envelope
    relative = shares / max(shares.max(), 1e-6)
    return (votes & (relative > 0.5)) | (relative > 0.88), relative < 0.08


def classify(
    features: np.ndarray, layout: Layout, positives: np.ndarray, negatives: np.ndarray, settings: Settings
) -> np.ndarray:
    """Float32, the working picture's size: the two-class SVMs' decision values, which are positive on the garment.

    Each box fits an SVM on positives in or near it and on as many negatives, some of them from the head. Overlapping
    boxes are blended, a pixel between the boxes goes to the nearest, and all outside the envelope is -1.
    """
    points = features.reshape(-1, features.shape[2])
    unboxed = np.full(layout.shape, -1, np.float32)
    if not (positives.any() and negatives.any()):
        return unboxed
    random = np.random.default_rng(0)
    garment, scene, head = (
        random.permutation(np.flatnonzero(mask))[:_POOL] for mask in (positives, negatives, layout.head)
    )
    middles = layout.corners.mean(axis=1)

    def distances(pixels: np.ndarray) -> np.ndarray:
        rows, columns = np.divmod(pixels, layout.shape[1])
        return np.sqrt((columns - middles[:, :1]) ** 2 + (rows - middles[:, 1:]) ** 2) / SIDE

    def draws(pool: np.ndarray, count: int, reach: float) -> np.ndarray:
        """For each box, `count` of the pool's pixels, each e times less likely for every `reach` of distance."""
        return pool[np.argsort(distances(pool) / reach - random.gumbel(size=pool.size), axis=1)[:, :count]]

    good = draws(garment, _SAMPLES, _NEAR if settings.nearby else _WITHIN)
    faces = draws(head, int(_HEAD_SHARE * good.shape[1]), np.inf)
    bad = draws(scene, good.shape[1] - faces.shape[1], _NEAR if settings.nearby else np.inf)
    samples = np.hstack([good, faces, bad])
    wanted = np.arange(samples.shape[1]) < good.shape[1]
    machines = [SVC(C=settings.c, gamma=settings.gamma, random_state=0).fit(points[row], wanted) for row in samples]

    bare = layout.envelope.flatten()
    bare[np.concatenate([cover.pixels for cover in layout.covers])] = False
    between = np.flatnonzero(bare)
    nearest = distances(between).argmin(axis=0)
    for box in np.unique(nearest):
        unboxed.flat[between[nearest == box]] = decision(machines[box], points[between[nearest == box]])
    values = (decision(machine, points[cover.pixels]) for machine, cover in zip(machines, layout.covers, strict=True))
    return layout.blend(values, unboxed, 1e-6)
