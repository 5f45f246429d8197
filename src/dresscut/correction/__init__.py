"""Mending a result by hand. The network does not run again."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dresscut.correction.marks import Click, Stroke
from dresscut.correction.packing import pack, unpack

if TYPE_CHECKING:
    from dresscut.correction.edits import correct, discard, merge, rename

__all__ = ["Click", "Stroke", "correct", "discard", "merge", "pack", "rename", "unpack"]


def __getattr__(name: str) -> Any:
    """The edits need SciPy, which takes as long to load as a photo to cut. Every batch packs, and none edits."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.edits"), name)
