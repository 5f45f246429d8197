"""What `model=` names: at most one network, and any number of taught classes."""

import threading
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from dresscut.errors import DresscutError
from dresscut.model_files import ModelPaths, model_files, stamp
from dresscut.names import CLASSES
from dresscut.network.session import SHIPPED, Network, load_network
from dresscut.network.taught.model import TaughtClass, read_taught

MOST_TAUGHT = 255 - len(CLASSES)  # so that labels fit in eight bits

_loading = threading.Lock()


class Models(NamedTuple):
    """A network and the classes taught on top of it."""

    network: Network
    taught: list[TaughtClass]

    @property
    def parents(self) -> dict[str, str | None]:
        """Each taught class with the built-in class that it refines, or None."""
        return {item.name: item.classifier.parent for item in self.taught}


def load_models(model: ModelPaths) -> Models:
    """Load the files, or take them from memory if they have not changed."""
    files = model_files(model)
    lessons = [file for file in files if zipfile.is_zipfile(file)]
    if len(lessons) > MOST_TAUGHT:
        raise DresscutError(f"{len(lessons)} taught classes are over the limit of {MOST_TAUGHT}")
    networks = [load_network(file) for file in files if file not in lessons] or [load_network(SHIPPED)]
    if len(networks) > 1:
        raise DresscutError(f"{networks[0].path} and {networks[1].path} are both networks; choose one")
    with _loading:
        taught = [_load_taught(file, stamp(file), networks[0].path, networks[0].identity) for file in lessons]
    names = [item.name for item in taught]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise DresscutError(f"two models teach {repeated!r}; choose one")
    return Models(networks[0], taught)


@lru_cache(maxsize=MOST_TAUGHT)
def _load_taught(path: Path, _stamp: object, network: Path, _identity: str) -> TaughtClass:
    return read_taught(path).for_network(load_network(network))
