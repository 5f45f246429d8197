"""Samples as the tensors that a step learns from."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from dresscut._image.resample import resize
from dresscut._util.boxes import box_slices, grown, mask_box
from dresscut._util.cores import usable_cores
from dresscut.dataset import IGNORE
from dresscut.names import CLASSES, CLOTHES, JOINTS
from dresscut.network.framing import CELL, PATCH, STRIDE
from dresscut.training.device import DEVICE, ON_GPU
from dresscut.training.labels.store import CANDIDATES, ID
from dresscut.training.network.corpus import Corpus
from dresscut.training.network.rendering import Sample
from dresscut.training.network.synthesis import draw_stacks

# A step has packs, each of which goes through the network at once: so many stacks of crops, and of whole photos.
PACKS, CROPS, WHOLES, STACK = (1, 5, 2, 12) if ON_GPU else (2, 3, 1, 1)
BATCH = PACKS * (CROPS + WHOLES) * STACK
CELLS = np.s_[..., CELL // STRIDE // 2 :: CELL // STRIDE, CELL // STRIDE // 2 :: CELL // STRIDE]
_ANCHORS, _SIGLIP_SIDE = 64, 224

ALLOWED = np.eye(256, len(CLASSES), dtype=np.float32)
"""For each id of a label map, the classes that it allows."""
ALLOWED[IGNORE] = 1
for _id, _names in CANDIDATES.items():
    ALLOWED[_id, [ID[name] for name in _names]] = 1


class Stack(NamedTuple):
    """Pictures of one shape with their targets; see `Sample`. A target that is not known is negative."""

    rgb: Tensor
    labels: Tensor
    instances: Tensor
    edges: Tensor  # beside a change of class or of instance
    unmarked: Tensor  # by class
    presence: Tensor
    parts: Tensor
    heat: Tensor
    cloth: Tensor  # the share of each cell, and its weight
    turn: Tensor
    anchors: Tensor  # cells of instances, whose embeddings are compared with every other's
    garment: Tensor  # how much each patch belongs to one garment, or nothing
    portrait: Tensor  # that garment as SigLIP takes it


Pack = list[Stack]
"""The crops' stacks, and then those of whole photos."""


def draw_pack(corpus: Corpus, seed: Sequence[int], detail: float = 1.0) -> Pack:
    """The seed alone decides it, so that a resumed run is the same run."""
    rng = np.random.default_rng(seed)
    stacks = [(one, True) for one in draw_stacks(corpus, rng, True, CROPS, STACK, detail)]
    stacks += [(one, False) for one in draw_stacks(corpus, rng, False, WHOLES, STACK)]
    columns = (zip(*(_targets(sample, framed, rng) for sample in stack), strict=True) for stack, framed in stacks)
    return [Stack._make(torch.from_numpy(np.stack(column)) for column in stack) for stack in columns]


def packs_ahead(corpus: Corpus, first: int) -> Iterator[Pack]:
    """A pack on the GPU for each step from `first`, drawn by a process on each spare core."""
    workers = max(usable_cores() - 1, 1)
    loader: DataLoader = DataLoader(
        _Steps(corpus), None, sampler=count(first), num_workers=workers, pin_memory=True, worker_init_fn=_one_thread
    )
    for pack in loader:
        yield [Stack._make(part.to(DEVICE, non_blocking=True) for part in stack) for stack in pack]


class _Steps(Dataset):
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def __getitem__(self, index: int) -> Pack:
        return draw_pack(self._corpus, [index, 0])


def _one_thread(_: int) -> None:
    cv2.setNumThreads(0)
    threadpool_limits(1)


def _targets(sample: Sample, framed: bool, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    labels, instances = sample.labels, sample.instances
    edges = np.maximum(
        *(cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) for ids in (labels, instances))
    )
    unmarked = np.isin(CLASSES, [*sample.unmarked])
    areas = np.bincount(labels[instances == 1], minlength=256)
    present = areas[: len(CLASSES)] > 8
    known = present | ((areas[len(CLASSES) :] @ ALLOWED[len(CLASSES) :] <= 0.04 * areas.sum()) & ~unmarked)
    present[0], known[0] = bool(sample.worn), sample.worn is not None
    presence = np.where(known & (framed or instances.max() <= 1), present, -1).astype(np.float32)
    cells = instances[CELLS]
    heat = np.full((len(JOINTS), *cells.shape), -1) if sample.heat is None else sample.heat
    cloth, counts = sample.cloth()
    covered, total = (resize(plane, cells.shape[::-1]) for plane in (cloth * counts, counts))
    return (
        *(sample.rgb, labels, instances, edges > 0, unmarked, presence, sample.parts[CELLS].astype(np.int8) - 1),
        *(heat.astype(np.float16), np.stack([(covered / (total + 1e-6)).clip(0, 1), total]), np.array(sample.turn)),
        rng.choice(np.flatnonzero(cells) if cells.any() else 1, _ANCHORS),
        *_one_garment(sample, areas * (framed and ON_GPU), rng),
    )


def _one_garment(sample: Sample, areas: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One of the first instance's main garments: its patches, and a picture of it with all else faded."""
    grid = (sample.rgb.shape[1] // PATCH, len(sample.rgb) // PATCH)
    ids = [ID[name] for name in (*CLOTHES, "bag") if areas[ID[name]] > 500]
    if not ids:
        return np.zeros(grid[::-1], np.float32), np.zeros((_SIGLIP_SIDE, _SIGLIP_SIDE, 3), np.uint8)
    own = (sample.labels == rng.choice(ids, p=areas[ids] / areas[ids].sum())) & (sample.instances == 1)
    box = mask_box(own) or (0, 0, 1, 1)
    box, size = grown(box, (box[3] - box[1]) // 7, own.shape), (_SIGLIP_SIDE, _SIGLIP_SIDE)
    shown = np.where(own | (sample.labels == ID["skin"]), 1, np.where(sample.labels > 0, 0.4, 0.15))[box_slices(box)]
    alpha = cv2.resize(shown.astype(np.float32), size)
    rgb = cv2.resize(sample.rgb[box[1] * STRIDE : box[3] * STRIDE, box[0] * STRIDE : box[2] * STRIDE], size)
    return resize(own.astype(np.float32), grid) ** 2, cv2.blendLinear(rgb, np.full_like(rgb, 225), alpha, 1 - alpha)
