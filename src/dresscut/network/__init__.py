"""The default method: a small network finds and names garments, and the paper's contour settles their edges."""

from dresscut._util.model_files import ModelPaths
from dresscut.network.session import load_network

__all__ = ["load_network", "network_identity"]


def network_identity(model: ModelPaths = None) -> str:
    """A name for the network that `model` selects, taught classes aside."""
    return load_network(model).identity
