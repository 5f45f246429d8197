"""The one call."""

import hashlib
from importlib.metadata import version

from dresscut import network, paper
from dresscut._util.cores import SHARE
from dresscut._util.model_files import ModelPaths, model_files
from dresscut.names import GARMENTS, METHODS, check_name
from dresscut.network.instances import find_instances
from dresscut.network.pipeline import finish
from dresscut.photo import Photo, PhotoSource, read_photo
from dresscut.result import Segmentation
from dresscut.teaching import load_taught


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
            return by_network(read_photo(photo), expect, model)
        return paper.segment(read_photo(photo), expect, model, grabcut=method == "grabcut")


def by_network(photo: Photo, expect: str | None, model: ModelPaths) -> Segmentation:
    """The default method, with the classes that `model` teaches."""
    chosen, taught = network.load_network(model), load_taught(model)
    if expect is not None:
        check_name(expect, [*GARMENTS, *taught.parents])
    return finish(photo, chosen, *find_instances(chosen, photo.rgb), taught, expect)


def parent_classes(model: ModelPaths) -> dict[str, str | None]:
    """The classes that `model` adds to the network's, each with the built-in class that it refines, or None."""
    return load_taught(model).parents if model else {}


def model_identity(method: str, model: ModelPaths) -> str:
    """A fingerprint that changes with the release, the method or the content of a model."""
    digest = hashlib.sha256(f"{version('dresscut')} {method}".encode())
    if method == "network":
        digest.update(network.network_identity(model).encode())
    for file in model_files(model, (".onnx", ".model", ".npz")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
