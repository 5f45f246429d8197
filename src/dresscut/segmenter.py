"""The one call."""

import hashlib
from importlib.metadata import version

from dresscut import network, paper
from dresscut.cores import SHARE
from dresscut.model_files import ModelPaths, model_files
from dresscut.names import METHODS, check_name
from dresscut.photo import PhotoSource, read_photo
from dresscut.result import Segmentation


def segment(
    photo: PhotoSource, *, expect: str | None = None, method: str = "network", model: ModelPaths = None
) -> Segmentation:
    """Find the garments and people in a path, a file's bytes, a PIL image or an RGB array. Safe from threads.

    expect: a class that the photo is known to show. If no garment has that name, the likeliest one gets it.
    method: "network", or "paper" or "grabcut", which look for one dress on one upright person.
    model: files or folders of your own: a trained model, taught classes, or both.
    """
    check_name(method, METHODS, "method")
    with SHARE.task():
        if method == "network":
            return network.segment(read_photo(photo), expect, model)
        return paper.segment(read_photo(photo), expect, model, grabcut=method == "grabcut")


def parent_classes(model: ModelPaths) -> dict[str, str | None]:
    """The classes that `model` adds to the network's, each with the built-in class that it refines, or None."""
    return network.load_models(model).parents if model else {}


def model_identity(method: str, model: ModelPaths) -> str:
    """A fingerprint that changes with the release, the method or the content of a model."""
    digest = hashlib.sha256(f"{version('dresscut')} {method}".encode())
    if method == "network":
        digest.update(network.network_identity(model).encode())
    for file in model_files(model, (".onnx", ".model", ".npz")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
