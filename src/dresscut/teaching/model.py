"""A taught class and its file: plain arrays, with the lessons inside so that it can be refitted."""

import io
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from dresscut._image.resample import shrink
from dresscut._util.archives import fault, numbers, read_arrays
from dresscut._util.files import write_atomic
from dresscut.dataset import read_mask
from dresscut.errors import DresscutError
from dresscut.names import CLASSES, GARMENTS
from dresscut.network.session import Network
from dresscut.parallel import spread
from dresscut.photo import read_image, read_photo
from dresscut.teaching.classifier import Classifier
from dresscut.teaching.fitting import Study, fit

FORMAT = 1
LESSON_SIDE = 900
_LARGEST = 512 << 20  # bytes; 300 lessons of noise have half of that
_BUILT_IN = (*CLASSES, "person", "garments")
_PIXEL_WEIGHTS = 7  # one for each plane of `pixel_evidence`, and a constant
_REACH = 1e6  # far past any weight, and too small for sums of them to overflow


class Lesson(NamedTuple):
    """A photo as a JPEG and its mask as a PNG, both at most `LESSON_SIDE` long and with no metadata."""

    photo: bytes
    mask: bytes

    @classmethod
    def of(cls, rgb: np.ndarray, mask: np.ndarray) -> "Lesson":
        photo, outline = io.BytesIO(), io.BytesIO()
        Image.fromarray(shrink(rgb, LESSON_SIDE)).save(photo, "JPEG", quality=85)
        Image.fromarray(shrink(mask * np.uint8(255), LESSON_SIDE) > 127).save(outline, "PNG")
        return cls(photo.getvalue(), outline.getvalue())

    def study(self, network: Network) -> Study:
        rgb = read_photo(self.photo, "a lesson's photo", LESSON_SIDE**2).rgb
        mask = read_mask(read_image(self.mask, "a lesson's mask", LESSON_SIDE**2))
        if mask.shape != rgb.shape[:2]:
            raise DresscutError("a lesson's mask has another size than its photo")
        return Study(network, rgb, mask)


@dataclass(frozen=True, eq=False)
class TaughtClass:
    """What `dresscut.teach` returns.

    network: the identity of the network that `classifier` was fitted on.
    iou: the cross-validated IoU on the examples, or None if there is only one.
    misfits: a line for each example whose mask does not seem to fit its photo.
    """

    name: str
    network: str
    classifier: Classifier
    lessons: Sequence[Lesson]
    iou: float | None = None
    misfits: Sequence[str] = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `model=` takes. As with a picture's `save`, it replaces any file of that name."""
        write_atomic(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of that file."""
        parts = asdict(self.classifier)
        header = {"format": FORMAT, "name": self.name, "network": self.network, "lessons": len(self.lessons)}
        header |= {"iou": self.iou, "parent": parts.pop("parent"), "area": parts.pop("area")}
        for number, lesson in enumerate(self.lessons):
            parts |= {f"{kind}{number}": np.frombuffer(data, np.uint8) for kind, data in lesson._asdict().items()}
        np.savez(file := io.BytesIO(), header=json.dumps(header), **parts)
        return file.getvalue()

    def for_network(self, network: Network) -> "TaughtClass":
        """This class, fitted anew from its lessons if it was made for another network."""
        if self.network == network.identity:
            return self
        try:
            studies = spread(lambda lesson: lesson.study(network), self.lessons)
        except DresscutError as error:
            raise DresscutError(f"the file of the class {self.name!r} is damaged: {error}") from error
        if (classifier := fit(studies)) is None:
            raise DresscutError(f"{network.path} cannot see {self.name!r} in its examples")
        return replace(self, network=network.identity, classifier=classifier, iou=None)

    def __repr__(self) -> str:
        return f"<TaughtClass {self.name!r} from {len(self.lessons)} photos>"


def can_name(name: str) -> bool:
    """Whether a taught class may have this name."""
    return bool(name.strip()) and name.isprintable() and name.strip().lower() not in _BUILT_IN


def read_taught(path: Path) -> TaughtClass:
    """Open a file that `TaughtClass.save` wrote."""
    try:
        file = read_arrays(path, _LARGEST)
        if "format_version" in file:
            raise DresscutError(f"{path} is a model of the paper's method, and needs that method")
        header = json.loads(file["header"].item())
        if header["format"] > FORMAT:
            raise DresscutError(f"{path}: format {header['format']} needs a later dresscut")
        name, count = header["name"], header["lessons"]
        if not isinstance(name, str) or not can_name(name):
            raise ValueError(f"{name!r} cannot name a taught class")
        lessons = [Lesson(*(file[f"{kind}{n}"].tobytes() for kind in Lesson._fields)) for n in range(count)]
        return TaughtClass(name, str(header["network"]), _classifier(header, file), lessons, header["iou"])
    except (KeyError, ValueError, TypeError, RecursionError) as error:
        raise DresscutError(f"{path}: not a class that dresscut teach wrote, or damaged: {fault(error)}") from error


def _classifier(header: dict[str, Any], file: dict[str, Any]) -> Classifier:
    parent, area = header["parent"], header["area"]
    if parent not in (None, *GARMENTS):
        raise ValueError(f"it refines {parent!r}, which is no garment class")
    if not isinstance(area, int | float) or not 0 < area <= 1:
        raise ValueError(f"its area should be a share of a picture, not {area!r}")
    width, count = file["centre"].size, file["dual"].size
    shapes = {"spot": (file["spot"].size and width + 1,), "patch": (width + 1,), "pixel": (_PIXEL_WEIGHTS,)}
    weights = {"centre": (width,), "support": (count, width), "dual": (count,), **shapes}
    parts = {name: numbers(file, name, shape, -_REACH, _REACH) for name, shape in weights.items()}
    return Classifier(parent, area=area, spread=numbers(file, "spread", (width,), 1 / _REACH, _REACH), **parts)
