"""Mending a result by hand. The network does not run again."""

from dresscut.correction.clicks import Click
from dresscut.correction.edits import correct, rename

__all__ = ["Click", "correct", "rename"]
