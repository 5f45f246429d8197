"""Training the refiner, on composites with exact truth and on labelled photos."""

from dresscut.training.refiner.loop import train
from dresscut.training.refiner.model import saving_to

__all__ = ["saving_to", "train"]
