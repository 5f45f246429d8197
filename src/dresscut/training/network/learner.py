"""A network with its optimiser, and the running mean of its weights."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor

from dresscut.training.device import DEVICE, PRECISION
from dresscut.training.network.batches import BATCH, CROPS, Pack
from dresscut.training.network.distillation import Answer, Teacher
from dresscut.training.network.losses import losses
from dresscut.training.network.model import Network

DECODER_RATE = 1.2e-3  # like the backbone's, for a batch of eight
LAST_TO_FIRST = 0.07  # the learning rate falls by this factor from the last block to the first
AVERAGED_PICTURES = 4000  # the weights that are scored and kept are a running mean over about so many


class Learner:
    """`working` computes, in the lower precision. `averaged` is the mean, and `best` a mean that was kept."""

    def __init__(self, network: Network, pace: float = 1.0) -> None:
        self.network = network.to(DEVICE)
        self.averaged, self.best = copy.deepcopy(network), copy.deepcopy(network)
        self.working = copy.deepcopy(network).lower(PRECISION)
        backbone = network.backbone
        groups = [(network.decoder, DECODER_RATE), (network.mimics, DECODER_RATE)]
        for depth, block in enumerate(network.blocks[backbone.frozen :][::-1]):
            groups.append((block, backbone.rate * LAST_TO_FIRST ** (depth / backbone.depth)))
        self._rates = [rate * pace * (BATCH / 8) ** 0.25 for _, rate in groups]
        self._optimiser = torch.optim.AdamW(
            [{"params": module.parameters()} for module, _ in groups], betas=(0.9, 0.99), weight_decay=0.03, fused=True
        )
        self._weights = {one: _trained(one) for one in (self.network, self.averaged, self.best, self.working)}

    def gradient(
        self, pack: Pack, teacher: Teacher | None, answers: Sequence[Answer]
    ) -> tuple[tuple[Tensor, ...], dict[str, Tensor]]:
        """A pack's share of a step's gradient, and its sum of each term."""
        terms: dict[str, list[Tensor]] = {}
        for index, (stack, output) in enumerate(zip(pack, self.working([stack.rgb for stack in pack]), strict=True)):
            found = losses(output, stack, framed=index < CROPS)
            found |= teacher.losses(self.working, output, answers[index], stack) if teacher else {}
            for name, values in found.items():
                terms.setdefault(name, []).append(values)
        sums = {name: torch.cat(values).sum() / BATCH for name, values in terms.items()}
        total = torch.stack([*sums.values()]).sum()
        gradient = torch.autograd.grad(total, self._weights[self.working], materialize_grads=True)
        return gradient, {name: value.detach() for name, value in sums.items()}

    @torch.no_grad()
    def update(self, gradients: Sequence[tuple[Tensor, ...]], level: float, step: int) -> None:
        """One step, counted from 1, at this share of the full learning rates."""
        weights = self._weights[self.network]
        for weight in weights if weights[0].grad is None else ():
            weight.grad = torch.zeros_like(weight)
        sums = [weight.grad for weight in weights if weight.grad is not None]
        torch._foreach_copy_(sums, gradients[0])
        for other in gradients[1:]:
            torch._foreach_add_(sums, other)
        torch.nn.utils.clip_grad_norm_(weights, 2.0, foreach=True)
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * level
        self._optimiser.step()
        torch._foreach_lerp_(self._weights[self.averaged], weights, max(BATCH / AVERAGED_PICTURES, min(8 / step, 1)))
        self.copy(self.network, self.working)

    @torch.no_grad()
    def copy(self, source: Network, target: Network) -> None:
        """Give one of its networks the trained weights of another."""
        torch._foreach_copy_(self._weights[target], self._weights[source])

    def parts(self) -> dict[str, Network | torch.optim.Optimizer]:
        """What a checkpoint holds."""
        return {"network": self.network, "averaged": self.averaged, "best": self.best, "optimiser": self._optimiser}


def _trained(network: Network) -> list[Tensor]:
    return [weight for weight in network.parameters() if weight.requires_grad]
