"""What one click says about the rest of the photo.

A click marks one pixel as wrong. On a coarse grid around it, each cell gets cues to whether it is wrong in the same
way: how far it is along paths that cross no colour edge, whether it has the same region, colour and network features.
A small perceptron, fitted to simulated clicks by `training.clicks`, turns the cues into log-odds.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from dresscut.geometry import Box, box_slices, grown, union_box
from dresscut.names import CLASSES, NOT_GARMENTS
from dresscut.resample import cell_at, regrid
from dresscut.result import Segmentation
from dresscut.views import View, closest_view

WEIGHTS = Path(__file__).with_name("clicks.npz")
NETWORK_CUES = 8  # the last cues; zero for a result without views

_CELLS = 10_000
_FAR = 1e4

Layers = Sequence[tuple[np.ndarray, np.ndarray]]


class Click(NamedTuple):
    """A pixel of the upright photo that should be in the garment (`add`) or out of it."""

    x: float
    y: float
    add: bool = True


class Cues(NamedTuple):
    """A grid over `box`. `movable` marks the cells that are now as the click's own is; `values` has a row for each."""

    box: Box
    movable: np.ndarray
    values: np.ndarray


@cache
def shipped_layers() -> Layers:
    """The perceptron's weights and biases."""
    with np.load(WEIGHTS) as file:
        return [(file[f"weight{n}"], file[f"bias{n}"]) for n in range(len(file.files) // 2)]


def log_odds(values: np.ndarray, layers: Layers) -> np.ndarray:
    """For each row of cues, the log-odds that its cell should change sides."""
    for weight, bias in layers[:-1]:
        values = np.maximum(values @ weight + bias, 0)
    return (values @ layers[-1][0] + layers[-1][1])[:, 0]


def click_cues(result: Segmentation, region: int, click: Click, opposed: Sequence[Click]) -> Cues:
    """The cues for a click on the garment with this region id. `opposed` are earlier clicks of the other sign."""
    spot = (int(click.x), int(click.y), int(click.x) + 1, int(click.y) + 1)
    view = closest_view(result.views, spot) if result.views else None
    box = _zone(result, region, spot, view)
    width, height = box[2] - box[0], box[3] - box[1]
    cell = max(1.0, (width * height / _CELLS) ** 0.5)
    size = (max(1, round(width / cell)), max(1, round(height / cell)))
    stride = max(1, int(cell / 3))
    rgb = cv2.resize(result.photo.rgb[box_slices(box)][::stride, ::stride], size, interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).astype(np.float32) * np.array([0.5, 1, 1], np.float32)
    ids: np.ndarray = cv2.resize(result.region_map[box_slices(box)], size, interpolation=cv2.INTER_NEAREST_EXACT)

    def place(at: Click) -> tuple[int, int]:
        return cell_at(at.x, at.y, box, ids.shape)

    here = place(click)
    ids[here] = result.region_map[spot[1], spot[0]]
    inside = ids == region
    movable, same = inside != click.add, ids == ids[here]
    graph = _graph(lab, movable)

    def path_length(starts: Sequence[tuple[int, int]]) -> np.ndarray:
        if not starts:
            return np.full(ids.shape, np.log1p(_FAR), np.float32)
        nodes = [row * size[0] + column for row, column in starts]
        lengths = dijkstra(graph, directed=False, indices=nodes, min_only=True)
        return np.log1p(np.minimum(lengths, _FAR)).reshape(ids.shape)

    rows, columns = np.indices(ids.shape, np.float32)
    down, across = rows - here[0], columns - here[1]
    smooth = cv2.GaussianBlur(lab, (0, 0), 1.5)
    difference = smooth - smooth[here]
    pieces = cv2.connectedComponents(same.view(np.uint8), connectivity=4)[1]
    bare = np.array([False, *(other.label in NOT_GARMENTS for other in result.regions)])
    cues: list = [
        np.log1p(np.hypot(down, across)),
        np.arcsinh(down / 8),
        np.log1p(np.abs(across)),
        path_length([here]),
        path_length([place(other) for other in opposed]),
        np.log1p(np.abs(difference[..., 0])),
        np.log1p(np.hypot(difference[..., 1], difference[..., 2])),
        np.log1p(np.linalg.norm(lab - smooth[here], axis=2)),
        same,
        pieces == pieces[here],
        click.add,
        np.log1p(inside.sum()),
        np.log1p(same.sum()),
    ]
    # These say something of a cell, and also of the click, where they hint at the error's kind and size.
    for plane in (ids == 0, bare[ids], _depth(movable), _depth(same), _colour_odds(lab, inside)):
        cues += [plane, plane[here]]
    label = result.regions[region - 1].label
    cues += _network_cues(view, box, inside, click, label) if view else [0] * NETWORK_CUES
    values = np.empty((len(cues), np.count_nonzero(movable)), np.float32)
    for row, cue in zip(values, cues, strict=True):
        row[:] = cue[movable] if np.ndim(cue) else cue
    return Cues(box, movable, values.T)


def _zone(result: Segmentation, region: int, spot: Box, view: View | None) -> Box:
    """The garment, the click and whatever was clicked on, with their wearers and a margin."""
    clicked = int(result.region_map[spot[1], spot[0]])
    boxes = [shape.box for shape in (*result.garments, *result.people) if {region, clicked} & set(shape.ids)]
    x0, y0, x1, y1 = union_box([spot, *(boxes or [view.box if view else (0, 0, result.width, result.height)])])
    margin = max(x1 - x0, y1 - y0, max(result.width, result.height) // 2) // 10
    if not clicked:  # a piece that was missed reaches past the click, by as much again as the click lies outside
        x, y = spot[:2]
        left, top, right, bottom = union_box(boxes) if boxes else (x, y, x, y)
        x0, y0, x1, y1 = min(x0, 2 * x - left), min(y0, 2 * y - top), max(x1, 2 * x - right), max(y1, 2 * y - bottom)
    return grown((x0, y0, x1, y1), margin, result.region_map.shape)


def _graph(lab: np.ndarray, movable: np.ndarray) -> csr_array:
    """Each cell's links to its right and lower neighbour. Colour edges are dear, and so is leaving `movable`."""
    height, width = movable.shape
    nodes = np.arange(height * width, dtype=np.int32).reshape(height, width)
    right, below = np.minimum(np.arange(width) + 1, width - 1), np.minimum(np.arange(height) + 1, height - 1)
    ends = np.stack([nodes[:, right], nodes[below]], axis=2).ravel()
    colours, free = lab.reshape(-1, 3), movable.ravel()
    jumps = np.linalg.norm(np.repeat(colours, 2, axis=0) - colours[ends], axis=1)
    costs = 0.2 + np.maximum(jumps - 1.5, 0) + 10 * ~(np.repeat(free, 2) & free[ends])
    return csr_array((costs, ends, np.arange(0, len(ends) + 1, 2, dtype=np.int32)), shape=(nodes.size, nodes.size))


def _depth(mask: np.ndarray) -> np.ndarray:
    return np.log1p(np.minimum(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3), 100))


def _colour_odds(lab: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How much commoner each cell's colour is in the garment than outside it, as a logarithm."""
    bins = (lab // (12, 8, 8)).astype(np.intp) @ np.array([32 * 32, 32, 1])
    counts = [np.bincount(bins[side], minlength=11 * 32 * 32) / max(1, side.sum()) for side in (inside, ~inside)]
    return np.log((counts[0][bins] + 2e-3) / (counts[1][bins] + 2e-3))


def _network_cues(view: View, box: Box, inside: np.ndarray, click: Click, label: str) -> list:
    """Likeness to the click and to the garment in the network's features, and how near it came to this class."""
    here = cell_at(click.x, click.y, box, inside.shape)

    def on_grid(plane: np.ndarray) -> np.ndarray:
        return regrid(plane, view.box, box, inside.shape)

    def at_click(planes: np.ndarray) -> np.ndarray:
        return planes[cell_at(click.x, click.y, view.box, planes.shape)]

    cues = []
    for grid in (view.features, view.texture):
        centred = grid - grid.mean(axis=(0, 1))
        units = centred / (np.linalg.norm(centred, axis=2, keepdims=True) + 1e-6)
        cues.append(on_grid(units @ at_click(units)))
    cover = regrid(cv2.blur(inside.astype(np.float32), (3, 3)), box, view.box, units.shape[:2], 0)
    likeness = on_grid(units @ (np.tensordot(cover, units, 2) / (cover.sum() + 1e-3)))
    logits = np.moveaxis(view.logits[:, ::2, ::2], 0, 2)
    logits = logits - logits.max(axis=2, keepdims=True)
    roots = np.exp(logits / 4)  # softened, so that the runners-up count
    roots /= np.linalg.norm(roots, axis=2, keepdims=True)
    margin = on_grid(np.ascontiguousarray(logits[..., CLASSES.index(label)])) if label in CLASSES else 0 * likeness
    margin = np.log1p(-np.minimum(margin, 0))
    return [*cues, likeness, likeness[here], margin, margin[here], on_grid(roots @ at_click(roots)), 1]
