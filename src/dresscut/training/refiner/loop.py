"""Training by the clock."""

import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch

from dresscut.dataset import Example
from dresscut.training.labels.store import LabelStore, is_validation
from dresscut.training.refiner.canvas import SIDE
from dresscut.training.refiner.learner import Learner
from dresscut.training.refiner.model import UNet
from dresscut.training.refiner.samples import FIRST_PLANE
from dresscut.training.refiner.supply import supply

DESIGNS = {"mask": ("mask", (8, 24, 40, 64)), "alpha": ("alpha", (8, 16, 32, 48))}
_WARM_UP = 60  # steps
_REPORTS = 8
_CPU_SIDES, _CPU_PIXELS = (96, 128, 96, 192), 115_000  # of a batch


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
        rng = np.random.default_rng(0)
        device, size = ("cuda", 24) if torch.cuda.is_available() else ("cpu", 4)
        batch = torch.from_numpy(draw(size)).to(device)
        learners = {name: Learner(*design, batch) for name, design in designs.items()}
        for learner in learners.values() if graphs and batch.is_cuda else ():
            learner.record()
        start, steps, done = time.monotonic(), 0, 0.0
        for stage in range(1, _REPORTS + 1):
            while done < stage / _REPORTS:
                steps += 1
                samples = draw(size) if batch.is_cuda else _close_ups(rng, draw, _CPU_SIDES[steps % len(_CPU_SIDES)])
                batch = torch.from_numpy(samples).to(device)
                for learner in learners.values():
                    learner.step(batch, min(steps / _WARM_UP, 1, (1 - done) / 0.7))
                done = (time.monotonic() - start) / max(end - start, 1e-3)
            losses = ", ".join(f"{name} {learner.loss.item():.4f}" for name, learner in learners.items())
            report(f"{steps} steps; loss: {losses}")
            for name, learner in learners.items():
                keep(name, learner.model)


def _close_ups(rng: np.random.Generator, draw: Callable[[int], np.ndarray], side: int) -> np.ndarray:
    """A batch of samples cut down to where their alpha is soft, since a CPU has no time for the rest."""
    crops = []
    for planes in draw(_CPU_PIXELS // side**2):
        alpha = planes[FIRST_PLANE["alpha"] + 1]
        soft = np.flatnonzero((alpha > 0) & (alpha < 255))
        centre = divmod(rng.choice(soft), SIDE) if len(soft) else (SIDE // 2, SIDE // 2)
        y, x = np.clip(centre - rng.integers(side // 4, 3 * side // 4, 2), 0, SIDE - side)
        crops.append(planes[:, y : y + side, x : x + side][..., :: rng.choice([-1, 1])])
    return np.stack(crops)
