"""What `model=` names: at most one network, and any number of taught classes."""

from typing import NamedTuple

from dresscut.errors import DresscutError
from dresscut.model_files import ModelPaths, model_files
from dresscut.network.session import SHIPPED, Network, load_network


class Models(NamedTuple):
    """A network and the classes taught on top of it."""

    network: Network
    parents: dict[str, str | None]


def load_models(model: ModelPaths) -> Models:
    """Load the files, or take them from memory if they have not changed."""
    networks = model_files(model)
    if len(networks) > 1:
        raise DresscutError(f"{networks[0]} and {networks[1]} are both networks; choose one")
    return Models(load_network(networks[0] if networks else SHIPPED), {})
