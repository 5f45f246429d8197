"""Adding taught classes to what the network found."""

import threading
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from dresscut._util.model_files import ModelPaths, model_files, stamp
from dresscut.errors import DresscutError
from dresscut.names import CLASSES
from dresscut.network.instances import Instance
from dresscut.network.labelling import Outfit, drop_specks
from dresscut.network.pipeline import Found
from dresscut.network.session import Network, Prediction, load_network
from dresscut.teaching.classifier import SPOT_TOKENS, Sight, spot_frame, spots
from dresscut.teaching.model import TaughtClass, read_taught

MOSTLY = 0.75  # an item that takes this share of its parent garment takes the rest too
MOST_TAUGHT = 255 - len(CLASSES)  # so that labels fit in eight bits

_loading = threading.Lock()


@dataclass(frozen=True)
class TaughtClasses:
    """The classes taught on top of one network."""

    classes: Sequence[TaughtClass]

    @property
    def parents(self) -> dict[str, str | None]:
        """Each taught class with the built-in class that it refines, or None."""
        return {item.name: item.classifier.parent for item in self.classes}

    def mark(self, instances: Sequence[Instance], outfits: Sequence[Outfit], expect: str | None) -> None:
        """Give the taught classes their pixels in the instances' outfits. Where two overlap, the higher score wins."""
        sights, claims = [*map(Sight, instances, outfits)], []
        for item in self.classes:
            if sights and not item.classifier.spot.size:
                found = [item.classifier.find(sight) for sight in sights]
                best = max(range(len(found)), key=lambda n: found[n][1])
                for n, (probability, score) in enumerate(found):
                    if (wanted := item.name == expect and n == best) or score >= 0.5:
                        claims.append((wanted, score, item, sights[n].outfit, probability))
        for wanted, score, item, outfit, probability in sorted(claims, key=lambda claim: claim[:2]):
            parent, region = item.classifier.parent, probability > 0.5
            kin = outfit.winners().get(parent or "")
            outfit.planes = {name: plane * (1 - probability) for name, plane in outfit.planes.items()} | {
                item.name: probability
            }
            outfit.scores[item.name] = score
            if parent and kin is not None and kin.any() and (region[kin].mean() > MOSTLY or (wanted and score < 0.01)):
                outfit.merge(parent, item.name)
            drop_specks(outfit)

    def find_loose(self, network: Network, rgb: np.ndarray, coarse: Prediction, expect: str | None) -> list[Found]:
        """The taught items that are no part of an instance."""
        found = []
        for item in (item for item in self.classes if item.classifier.spot.size):
            for rank, box in enumerate(spots(coarse, item.classifier.spot, item.name == expect)):
                prediction = network.predict(rgb, spot_frame(box, rgb.shape[1], rgb.shape[0]), SPOT_TOKENS)
                probability, score = item.classifier.find(Sight.loose(prediction))
                if score >= 0.5 or (item.name == expect and rank == 0 and score > 0):
                    outfit = Outfit({"background": 1 - probability, item.name: probability}, {item.name: score})
                    drop_specks(outfit)
                    found.append(Found(prediction.box, outfit))
        return found


def load_taught(model: ModelPaths) -> TaughtClasses:
    """The taught classes among the files that `model` names, fitted to its network; kept until a file changes."""
    files, network = [*filter(zipfile.is_zipfile, model_files(model))], load_network(model)
    if len(files) > MOST_TAUGHT:
        raise DresscutError(f"{len(files)} taught classes are over the limit of {MOST_TAUGHT}")
    with _loading:
        taught = [_load(file, stamp(file), network.path, network.identity) for file in files]
    names = [item.name for item in taught]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise DresscutError(f"two models teach {repeated!r}; choose one")
    return TaughtClasses(taught)


@lru_cache(maxsize=MOST_TAUGHT)
def _load(path: Path, _stamp: object, network: Path, _identity: str) -> TaughtClass:
    return read_taught(path).for_network(load_network(network))
