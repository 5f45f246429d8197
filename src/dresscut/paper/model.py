"""What is learned beforehand, and its file: plain arrays in an .npz archive."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from dresscut._util.archives import fault, numbers, read_arrays
from dresscut._util.files import atomic_file
from dresscut._util.model_files import ModelPaths, model_files, stamp
from dresscut.errors import DresscutError
from dresscut.names import CLASSES, NOT_GARMENTS
from dresscut.paper import presence
from dresscut.paper.boxes import BOXES, SIDE
from dresscut.paper.detector import Detector
from dresscut.paper.hog import CHANNELS
from dresscut.paper.inference import FILTER, TYPES, Mixture
from dresscut.paper.probability import ProbabilityMap
from dresscut.paper.skeleton import PARTS

SHIPPED = Path(__file__).parent / "weights" / "dress.npz"
FORMAT_VERSION = 1
_LARGEST = 16 << 20  # bytes once unpacked; a model has under 1 MB
_REACH = 1e4  # far past any weight, and too small for sums of them to overflow
_SHARES = ("boxes", "trunk")
_SHAPES = {
    "filters": (PARTS, TYPES, FILTER, FILTER, CHANNELS),
    "anchors": (PARTS, TYPES, 2),
    "springs": (PARTS, TYPES, 2, 2),
    "biases": (PARTS, TYPES, TYPES),
    "template": (presence.ROWS, presence.COLUMNS, CHANNELS),
    "threshold": (),
    "boxes": (BOXES, SIDE, SIDE),
    "trunk": (),
}


@dataclass(frozen=True, eq=False)
class Model:
    """The class that is cut out, the part detector and the probability map."""

    item: str
    detector: Detector
    probability: ProbabilityMap

    @property
    def classes(self) -> list[str]:
        """The built-in classes, then the item if it is not one of them."""
        return list(dict.fromkeys([*CLASSES, self.item]))

    def save(self, path: Path) -> None:
        """Write the file that `load_model` reads."""
        mixture, template, threshold = self.detector
        values = {**vars(mixture), "template": template, "threshold": threshold, **self.probability._asdict()}
        with atomic_file(path) as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, item=self.item, **values)


def load_model(model: ModelPaths = None) -> Model:
    """The shipped dress model, or the one file that `model` names."""
    files = model_files(model, (".npz",)) or [SHIPPED]
    if len(files) > 1:
        raise DresscutError(f"the paper's method takes one model, got {len(files)}: {', '.join(map(str, files))}")
    return _read(files[0], stamp(files[0]))


@lru_cache(maxsize=4)
def _read(path: Path, _stamp: object) -> Model:
    try:
        file = read_arrays(path, _LARGEST)
        if (version := file["format_version"].item()) != FORMAT_VERSION:
            raise DresscutError(f"{path} has model format {version!r}, and this dresscut reads {FORMAT_VERSION}")
        if not isinstance(item := file["item"].item(), str) or not item.strip() or item in NOT_GARMENTS:
            raise ValueError(f"{item!r} cannot name its class")
        arrays = {
            name: numbers(file, name, shape, *((0, 1) if name in _SHARES else (-_REACH, _REACH))).astype(np.float32)
            for name, shape in _SHAPES.items()
        }
    except (KeyError, ValueError) as error:
        raise DresscutError(
            f"{path} is not a model from `dresscut train --method paper`, or is damaged: {fault(error)}"
        ) from error
    mixture = Mixture(arrays["filters"], arrays["anchors"], arrays["springs"], arrays["biases"])
    detector = Detector(mixture, arrays["template"], float(arrays["threshold"]))
    return Model(item, detector, ProbabilityMap(arrays["boxes"], float(arrays["trunk"])))
