"""Training by the clock."""

import time
from collections.abc import Callable, Mapping, Sequence

import torch

from dresscut.dataset import Example
from dresscut.training.labels.store import LabelStore, is_validation
from dresscut.training.refiner.learner import Learner
from dresscut.training.refiner.model import UNet
from dresscut.training.refiner.supply import supply

DESIGNS = {"mask": ("mask", (16, 32, 48, 64)), "alpha": ("alpha", (8, 16, 32, 48))}
_WARM_UP = 60  # steps
_REPORTS = 8


def train(
    examples: Sequence[Example],
    store: LabelStore,
    seconds: float,
    report: Callable[[str], None],
    keep: Callable[[str, UNet], None],
    designs: Mapping[str, tuple[str, tuple[int, ...]]] = DESIGNS,
    graphs: bool = True,
) -> None:
    """Train some U-Nets on the same batches for so many seconds, on a GPU if there is one.

    keep: is given each one with its name, now and then and at the end.
    designs: by name, the task and the widths.
    graphs: whether to use CUDA graphs.
    """
    end = time.monotonic() + seconds
    with supply([example for example in examples if not is_validation(example)], store) as draw:
        torch.manual_seed(0)
        device, size = ("cuda", 24) if torch.cuda.is_available() else ("cpu", 4)
        batch = torch.from_numpy(draw(size)).to(device)
        learners = {name: Learner(*design, batch) for name, design in designs.items()}
        for learner in learners.values() if graphs and batch.is_cuda else ():
            learner.record()
        start, steps, done = time.monotonic(), 0, 0.0
        for stage in range(1, _REPORTS + 1):
            while done < stage / _REPORTS:
                steps += 1
                batch.copy_(torch.from_numpy(draw(size)))
                for learner in learners.values():
                    learner.step(min(steps / _WARM_UP, 1, (1 - done) / 0.7))
                done = (time.monotonic() - start) / max(end - start, 1e-3)
            losses = ", ".join(f"{name} {learner.loss.item():.4f}" for name, learner in learners.items())
            report(f"{steps} steps of {size} samples; loss: {losses}")
            for name, learner in learners.items():
                keep(name, learner.model)
