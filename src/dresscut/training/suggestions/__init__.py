"""Fitting the head that tells how alike two garments are. Needs no torch."""

from dresscut.training.suggestions.fitting import fit

__all__ = ["fit"]
