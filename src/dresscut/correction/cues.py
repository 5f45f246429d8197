"""What one click says about the rest of the photo.

A click marks one pixel as wrong. On a grid around it, each cell gets cues to whether it is wrong in the same way: how
far it is along paths that cross no edge, and whether it has the same region, colour and network features. Once there
is a guess at the wrong part, more cues say how much each cell is like that part as a whole.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from dresscut._image.feature_map import FeatureMap, closest_map
from dresscut.contour import Fit, fit_force
from dresscut.correction.grid import Grid, spanning
from dresscut.correction.marks import Click, Mark, mark_points
from dresscut.names import CLASSES, GARMENTS, NOT_GARMENTS
from dresscut.result import Segmentation

_UNITS = 800  # in the longer side of the wearer's box
_FAR = 1e4


class Question(NamedTuple):
    """A click on the region with this id, and the marks that the region had before."""

    result: Segmentation
    region: int
    click: Click
    earlier: Sequence[Mark] = ()

    @property
    def feature_map(self) -> FeatureMap | None:
        """What the network saw around the click."""
        x, y, maps = int(self.click.x), int(self.click.y), self.result.feature_maps
        return closest_map(maps, (x, y, x + 1, y + 1)) if maps else None

    @property
    def unit(self) -> float:
        """The pixels in a length that is the same share of every wearer, however large the photo."""
        side, feature_map = max(self.result.region_map.shape), self.feature_map
        x0, y0, x1, y1 = feature_map.box if feature_map else (0, 0, side, side)
        return max(x1 - x0, y1 - y0, side / 4) / _UNITS


class Cues:
    """The cues on one grid. `movable` marks the cells that are now on the same side as the click's own."""

    def __init__(self, question: Question, grid: Grid) -> None:
        result, region, click, _ = self.question = question
        self.grid, self.here, self._unit = grid, grid.cell_at(click.x, click.y), question.unit
        self._lab = grid.colours(result.photo.rgb).astype(np.float32) * np.array([0.5, 1, 1], np.float32)
        self._ids = grid.pick(result.region_map)
        self._ids[self.here] = result.region_map[int(click.y), int(click.x)]
        self._inside = self._ids == region
        self.movable = self._inside != click.add
        self._areas = grid.areas / np.float32(self._unit**2)
        self._network = (feature_map := question.feature_map) and _NetworkView(feature_map, grid)

    def values(self, guess: np.ndarray | None = None) -> np.ndarray:
        """Float32, a row for each movable cell. `guess` is logits on the grid; with it, the rows are longer."""
        cues = [*self._of_place(), *self._of_colour(), *self._of_regions(), *self._of_network()]
        cues += [] if guess is None else self._of_guess(guess)
        values = np.empty((len(cues), np.count_nonzero(self.movable)), np.float32)
        for row, cue in zip(values, cues, strict=True):
            row[:] = cue[self.movable] if np.ndim(cue) else cue
        return values.T

    def _of_place(self) -> list:
        _, _, click, earlier = self.question
        xs, ys = ((centres / self._unit).astype(np.float32) for centres in self.grid.centres)
        across, down = np.meshgrid(xs - np.float32(click.x / self._unit), ys - np.float32(click.y / self._unit))
        distance = np.hypot(down, across)
        start, marked = np.zeros(self.grid.shape, bool), np.zeros((2, *self.grid.shape), bool)
        start[self.here] = True
        x0, y0, x1, y1 = self.grid.box
        for mark in earlier:
            points = mark_points(mark)
            for x, y in points[:: len(points) // 8 + 1].tolist():
                marked[int(mark.add == click.add)][self.grid.cell_at(x, y)] |= x0 <= x < x1 and y0 <= y < y1
        return [
            np.log1p(distance),
            np.arcsinh(down / 16),
            np.log1p(np.abs(across)),
            self._path_length(self._colour_graph, start),
            self._path_length(self._region_graph, start),
            self._path_length(self._colour_graph, marked[0]),
            *(self._depth(~cells) for cells in marked),
        ]

    def _of_colour(self) -> list:
        lab, here = self._lab, self.here
        smooth, wide = (cv2.GaussianBlur(lab, (0, 0), sigma) for sigma in (1.0, 3.0))
        difference = smooth - smooth[here]
        busy = np.log1p(cv2.GaussianBlur(_norm(lab - smooth), (0, 0), 2.0))
        near = np.zeros(self.grid.shape, np.float32)
        near[max(0, here[0] - 3) : here[0] + 4, max(0, here[1] - 3) : here[1] + 4] = 1
        of_garment = self._colour_logits(self._inside, ~self._inside)
        return [
            np.log1p(np.abs(difference[..., 0])),
            np.log1p(_norm(difference[..., 1:])),
            np.log1p(_norm(lab - lab[here])),
            np.log1p(_norm(wide - wide[here])),
            self._colour_logits(near * self.movable, 1 - near),
            *(cue for plane in (busy, of_garment) for cue in (plane, plane[here])),
        ]

    def _of_regions(self) -> list:
        result, region, click, earlier = self.question
        same = self._ids == self._ids[self.here]
        pieces = cv2.connectedComponents(same.view(np.uint8), connectivity=4)[1]
        piece = pieces == pieces[self.here]
        bare = np.array([False, *(other.label in NOT_GARMENTS for other in result.regions)])
        # These say something of a cell, and also of the click, where they hint at the error's kind and size.
        planes = (self._ids == 0, bare[self._ids], self._depth(self.movable), self._depth(same))
        return [
            same,
            piece,
            *(cue for plane in planes for cue in (plane, plane[self.here])),
            *(np.log1p(self._areas[cells].sum()) for cells in (self._inside, piece)),
            click.add,
            bool(earlier),
            *(self._built_in(region) == name for name in GARMENTS),
        ]

    def _of_network(self) -> list:
        """Likeness to the click and to the garment, and how near the network came to some classes."""
        if not (network := self._network):
            return [0] * 18
        here, label, clicked = self.here, self._built_in(self.question.region), self._built_in(self._ids[self.here])
        start = np.zeros(self.grid.shape, np.float32)
        start[here] = 1
        planes = [
            *network.likeness(self._inside * self._areas)[1:],
            *(network.shortfall(name) for name in (label, "background", "skin")),
            network.doubt,
        ]
        pairs = (cue for plane in planes for cue in (plane, plane[here]))
        return [*network.likeness(start), *pairs, network.shortfall(clicked), network.edges(), 1]

    def _of_guess(self, guess: np.ndarray) -> list:
        guess = np.where(self.movable, guess, np.float32(-6))
        share, chosen = 1 / (1 + np.exp(-guess)), guess > 0
        inner, outer = self._depth(chosen), self._depth(~chosen)
        sure, rest = share**2, (1 - share) ** 2 * self.movable
        cues = [
            guess,
            *(cv2.GaussianBlur(share, (0, 0), sigma) for sigma in (2.0, 6.0)),
            inner - outer,
            self._path_length(self._colour_graph, guess >= min(2, guess.max())),
            self._path_length(self._colour_graph, guess < -3),
            *(np.arcsinh(fit_force(self._lab, chosen, Fit(1, window, 6, 20))) for window in (15, 45)),
            by_colour := self._colour_logits(sure, rest),
            cv2.GaussianBlur(by_colour, (0, 0), 2.0),
            np.log1p((share * self._areas).sum()),
            inner[self.here],
            inner.max(),
        ]
        if not self._network:
            return [*cues, *[0] * 6]
        likeness = self._network.likeness(sure)
        return [*cues, *likeness, *np.subtract(likeness, self._network.likeness(rest))]

    def _built_in(self, region: int) -> str | None:
        """The class of a region, or the one that it refines if it is taught."""
        result = self.question.result
        label = result.regions[region - 1].label if region else "background"
        return result.parents.get(label, label)

    def _depth(self, cells: np.ndarray) -> np.ndarray:
        """The logarithm of how far each cell lies inside some cells, roughly in units."""
        steps = np.minimum(cv2.distanceTransform(cells.view(np.uint8), cv2.DIST_L2, 3), _UNITS)
        return np.log1p(np.minimum(steps * np.sqrt(self._areas), _UNITS / 2))

    @cached_property
    def _bins(self) -> np.ndarray:
        return (self._lab * np.array([1 / 10, 1 / 8, 1 / 8], np.float32)).astype(np.intp) @ np.array([32 * 32, 32, 1])

    def _colour_logits(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """How much commoner each cell's colour is in these cells than in those, as a logarithm."""
        first, second = (
            np.bincount(self._bins.ravel(), weights.ravel())[self._bins] / max(1e-3, weights.sum()) + 2e-3
            for weights in (these, those)
        )
        return np.log(first / second, dtype=np.float32)

    @cached_property
    def _colour_graph(self) -> csr_array:
        """Colour edges are dear, and so is leaving `movable`."""
        jumps = np.stack([_norm(step) for step in _steps(self._lab)], axis=2)
        return self._graph(np.maximum(jumps - 1.5, 0) + 10 * ~self.movable[..., None])

    @cached_property
    def _region_graph(self) -> csr_array:
        """Sharp colour edges are dear, and the edges of regions and of the network's classes."""
        costs = np.stack([_norm(step) ** 2 / 30 for step in _steps(cv2.blur(self._lab, (2, 2)))], axis=2)
        costs += 10 * np.stack([step != 0 for step in _steps(self._ids)], axis=2)
        return self._graph(costs + 40 * self._network.steps if self._network else costs)

    def _graph(self, costs: np.ndarray) -> csr_array:
        """Each cell's links to its right and its lower neighbour, at these costs and a little for their length."""
        rows, columns = self.grid.shape
        costs[..., 0] += 0.03 / self._unit * np.diff(self.grid.xs)
        costs[..., 1] += 0.03 / self._unit * np.diff(self.grid.ys)[:, None]
        nodes = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
        ends = (np.stack(_steps(nodes), axis=2) + nodes[..., None]).ravel()
        starts = np.arange(0, len(ends) + 1, 2, dtype=np.int32)
        return csr_array((costs.ravel().astype(float), ends, starts), shape=(nodes.size, nodes.size))

    def _path_length(self, graph: csr_array, starts: np.ndarray) -> np.ndarray | float:
        if not starts.any():
            return np.log1p(_FAR)
        rim = starts > cv2.erode(starts.view(np.uint8), None, borderValue=(0,))  # type: ignore[call-overload]
        lengths = dijkstra(graph, directed=False, indices=np.flatnonzero(rim), min_only=True).reshape(starts.shape)
        return np.log1p(np.minimum(lengths, _FAR), dtype=np.float32) * ~starts


class _NetworkView:
    """A feature map as seen from a grid."""

    def __init__(self, feature_map: FeatureMap, grid: Grid) -> None:
        places = grid.places(spanning(feature_map.box, feature_map.logits.shape[1:]))
        logits = np.stack([cv2.remap(plane, *places, cv2.INTER_LINEAR) for plane in feature_map.logits])
        self._logits = logits - logits.max(axis=0)
        roots = np.exp(self._logits / 4)  # softened, so that the runners-up count
        self.doubt = np.log(total := (roots**2).sum(axis=0))
        self._roots = roots / np.sqrt(total)
        self.steps = np.sqrt([(step**2).sum(axis=2) for step in _steps(np.moveaxis(self._roots, 0, 2))])
        self.steps = np.moveaxis(self.steps, 0, 2)
        self._places = grid.places(spanning(feature_map.box, feature_map.features.shape))
        centred = (cells - cells.mean(axis=(0, 1)) for cells in (feature_map.features, feature_map.texture))
        self._units = [cells / (_norm(cells)[..., None] + 1e-6) for cells in centred]

    def likeness(self, weights: np.ndarray) -> list[np.ndarray]:
        """Each cell's likeness to a weighted mean of cells: in features, in texture and in the classes' scores."""
        weights = (weights / max(1e-6, weights.sum())).astype(np.float32)
        rows, columns = self._units[0].shape[:2]
        # The weights go to the four nearest of the network's cells, as the transpose of the way back.
        across = np.maximum(0, 1 - np.abs(self._places[0][0, :, None] - np.arange(columns, dtype=np.float32)))
        down = np.maximum(0, 1 - np.abs(self._places[1][:, 0, None] - np.arange(rows, dtype=np.float32)))
        pooled = down.T @ weights @ across
        planes = [down @ (units @ np.tensordot(pooled, units, 2)) @ across.T for units in self._units]
        return [*planes, np.tensordot(np.tensordot(self._roots, weights, 2), self._roots, 1)]

    def shortfall(self, label: str | None) -> np.ndarray:
        """The logarithm of how far a class fell short of the best."""
        return np.log1p(-self._logits[CLASSES.index(label)]) if label in CLASSES else np.zeros_like(self.doubt)

    def edges(self) -> np.ndarray:
        """How fast the classes' scores change."""
        return np.sqrt(self.steps[..., 0] + self.steps[..., 1])


def _steps(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The difference from each cell to its right and to its lower neighbour; 0 where there is none."""
    return np.diff(plane, axis=1, append=plane[:, -1:]), np.diff(plane, axis=0, append=plane[-1:])


def _norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ijk,ijk->ij", vectors, vectors))
