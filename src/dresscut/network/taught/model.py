"""A taught class and its file: plain arrays, with the lessons inside so that it can be refitted."""

import io
import json
import os
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from dresscut.errors import DresscutError
from dresscut.files import atomic_file
from dresscut.network.session import Network
from dresscut.network.taught.classifier import Classifier
from dresscut.network.taught.fitting import Study, fit
from dresscut.parallel import spread
from dresscut.resample import shrink

FORMAT = 1
LESSON_SIDE = 900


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
        rgb, mask = (np.asarray(Image.open(io.BytesIO(data))) for data in self)
        return Study(network, rgb, mask.view(np.uint8) > 0)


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
        """Write the file that `model=` takes."""
        parts = asdict(self.classifier)
        header = {"format": FORMAT, "name": self.name, "network": self.network, "lessons": len(self.lessons)}
        header |= {"iou": self.iou, "parent": parts.pop("parent"), "area": parts.pop("area")}
        for number, lesson in enumerate(self.lessons):
            parts |= {f"{kind}{number}": np.frombuffer(data, np.uint8) for kind, data in lesson._asdict().items()}
        with atomic_file(path) as file:
            np.savez(file, header=json.dumps(header), **parts)

    def for_network(self, network: Network) -> "TaughtClass":
        """This class, fitted anew from its lessons if it was made for another network."""
        if self.network == network.identity:
            return self
        if (classifier := fit(spread(lambda lesson: lesson.study(network), self.lessons))) is None:
            raise DresscutError(f"{network.path} cannot see {self.name!r} in its examples")
        return replace(self, network=network.identity, classifier=classifier, iou=None)

    def __repr__(self) -> str:
        return f"<TaughtClass {self.name!r} from {len(self.lessons)} photos>"


def read_taught(path: Path) -> TaughtClass:
    """Open a file that `TaughtClass.save` wrote."""
    try:
        with np.load(path, allow_pickle=False) as file:
            header = json.loads(file["header"].item())
            if header["format"] > FORMAT:
                raise DresscutError(f"{path}: format {header['format']} needs a later dresscut")
            parts = {
                part.name: header[part.name] if part.name in header else file[part.name] for part in fields(Classifier)
            }
            lessons = [
                Lesson(*(file[f"{kind}{n}"].tobytes() for kind in Lesson._fields)) for n in range(header["lessons"])
            ]
            return TaughtClass(header["name"], header["network"], Classifier(**parts), lessons, header["iou"])
    except (KeyError, ValueError, zipfile.BadZipFile) as error:
        raise DresscutError(
            f"{path}: not a class that dresscut teach wrote (a model of the paper's method needs that method)"
        ) from error
