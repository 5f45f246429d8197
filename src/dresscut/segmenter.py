"""The one call."""

import os
from collections.abc import Sequence

from dresscut.names import METHODS, check_name
from dresscut.photo import PhotoSource, read_photo
from dresscut.result import Segmentation

ModelPaths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None


def segment(
    photo: PhotoSource, *, expect: str | None = None, method: str = "network", model: ModelPaths = None
) -> Segmentation:
    """Find the garments and people in a path, a file's bytes, a PIL image or an RGB array. Safe from threads."""
    check_name(method, METHODS, "method")
    if method == "network":
        from dresscut import network

        return network.segment(read_photo(photo), expect, model)
    from dresscut import paper

    return paper.segment(read_photo(photo), expect, model, grabcut=method == "grabcut")
