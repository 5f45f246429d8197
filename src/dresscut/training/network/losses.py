"""What training minimises for one sample."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from dresscut._image.resample import resize
from dresscut.dataset import IGNORE
from dresscut.names import CLASSES
from dresscut.network.framing import CELL, STRIDE
from dresscut.network.instances import SAME_INSTANCE
from dresscut.training.device import DEVICE
from dresscut.training.labels.store import CANDIDATES, ID
from dresscut.training.network.model import Output
from dresscut.training.network.rendering import Sample

EDGE_WEIGHT = 3.0  # added to the weight of pixels beside a change of class
_STEP = CELL // STRIDE
_CELLS = np.s_[_STEP // 2 :: _STEP, _STEP // 2 :: _STEP]

# For each class, the ids of a label map that allow it.
_ALLOWED = np.eye(len(CLASSES), 256, dtype=np.float32)
_ALLOWED[:, IGNORE] = 1
for _id, _names in CANDIDATES.items():
    _ALLOWED[[ID[name] for name in _names], _id] = 1


def losses(output: Output, sample: Sample, siglip: Callable[[Tensor], Tensor]) -> dict[str, Tensor]:
    """The weighted terms, by name. `siglip` is the network's layer that predicts a garment's embedding."""
    edges = [
        cv2.morphologyEx(ids, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        for ids in (sample.labels, sample.instances)
    ]
    weight = _tensor(1 + np.float32(EDGE_WEIGHT) * (np.maximum(*edges) > 0))
    terms = _class_terms(output, sample, weight) | _instance_terms(output, sample, weight)
    if sample.heat is not None:
        heat = _tensor(sample.heat)
        surprise = _binary(output.joints, heat) - torch.special.entr(heat) - torch.special.entr(1 - heat)
        terms["joints"] = 0.4 * surprise.sum() / heat.sum().clamp(min=60)
    if (parts := _tensor(sample.parts[_CELLS].astype(np.int64)) - 1).max() >= 0:
        surprise = F.cross_entropy(output.parts[None], parts[None], ignore_index=-1, reduction="sum")
        terms["parts"] = 0.3 * surprise / ((parts >= 0).sum() + 20)
    if sample.turn is not None:
        terms["turn"] = 0.3 * F.cross_entropy(output.turn, torch.tensor(sample.turn, device=DEVICE))
    if sample.framed:
        cloth, counts = sample.cloth()
        covered, total = (
            _tensor(resize(plane, (output.cloth.shape[1], len(output.cloth)))) for plane in (cloth * counts, counts)
        )
        terms["cloth"] = 0.5 * (_binary(output.cloth, (covered / (total + 1e-6)).clamp(0, 1)) * total).mean()
    likeness = []
    for name, vector in sample.looks.items() if sample.framed else ():
        own = (sample.labels == ID[name]) & (sample.instances == 1)
        shares = _tensor(resize(own.astype(np.float32), (output.features.shape[1], len(output.features))) ** 2)
        if shares.sum() > 4:
            pooled = (output.features * shares[..., None]).sum((0, 1)) / shares.sum()
            likeness.append(F.cosine_similarity(siglip(pooled).float(), _tensor(vector), 0))
    if likeness:
        terms["siglip"] = 0.6 * (1 - torch.stack(likeness).mean())
    return terms


def anchored(output: Output, initial: Output, sample: Sample) -> dict[str, Tensor]:
    """Terms that keep what the initial network knew, where a few photos' labels say nothing of it.

    The classes are compared without each pixel's true one (Lee and others, 2022), so that they never oppose a label.
    """
    labels = _tensor(np.where(sample.labels < len(CLASSES), sample.labels, 0).astype(np.int64))[None]
    ours, theirs = (one.logits.scatter(0, labels, -1e3).div(2).log_softmax(0) for one in (output, initial))
    terms = {"kept classes": 2 * (theirs.exp() * (theirs - ours)).sum(0).mean()}
    terms["kept features"] = 2 * F.mse_loss(output.features, initial.features)
    for name in ("joints", "embeddings", "parts", "turn"):
        terms[f"kept {name}"] = 0.1 * F.smooth_l1_loss(getattr(output, name), getattr(initial, name))
    return terms


def _class_terms(output: Output, sample: Sample, weight: Tensor) -> dict[str, Tensor]:
    """A pixel whose class is known only in part is right under any of its candidates."""
    allowed = _tensor(np.stack([cv2.LUT(sample.labels, row) for row in _ALLOWED]))
    known = _tensor((sample.labels < len(CLASSES)).astype(np.float32)).flatten()
    probabilities = output.logits.softmax(0)
    right = probabilities * allowed
    areas = allowed.flatten(1) @ known
    dice = 1 - (2 * right.flatten(1) @ known + 1) / (probabilities.flatten(1) @ known + areas + 1)
    return {
        "classes": -1.5 * ((right.sum(0) + 1e-20).log() * weight).mean(),
        "dice": (dice * (areas > 8)).sum() / (areas > 8).sum().clamp(min=1),
    }


def _instance_terms(output: Output, sample: Sample, weight: Tensor) -> dict[str, Tensor]:
    terms, instances = {}, _tensor(sample.instances)
    if sample.framed and instances.any():
        terms["framed"] = 0.5 * (_binary(output.framed, (instances == 1).float()) * weight)[instances > 0].mean()
    if sample.framed or instances.max() <= 1:
        areas = np.bincount(sample.labels[sample.instances == 1], minlength=256)
        present = areas[: len(CLASSES)] > 8
        known = present | (_ALLOWED[:, len(CLASSES) :] @ areas[len(CLASSES) :] <= 0.04 * areas.sum())
        present[0], known[0] = bool(sample.worn), sample.worn is not None
        terms["presence"] = 0.06 * (_binary(output.presence, _tensor(present).float()) * _tensor(known)).sum()
    if (cells := instances[_CELLS]).any():
        vectors, who = output.embeddings[:, cells > 0].T, cells[cells > 0]
        lengths, some = vectors.square().sum(1), slice(None, None, len(who) // 100 + 1)
        distance = lengths[some, None] + lengths - 2 * vectors[some] @ vectors.T
        terms["instances"] = 0.8 * _binary(SAME_INSTANCE - distance, (who[some, None] == who).float()).mean()
    return terms


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).to(DEVICE)


def _binary(logits: Tensor, truth: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, truth, reduction="none")
