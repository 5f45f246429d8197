"""What training minimises against the labels. Each term has a value for each picture of a stack."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dresscut.names import CLASSES
from dresscut.network.instances import SAME_INSTANCE
from dresscut.training.device import DEVICE
from dresscut.training.network.batches import ALLOWED, CELLS, Stack
from dresscut.training.network.model import Output

EDGE_WEIGHT = 3.0  # added to the weight of pixels beside a change of class
_ALLOWED = torch.from_numpy(ALLOWED.T.copy()).to(DEVICE)


def losses(output: Output, stack: Stack, framed: bool) -> dict[str, Tensor]:
    """The weighted terms, by name. `framed` says that the pictures are crops."""
    weight, heat = 1 + EDGE_WEIGHT * stack.edges, stack.heat.float().clamp(min=0)
    surprise = (binary(output.joints, heat) - torch.special.entr(heat) - torch.special.entr(1 - heat)).sum((1, 2, 3))
    parts = F.cross_entropy(output.parts, stack.parts.long(), ignore_index=-1, reduction="none")
    terms = _class_terms(output, stack, weight) | {
        "joints": 0.4 * surprise / heat.sum((1, 2, 3)).clamp(min=60) * (stack.heat[:, 0, 0, 0] >= 0),
        "parts": 0.3 * parts.sum((1, 2)) / ((stack.parts >= 0).sum((1, 2)) + 20),
        "presence": 0.06 * (binary(output.presence, stack.presence.clamp(min=0)) * (stack.presence >= 0)).sum(1),
        "instances": 0.8 * _pairs(output, stack),
    }
    if not framed:
        return terms | {"turn": 0.3 * F.cross_entropy(output.turn, stack.turn, reduction="none")}
    return terms | {
        "framed": 0.5 * mean_where(binary(output.framed, (stack.instances == 1).float()) * weight, stack.instances > 0),
        "cloth": 0.5 * (binary(output.cloth, stack.cloth[:, 0]) * stack.cloth[:, 1]).mean((1, 2)),
    }


def binary(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy, element by element."""
    return F.binary_cross_entropy_with_logits(logits, truth, reduction="none")


def mean_where(values: Tensor, mask: Tensor) -> Tensor:
    """For each picture, the mean of the values that count."""
    return (values * mask).flatten(1).sum(1) / mask.flatten(1).sum(1).clamp(min=1)


def _class_terms(output: Output, stack: Stack, weight: Tensor) -> dict[str, Tensor]:
    """A pixel whose class is known only in part is right under any of its candidates, and of the unmarked classes."""
    marked = _ALLOWED[:, stack.labels.long()].transpose(0, 1)
    allowed = torch.maximum(marked, stack.unmarked[..., None, None] & (stack.instances > 0)[:, None])
    known, probabilities = (stack.labels < len(CLASSES))[:, None], output.logits.softmax(1)
    given, truth = probabilities * known, marked * known
    areas = truth.sum((2, 3))
    dice = 1 - (2 * (given * truth).sum((2, 3)) + 1) / (given.sum((2, 3)) + areas + 1)
    return {
        "classes": -1.5 * (((probabilities * allowed).sum(1) + 1e-20).log() * weight).mean((1, 2)),
        "dice": mean_where(dice, areas > 8),
    }


def _pairs(output: Output, stack: Stack) -> Tensor:
    """Two cells' embeddings are close if, and only if, they belong to one instance."""
    vectors, who = output.embeddings.flatten(2), stack.instances[CELLS].flatten(1)
    anchors = vectors.gather(2, stack.anchors[:, None].expand(-1, vectors.shape[1], -1))
    distance = anchors.square().sum(1)[..., None] + vectors.square().sum(1)[:, None] - 2 * anchors.mT @ vectors
    same = who.gather(1, stack.anchors)[..., None] == who[:, None]
    return mean_where(binary(SAME_INSTANCE - distance, same.float()).mean(1), who > 0)
