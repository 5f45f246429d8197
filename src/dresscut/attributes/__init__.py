"""A garment's colour, pattern, length, sleeves and shape."""

from dresscut.attributes.values import VALUES

__all__ = ["VALUES"]
