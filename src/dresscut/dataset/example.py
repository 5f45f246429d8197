"""One labelled photo."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dresscut._util.boxes import Box
from dresscut.names import CLASSES

IGNORE = 255


def plain_name(text: str) -> str:
    """A class or another word of a label file, as names are compared: in lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


@dataclass(frozen=True, eq=False)
class Example:
    """One photo and what is known about it.

    subject: its word in index.csv, or None. tags: the classes that it shows, where only those are known.
    classes: the names of the ids in `labels()`.
    joints: float, 14 x 2 (x, y) in the order of `names.JOINTS`, or None.
    labels: reads a class id per pixel (uint8, 255 to ignore), or is None if the photo has no label map.
    mask: reads the subject's garment alone (bool), or is None if the photo has no mask.
    checked: a second verdict on its dress or skirt, which outranks the tags; or None.
    boxes: a class and a box for each garment, where they are known.
    attributes: the known attributes of its dress.
    """

    id: str
    image: Path
    subject: str | None = None
    tags: tuple[str, ...] = ()
    classes: tuple[str, ...] = CLASSES
    joints: np.ndarray | None = field(default=None, repr=False)
    labels: Callable[[], np.ndarray] | None = field(default=None, repr=False)
    mask: Callable[[], np.ndarray] | None = field(default=None, repr=False)
    checked: str | None = None
    boxes: tuple[tuple[str, Box], ...] = field(default=(), repr=False)
    attributes: Mapping[str, str] = field(default_factory=dict, repr=False)

    def truth(self, name: str) -> np.ndarray | None:
        """The pixels of one class, or None if this example does not say."""
        if self.labels and name in self.classes:
            return self.labels() == self.classes.index(name)
        if self.mask and self.subject in (name, None):
            return self.mask()
        return None
