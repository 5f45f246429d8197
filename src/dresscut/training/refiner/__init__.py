"""Training the refiner, on composites with exact truth and on labelled photos."""

from dresscut.training.refiner.loop import train

__all__ = ["train"]
