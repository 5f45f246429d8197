"""What a training photo comes with, and where the labels that models make for it are kept."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from dresscut._util.files import atomic_file
from dresscut.dataset import IGNORE, Example
from dresscut.errors import DresscutError
from dresscut.names import CLASSES, CLOTHES, GARMENTS

ID = {name: index for index, name in enumerate(CLASSES)}
# Beside IGNORE, a made label map has ids for pixels whose class is known only in part.
SOME_CLOTHES, FOREGROUND, UPPER, BODICE, HEM = 254, 253, 252, 251, 250
CANDIDATES = {
    SOME_CLOTHES: CLOTHES,
    FOREGROUND: CLASSES[1:],
    UPPER: ("top", "outerwear"),
    BODICE: ("top", "dress", "jumpsuit"),
    HEM: ("skirt", "dress"),
}
VERDICTS = ("no-dress", "unclear", "layered-dress")  # subjects that speak of a person's dress and name no class


def kind(example: Example) -> str:
    """What a photo comes with: "labels", "nothing", "tags", "mask" or "subject"."""
    if example.labels:
        return "labels"
    if example.subject == "nothing":
        return "nothing"
    if example.tags or example.boxes:
        return "tags"
    if example.subject not in (*GARMENTS, *VERDICTS):
        raise DresscutError(
            f"{example.image} has no label map, so index.csv must give it tags, or a subject that is one of nothing, "
            f"{', '.join([*VERDICTS, *GARMENTS])}"
        )
    return "mask" if example.mask and example.subject in GARMENTS else "subject"


def is_validation(example: Example) -> bool:
    """Whether a photo is kept out of training, to choose settings and calibrate scores on. The id decides."""
    return zlib.crc32(example.id.encode()) % 100 < (20 if example.tags else 9)


def builtin_labels(example: Example) -> np.ndarray:
    """An example's label map in the built-in ids. Classes of other names are ignored."""
    assert example.labels
    table = np.full(256, IGNORE, np.uint8)
    table[: len(example.classes)] = [ID.get(name, IGNORE) for name in example.classes]
    return table[example.labels()]


@dataclass(frozen=True)
class LabelStore:
    """A folder of label maps that models made."""

    folder: Path

    def path(self, example: Example, suffix: str) -> Path:
        """Photos of two sets may share an id, so the name tells of the photo's place too."""
        return self.folder / f"{example.image.stem}-{zlib.crc32(str(example.image.resolve()).encode()):08x}{suffix}"

    def labels(self, example: Example) -> np.ndarray | None:
        """The label map made for a photo or else its own, or None if it has neither."""
        if not (file := self.path(example, ".png")).exists():
            return builtin_labels(example) if example.labels else None
        with Image.open(file) as image:
            return None if (labels := np.asarray(image)).min() == IGNORE else labels

    def save_labels(self, example: Example, labels: np.ndarray | None) -> None:
        """Keep a label map, or with None the fact that the teachers could not make one."""
        with atomic_file(self.path(example, ".png")) as file:
            Image.fromarray(np.full((1, 1), IGNORE, np.uint8) if labels is None else labels).save(file, "PNG")
