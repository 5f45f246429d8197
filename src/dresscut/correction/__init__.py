"""Mending a result by hand. The network does not run again."""

from dresscut.correction.edits import correct, discard, merge, rename
from dresscut.correction.marks import Click, Stroke
from dresscut.correction.packing import pack, unpack

__all__ = ["Click", "Stroke", "correct", "discard", "merge", "pack", "rename", "unpack"]
