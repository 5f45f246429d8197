"""What training minimises for one sample."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dresscut.dataset import IGNORE
from dresscut.names import CLASSES
from dresscut.network.framing import CELL, STRIDE
from dresscut.network.subjects import SAME_OWNER
from dresscut.training.network.model import Output
from dresscut.training.network.scenes import Sample

EDGE_WEIGHT = 3.0  # added to the weight of pixels beside a change of class


def losses(output: Output, sample: Sample) -> dict[str, Tensor]:
    """The weighted terms, by name."""
    device = output.logits.device
    labels, owners = (torch.from_numpy(plane).to(device).long() for plane in (sample.labels, sample.owners))
    known = labels != IGNORE
    truth = (labels == torch.arange(len(CLASSES), device=device)[:, None, None]).float()
    ids = (labels + 256 * owners)[None].float()
    weight = 1 + EDGE_WEIGHT * (F.max_pool2d(ids, 3, 1, 1) != -F.max_pool2d(-ids, 3, 1, 1))[0]
    log_chances = output.logits.log_softmax(0)
    chances = log_chances.exp() * known
    areas = truth.sum((1, 2))
    dice = 1 - (2 * (chances * truth).sum((1, 2)) + 1) / (chances.sum((1, 2)) + areas + 1)
    terms = {
        "classes": -1.5 * ((log_chances * truth).sum(0) * weight).mean(),
        "dice": (dice * (areas > 8)).sum() / (areas > 8).sum().clamp(min=1),
    }
    if sample.heat is not None:
        heat = torch.from_numpy(sample.heat).to(device)
        surprise = _binary(output.joints, heat) - torch.special.entr(heat) - torch.special.entr(1 - heat)
        terms["joints"] = 0.4 * surprise.sum() / heat.sum().clamp(min=60)
    if sample.framed and owners.any():
        terms["framed"] = (_binary(output.framed, (owners == 1).float()) * weight)[owners > 0].mean() * 0.5
    if known[owners == 1].all() and (sample.framed or owners.max() <= 1):
        present = ((truth * (owners == 1)).sum((1, 2)) > 8).float()
        present[0] = output.presence[0].sigmoid().detach() if sample.worn is None else sample.worn
        terms["presence"] = 0.04 * _binary(output.presence, present).sum()
    step = CELL // STRIDE
    cells = owners[step // 2 :: step, step // 2 :: step]
    if cells.any():
        vectors, who = output.owners[:, cells > 0].T, cells[cells > 0]
        lengths = vectors.square().sum(1)
        distance = lengths[::3, None] + lengths - 2 * vectors[::3] @ vectors.T
        terms["owners"] = 0.4 * _binary(SAME_OWNER - distance, (who[::3, None] == who).float()).mean()
    return terms


def _binary(logits: Tensor, truth: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, truth, reduction="none")
