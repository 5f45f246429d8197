"""One U-Net and its training step."""

import torch
from torch import Tensor
from torch.nn import functional as F

from dresscut.refiner.session import SURE
from dresscut.training.refiner.model import UNet
from dresscut.training.refiner.samples import FIRST_PLANE, LOGIT_STEP, WEIGHT_STEP

_MUON_RATE, _ADAM_RATE, _DECAY, _MOMENTUM = 0.012, 0.003, 0.03, 0.95


class Learner:
    """Learns one task, "mask" or "alpha", on the device of `batch`, which is one like those to come.

    Convolutions are trained by Muon (Jordan and others, 2024), which takes far fewer steps than Adam; the rest by Adam.
    """

    def __init__(self, task: str, widths: tuple[int, ...], batch: Tensor) -> None:
        self.model = UNet(widths).to(batch.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.loss = torch.zeros((), device=batch.device)
        self._task, self._batch = task, batch
        self._graph: torch.cuda.CUDAGraph | None = None
        self._kernels = [p for p in self.model.parameters() if p.ndim == 4 and p is not self.model.head.weight]
        rest = [p for p in self.model.parameters() if all(p is not kernel for kernel in self._kernels)]
        self._rate = torch.full((), 1e-7, device=batch.device)
        self._adam = torch.optim.Adam(rest, self._rate, (0.9, 0.99), capturable=batch.is_cuda, foreach=batch.is_cuda)
        rows, columns = max(len(k) for k in self._kernels), max(k[0].numel() for k in self._kernels)
        self._velocity = torch.zeros(len(self._kernels), rows, columns, device=batch.device)

    def record(self) -> None:
        """Make the step one CUDA graph. Its kernels are so small that launching them would take most of the time."""
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                self._step()
        torch.cuda.current_stream().wait_stream(stream)
        self.model.zero_grad()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            self._step()
        self._graph = graph

    def step(self, batch: Tensor, pace: float) -> None:
        """Learn at this share of the full rate. Once recorded, every batch has the shape of the first."""
        self._rate.fill_(pace * _ADAM_RATE)
        if self._graph:
            self._batch.copy_(batch)
            self._graph.replay()
        else:
            self._batch = batch
            self._step()

    def _step(self) -> None:
        self.model.zero_grad()
        first = FIRST_PLANE[self._task]
        prior, truth, weight = self._batch[:, first : first + 3].float().split(1, 1)
        prior = (prior - 128) * LOGIT_STEP if self._task == "mask" else (prior / 127.5 - 1) * SURE
        logits = self.model(torch.cat([self._batch[:, :3].float(), prior], 1))
        errors = F.binary_cross_entropy_with_logits(logits, truth / 255, reduction="none")
        if self._task == "alpha":  # the absolute error pins the edge; alone it would never learn what is sheer
            errors = errors + (torch.sigmoid(logits) - truth / 255).abs()
        loss = (errors * weight).mean() * WEIGHT_STEP
        loss.backward()
        with torch.no_grad():
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 0.5)
            self._adam.step()
            self._muon()
            self.loss.lerp_(loss, 0.01)

    def _muon(self) -> None:
        """The kernels' gradients are padded to one shape, and made orthogonal together by Newton-Schulz steps."""
        gradients = torch.zeros_like(self._velocity)
        for padded, kernel in zip(gradients, self._kernels, strict=True):
            padded[: len(kernel), : kernel[0].numel()] = kernel.grad.flatten(1)
        moves = gradients.lerp(self._velocity.lerp_(gradients, 1 - _MOMENTUM), _MOMENTUM)
        moves = moves / (moves.square().sum((1, 2), keepdim=True).sqrt() + 1e-12)
        for _ in range(5):
            gram = moves @ moves.mT
            moves = 3.4445 * moves + (2.0315 * gram @ gram - 4.775 * gram) @ moves
        rate = self._rate * (_MUON_RATE / _ADAM_RATE)
        kept = 1 - rate * _DECAY
        for move, kernel in zip(moves * rate, self._kernels, strict=True):
            kernel.mul_(kept).sub_(move[: len(kernel), : kernel[0].numel()].reshape(kernel.shape))
