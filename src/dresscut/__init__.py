"""Cut garments out of photos. Names load on first use, so importing the package is instant."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dresscut.errors import DresscutError

if TYPE_CHECKING:
    from dresscut.catalog import Catalog, Match
    from dresscut.correction import Click, Stroke, correct
    from dresscut.result import Garment, Person, Segmentation
    from dresscut.segmenter import segment
    from dresscut.teaching import teach

# ONNX Runtime reports to its maker and stores a device id unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Catalog",
    "Click",
    "DresscutError",
    "Garment",
    "Match",
    "Person",
    "Segmentation",
    "Stroke",
    "correct",
    "segment",
    "teach",
]

_HOMES = {
    "Catalog": "catalog",
    "Click": "correction",
    "Garment": "result",
    "Match": "catalog",
    "Person": "result",
    "Segmentation": "result",
    "Stroke": "correction",
    "correct": "correction",
    "segment": "segmenter",
    "teach": "teaching",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'dresscut' has no attribute {name!r}")
    return getattr(import_module(f"dresscut.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
