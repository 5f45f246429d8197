"""Fitting the head that reads a garment's attributes. Needs no torch."""

from dresscut.training.attributes.fitting import fit

__all__ = ["fit"]
