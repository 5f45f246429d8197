"""The default method: a small network finds and names garments, and the paper's contour settles their edges."""

from dresscut.model_files import ModelPaths
from dresscut.network.models import load_models
from dresscut.network.pipeline import segment

__all__ = ["load_models", "network_identity", "segment"]


def network_identity(model: ModelPaths = None) -> str:
    """A name for the network that `model` selects, taught classes aside."""
    return load_models(model).network.identity
