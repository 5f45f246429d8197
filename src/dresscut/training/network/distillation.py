"""What training minimises against other networks' answers for the same pictures."""

import copy
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import SiglipVisionModel

from dresscut.names import CLASSES
from dresscut.training.device import DEVICE, PRECISION, pretrained
from dresscut.training.network.batches import CROPS, Pack, Stack
from dresscut.training.network.losses import binary, mean_where
from dresscut.training.network.model import Network, Output

SIGLIP = "google/siglip2-base-patch16-224"
TEMPERATURE = 2


class Answer(NamedTuple):
    """A teacher's output for a stack, and SigLIP's embeddings of its garments where it has any."""

    output: Output
    embeddings: Tensor | None = None


class Teacher(Protocol):
    """A network that a student is drawn towards."""

    def answers(self, pack: Pack) -> list[Answer]:
        """One for each stack."""

    def losses(self, student: Network, output: Output, answer: Answer, stack: Stack) -> dict[str, Tensor]:
        """The weighted terms, by name, with a value for each picture."""


class Anchor:
    """A fixed network. The initial one keeps a few photos from undoing what their labels say nothing of."""

    def __init__(self, network: Network) -> None:
        self._network = copy.deepcopy(network).lower(PRECISION).requires_grad_(False)

    def answers(self, pack: Pack) -> list[Answer]:
        return [*map(Answer, self._network([stack.rgb for stack in pack]))]

    def logits(self, picture: np.ndarray) -> np.ndarray:
        """Its classes for one picture, to make labels with."""
        return self._network([torch.tensor(picture[None], device=DEVICE)])[0].logits[0].cpu().numpy()

    def losses(self, student: Network, output: Output, answer: Answer, stack: Stack) -> dict[str, Tensor]:
        """Classes are compared without each pixel's true one (Lee and others, 2022), so they never oppose a label."""
        labels = (stack.labels * (stack.labels < len(CLASSES))).long()[:, None]
        ours, theirs = (one.logits.scatter(1, labels, -1e3) for one in (output, answer.output))
        terms = {"kept classes": 2 * _divergence(ours, theirs).mean((1, 2))}
        for name, weight in {"features": 4, "joints": 0.1, "embeddings": 0.1, "parts": 0.1, "turn": 0.1}.items():
            error = F.smooth_l1_loss(getattr(output, name), getattr(answer.output, name), reduction="none")
            terms[f"kept {name}"] = weight * error.flatten(1).mean(1)
        return terms


class Larger(Anchor):
    """A trained network on DINOv2-large for classes, parts and features, and SigLIP 2 for how a garment looks."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self._siglip, self._usual = pretrained(SiglipVisionModel, SIGLIP), torch.zeros((), device=DEVICE)

    def answers(self, pack: Pack) -> list[Answer]:
        answers, crops = super().answers(pack), pack[:CROPS]
        embeddings = self._embeddings(crops).split([len(stack.rgb) for stack in crops])
        return [Answer(one.output, some) for one, some in zip(answers, embeddings, strict=False)] + answers[CROPS:]

    def losses(self, student: Network, output: Output, answer: Answer, stack: Stack) -> dict[str, Tensor]:
        """The labels have the better edges, so classes are compared away from those."""
        theirs, every = answer.output, (..., slice(None, None, 2), slice(None, None, 2))
        inner = F.max_pool2d(stack.edges[:, None].float(), 5, 1, 2)[:, 0][every] == 0
        mimicked = student.mimics["large"](output.features).float()
        presence = binary(output.presence / TEMPERATURE, (theirs.presence / TEMPERATURE).sigmoid())
        terms = {
            "taught classes": 5 * (_divergence(output.logits[every], theirs.logits[every]) * inner).mean((1, 2)),
            "taught presence": 0.15 * presence.sum(1),
            "taught parts": 0.5
            * mean_where(
                _divergence(output.parts, theirs.parts),
                theirs.logits[:, 2, 2::4, 2::4] >= theirs.logits[..., 2::4, 2::4].amax(1),
            ),
            "taught features": 1 - F.cosine_similarity(mimicked, theirs.features, 3).mean((1, 2)),
        }
        if answer.embeddings is not None:
            area = stack.garment.sum((1, 2))
            pooled = (output.features * stack.garment[..., None]).sum((1, 2)) / (area[:, None] + 1e-3)
            likeness = F.cosine_similarity(student.mimics["siglip"](pooled).float(), answer.embeddings, 1)
            terms["siglip"] = (1 - likeness) * (area > 3)
        return terms

    def _embeddings(self, crops: Sequence[Stack]) -> Tensor:
        """Less their running mean: what all garments have in common is nothing to learn."""
        pixels = torch.cat([stack.portrait for stack in crops]).permute(0, 3, 1, 2) / 127.5 - 1
        vectors = F.normalize(self._siglip(pixels.to(PRECISION)).pooler_output.float())
        shown = torch.cat([stack.garment.sum((1, 2)) > 3 for stack in crops])[:, None]
        mean = (vectors * shown).sum(0) / shown.sum().clamp(min=1)
        self._usual = self._usual.lerp(mean, 0.05) if self._usual.ndim else mean
        return vectors - self._usual


def _divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    """Kullback and Leibler's, at each pixel, between softened logits."""
    ours, theirs = ((logits / TEMPERATURE).log_softmax(1) for logits in (ours, theirs))
    return (theirs.exp() * (theirs - ours)).sum(1)
