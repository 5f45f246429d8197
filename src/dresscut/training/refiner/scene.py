"""One sample as it is drawn: a subject with exact alpha, what lies behind it, and what might be mistaken for it."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from dresscut.training.refiner.canvas import (
    SIDE,
    X,
    Y,
    any_colour,
    between,
    blurred,
    field,
    flat,
    half_plane,
    lines,
    lit,
    over,
    paths,
    streaks,
    warped,
)
from dresscut.training.refiner.sources import swatch

UP, DOWN = -math.pi / 2, math.pi / 2


class Scene:
    """Each method adds one thing.

    body, thin, fuzz: how much of each pixel the subject's bulk, its straps and its loose strands cover.
    opacity: less than one where it is sheer.
    doubts: parts that a network would be unsure of, each with the logit that it might give them.
    plain_thin: whether the straps are of its cloth, so that the picture alone shows them to be its own.
    """

    def __init__(self, rng: Generator, fore: np.ndarray, body: np.ndarray, back: np.ndarray) -> None:
        self.rng, self.fore, self.body, self.back = rng, fore, body, back
        self.thin, self.fuzz, self.opacity = np.zeros_like(body), np.zeros_like(body), np.ones_like(body)
        self.doubts: list[tuple[np.ndarray, float]] = []
        self.plain_thin = True
        solid = (body > 0.5).view(np.uint8)
        self._depth = cv2.distanceTransform(solid, cv2.DIST_L2, 3)
        ys, xs = np.divmod(np.flatnonzero((self._depth > 0) & (self._depth < 1.5)), SIDE)
        slopes = [cv2.Sobel(cv2.blur(body, (9, 9)), -1, *order)[ys, xs] for order in ((0, 1), (1, 0))]
        self._points, self._outwards = np.stack([xs, ys], 1).astype(float), np.arctan2(-slopes[0], -slopes[1])

    @property
    def has_edge(self) -> bool:
        return len(self._points) > 20

    @property
    def cover(self) -> np.ndarray:
        return np.maximum(self.body, self.thin)

    @property
    def alpha(self) -> np.ndarray:
        return np.maximum(np.maximum(self.body * self.opacity, self.thin), self.fuzz)

    def add_straps(self) -> None:
        """Straps that rise from it, or ties that curl away."""
        rng, ties = self.rng, self.rng.random() < 0.3
        starts, outwards = self._places(int(rng.integers(1, 4)), None if ties else UP)
        headings = np.angle(np.exp(1j * outwards) + (0.9j if ties else -2j)) + rng.normal(0, 0.25, len(starts))
        starts = starts - 5 * np.stack([np.cos(headings), np.sin(headings)], 1)
        width = between(rng, 1.2, 11)
        self.thin = lines(paths(rng, starts, headings, between(rng, 80, 300), 1.2 if ties else 0.25), width)
        if rng.random() < 0.4:  # the cloth tapers into them
            foot = np.clip(12 * blurred(self.cover, 6) - 4.5, 0, 1) * np.clip(8 * blurred(self.thin, 5) - 0.3, 0, 1)
            self.thin = np.maximum(self.thin, np.clip(2 * foot - 0.5, 0, 1))
        if rng.random() < 0.3:
            self.thin = warped(rng, self.thin, width / 7, 12)
        self.plain_thin = rng.random() < 0.85
        cloth = self._cloth() if self.plain_thin else flat(any_colour(rng))
        self._extend(lit(cloth, rng.uniform(0.8, 1.1) + 0.07 * field(rng, 20)))

    def add_fringe(self) -> None:
        """Threads or tassels that hang from a stretch of its edge."""
        rng = self.rng
        starts, outwards = self._places(int(rng.integers(6, 40)), DOWN)
        headings = np.angle(np.exp(1j * outwards) + 2j) + rng.normal(0, 0.1, len(starts))
        curves = paths(rng, starts - (0, 2), headings, between(rng, 10, 60), 0.3)
        self.thin = lines(curves, between(rng, 0.8, 3))
        self._extend(self._cloth())

    def add_strands(self, roots: np.ndarray) -> None:
        """Loose hair or fur, along the part of its edge that lies in a mask."""
        rng, rooted = self.rng, np.flatnonzero(roots[tuple(self._points.astype(int).T[::-1])])
        if len(rooted) < 10:
            return
        length, wild, clear = between(rng, 12, 70), between(rng, 0.12, 0.8), np.ones_like(self.body)
        for width in (0.3, 0.3, rng.uniform(0.5, 1.3)):
            # Strands come in locks, which leave the edge at a slant and fall.
            locks = rng.choice(rooted, math.ceil(len(rooted) * between(rng, 0.02, 0.25)))
            along = self._outwards[locks] + np.copysign(math.pi / 2, np.cos(self._outwards[locks]))
            out = np.exp(1j * self._outwards[locks]) * abs(rng.normal(0, wild, len(locks)))
            count = rng.integers(1, 5)
            headings = np.repeat(np.angle(np.exp(1j * along) + out), count) + rng.normal(0, 0.08, count * len(locks))
            starts = np.repeat(self._points[locks], count, 0) + rng.normal(0, 1.2, (len(headings), 2))
            clear *= 1 - rng.uniform(0.5, 1) * lines(paths(rng, starts, headings, length, 0.3 + wild), width)
        self.fuzz = 1 - clear
        hair = blurred(swatch(self.fore, roots & (self.body > 0.5)), 1.5)
        self._extend(lit(hair, rng.uniform(0.85, 1.35) + 0.12 * streaks(rng, 3)))

    def add_sheer(self, tint: np.ndarray | None = None) -> None:
        """Tulle or lace. With a `tint` it is their opaque twin: a panel, trim or print of that colour."""
        rng = self.rng
        (point,), (outward,) = self._places(1)
        part = np.clip(half_plane(rng, point, outward + rng.normal(0, 0.6)) + between(rng, 8, 90), 0, 1)
        if rng.random() < 0.45:
            hem = between(rng, 2 if tint is not None else 6, 50) * (1 + 0.2 * field(rng, 50))
            part = np.clip(hem - self._depth, 0, 1) * (part if rng.random() < 0.6 else 1)
        part = blurred(part, between(rng, 0.4, 5))
        if tint is not None and rng.random() < 0.55:
            gaps = 1 - abs(0.04 * streaks(rng, 20))
            self.doubts.append((part * self.body, rng.normal(1.2, 1.8)))
        elif rng.random() < 0.4:
            gaps = self._lace() * rng.uniform(0.65, 1) * np.clip(self._depth - rng.uniform(0, 3), 0, 1)
        else:
            layers = np.clip(4 * streaks(rng, between(rng, 10, 50)), 0, 1) + 0.25 * streaks(rng, between(rng, 3, 12))
            gaps = np.clip(rng.uniform(0.3, 0.8) ** (1 + rng.uniform(0.2, 1.2) * layers), 0, 0.85)
        if rng.random() < 0.6:
            self.fore = over(blurred(self._cloth(), 2), part, self.fore)
        if tint is None:
            self.opacity = 1 - part * gaps
            self.doubts.append((part * self.body, rng.uniform(0.5, 6)))
        else:
            self.fore = over(flat(tint), part * gaps, self.fore)

    def add_rim_light(self) -> None:
        """Cloth darkens or catches the light where it turns away."""
        rng = self.rng
        rim = np.exp(-self._depth / between(rng, 1, 8)) * (rng.normal(-0.1, 0.15) + 0.15 * field(rng, 70))
        self.fore = lit(self.fore, np.maximum(1 + rim, 0.3))

    def add_wearer(self, skin: np.ndarray) -> None:
        """A body or a mannequin that shows past part of its edge."""
        rng = self.rng
        (point,), (outward,) = self._places(1, UP)
        ahead = half_plane(rng, point, outward + rng.choice([-1, 1]) * rng.normal(1.4, 0.4))
        inside = between(rng, 15, 120) - abs(ahead)
        shading = 1 - rng.uniform(0, 0.35) * np.exp(-np.maximum(inside, 0) / 10) + 0.04 * field(rng, 50)
        self.back = over(lit(skin, shading), shape := np.clip(inside / 1.5, 0, 1), self.back)
        if rng.random() < 0.4:
            self.doubts.append((shape * (1 - self.cover), rng.normal(-2.8, 1.4)))

    def add_shadow(self) -> None:
        """Its shadow, on what lies behind."""
        rng = self.rng
        shift = np.hstack([np.eye(2), rng.normal(0, between(rng, 1, 12), (2, 1))])
        cast = cv2.warpAffine(self.cover, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        cast = blurred(cast, between(rng, 0.8, 7))
        self.back = lit(self.back, 1 - rng.uniform(0.1, 0.65) * cast)
        if rng.random() < 0.3:
            self.doubts.append((cast * (1 - self.cover), rng.normal(-2, 1.4)))

    def add_prop(self) -> None:
        """A pole below it, a hanger above it, or a rail, cord or chain behind it."""
        rng, kind = self.rng, self.rng.choice(["pole", "hanger", "rail"])
        starts, outwards = self._places(1, {"pole": DOWN, "hanger": UP}.get(kind))
        if kind == "pole":
            shape = lines(paths(rng, starts - (0, 12), rng.normal(DOWN, 0.04, 1), 400, 0), between(rng, 5, 28))
        elif kind == "hanger":
            apex = starts - (0, rng.uniform(3, 30))
            arms = paths(rng, np.repeat(apex, 2, 0), DOWN + np.array([-1, 1]) * rng.uniform(1.1, 1.45), 260, 0.1)
            arc = np.linspace(DOWN, DOWN - 4.4, 11)
            hook = apex - (0, 26) + rng.uniform(7, 14) * np.stack([np.cos(arc), np.sin(arc)], 1)
            shape = np.maximum(lines(arms, between(rng, 2, 14)), lines(np.vstack([apex, hook])[None], 2.5))
        else:
            heading = outwards + rng.normal(0, 0.8)
            start = starts - rng.choice([4, 200]) * np.stack([np.cos(heading), np.sin(heading)], 1)
            shape = lines(paths(rng, start, heading, 700, rng.choice([0, 0, 1])), between(rng, 1, 12))
        colour = any_colour(rng)
        if kind != "pole" and np.abs(colour - self.colour()).max() < 45:
            colour = (colour + 128) % 256  # or it would be a strap
        gloss = 1 + rng.uniform(-0.4, 0.4) * (1 - blurred(shape, 2)) + 0.06 * field(rng, 25)
        self.back = over(lit(flat(colour), gloss), shape, self.back)
        if rng.random() < 0.4:
            self.doubts.append((shape * (1 - self.cover), rng.normal(-1.8, 1.6)))

    def colour(self) -> np.ndarray:
        """The subject's mean colour."""
        return np.array(cv2.mean(self.fore, (self.body > 0.5).view(np.uint8))[:3])

    def _cloth(self) -> np.ndarray:
        return swatch(self.fore, self.body > 0.5)

    def _extend(self, picture: np.ndarray) -> None:
        """Give the subject these colours past its bulk."""
        self.fore = over(self.fore, np.clip(2 * self.body, 0, 1), picture)

    def _places(self, count: int, facing: float | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Points of the edge and its outward headings there, mostly where it faces one way."""
        weights = (
            np.ones(len(self._points)) if facing is None else np.exp(3.0 * np.cos(self._outwards - facing), dtype=float)
        )
        chosen = self.rng.choice(len(weights), count, p=weights / weights.sum())
        return self._points[chosen], self._outwards[chosen].astype(float)

    def _lace(self) -> np.ndarray:
        """The holes of a pattern that repeats."""
        rng, period = self.rng, between(self.rng, 7, 36)
        motif = rng.standard_normal((rng.integers(3, 7),) * 2, np.float32)
        x, y = ((place + 3 * field(rng, 60)) * (2 * len(motif) / period) for place in (X, Y))
        values = cv2.remap(motif - motif.mean(), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        return np.clip(0.5 + (values - rng.uniform(-0.2, 0.4)) * period / len(motif), 0, 1)
