"""What is learned beforehand, and its file: plain arrays in an .npz archive."""

import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from dresscut.errors import DresscutError
from dresscut.files import atomic_file
from dresscut.model_files import ModelPaths, model_files, stamp
from dresscut.names import CLASSES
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
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _LARGEST:
                raise ValueError("too large")
        with np.load(path, allow_pickle=False) as file:
            if (version := int(file["format_version"])) != FORMAT_VERSION:
                raise DresscutError(f"{path} has model format {version}, and this dresscut reads {FORMAT_VERSION}")
            item = str(file["item"])
            arrays = {name: file[name].astype(np.float32).reshape(shape) for name, shape in _SHAPES.items()}
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("not finite")
    except (KeyError, ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise DresscutError(f"{path} is not a model from `dresscut train --method paper`, or is damaged") from error
    mixture = Mixture(arrays["filters"], arrays["anchors"], arrays["springs"], arrays["biases"])
    detector = Detector(mixture, arrays["template"], float(arrays["threshold"]))
    return Model(item, detector, ProbabilityMap(arrays["boxes"], float(arrays["trunk"])))
