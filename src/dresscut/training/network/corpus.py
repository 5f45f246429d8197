"""Which training photos there are, which are set aside, and how often each is drawn."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from dresscut.dataset import IGNORE, Example, read_label_map
from dresscut.errors import DresscutError
from dresscut.files import atomic_file
from dresscut.names import CLASSES, GARMENTS
from dresscut.photo import read_photo
from dresscut.resample import resize
from dresscut.training.network.figures import ID, Figure, no_joints

LONGEST_SIDE = 900
# How much more often than others a worn photo with this class is drawn.
EMPHASIS = {"dress": 3.5, "jumpsuit": 3.0, "skirt": 2.0, "scarf": 2.0, "hat": 1.3, "legwear": 1.3}
# How often a photo is drawn, by what it comes with.
RATE = {"labels": 1.0, "mask": 0.8, "tags": 0.45, "product": 0.4, "nothing": 1.0}


def kind(example: Example) -> str:
    """What a photo comes with: one of the keys of `RATE`."""
    if example.labels:
        return "labels"
    if example.subject == "nothing":
        return "nothing"
    if example.tags:
        return "tags"
    if example.subject not in GARMENTS:
        raise DresscutError(
            f"{example.image} has no label map, so index.csv must give it tags, or a subject that is 'nothing' or one "
            f"of {', '.join(GARMENTS)}"
        )
    return "mask" if example.mask else "product"


def is_set_aside(example: Example) -> bool:
    """Whether a photo is kept out of training, to choose settings and calibrate scores on. The id decides."""
    return zlib.crc32(example.id.encode()) % 100 < (20 if example.tags else 9)


def certain_tags(example: Example) -> set[str] | None:
    """A photo's tags, or None if "dress" stands beside a garment that suggests that it means a skirt."""
    tags = set(example.tags)
    return None if "dress" in tags and tags & {"top", "skirt", "pants"} else tags


def builtin_labels(example: Example) -> np.ndarray:
    """An example's label map in the built-in ids. Classes of other names are ignored."""
    assert example.labels
    table = np.full(256, IGNORE, np.uint8)
    table[: len(example.classes)] = [ID.get(name, IGNORE) for name in example.classes]
    return table[example.labels()]


@dataclass
class _Entry:
    example: Example
    made: Path | None  # labels that a model made for it
    weight: float = 0.0

    def load(self) -> Figure:
        example, source = self.example, kind(self.example)
        rgb = read_photo(example.image).rgb
        if source == "labels":
            labels = builtin_labels(example)
        elif self.made is None:
            labels = np.zeros(rgb.shape[:2], np.uint8)
        else:
            labels = read_label_map(self.made, len(CLASSES))
        if labels.shape != rgb.shape[:2]:
            raise DresscutError(
                f"{example.image} is {rgb.shape[1::-1]} pixels, but its labels are {labels.shape[::-1]}"
            )
        worn = bool(np.isin(labels, (ID["skin"], ID["hair"])).any()) or example.joints is not None
        joints = example.joints if worn else no_joints()
        if (scale := LONGEST_SIDE / max(labels.shape)) < 1:
            size = (max(round(rgb.shape[1] * scale), 1), max(round(rgb.shape[0] * scale), 1))
            rgb, labels = resize(rgb, size), cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
            joints = None if joints is None else joints * scale
        return Figure(rgb, labels, joints, worn)


class Corpus:
    """The photos that have labels: their own, or those that a model has written under `made`."""

    def __init__(self, examples: Sequence[Example], made: Path) -> None:
        self._entries: list[_Entry] = []
        posed, cloth, scenery = [], [], []
        for example in examples:
            source, file = kind(example), made_file(made, example)
            if source not in ("labels", "nothing") and not file.exists():
                continue
            entry = _Entry(example, file if file.exists() else None)
            figure = entry.load()
            areas = np.bincount(figure.labels.ravel(), minlength=256)
            if source != "nothing" and not areas[1:IGNORE].any():
                continue
            emphasis = max([1.0, *(factor for name, factor in EMPHASIS.items() if areas[ID[name]] and figure.worn)])
            entry.weight = RATE[source] * emphasis
            self._entries.append(entry)
            posed.append(example.joints is not None)
            cloth.append(areas[ID["top"] : ID["legwear"]].max() > 10_000)
            scenery.append({"nothing": 8, "labels": 1}.get(source, 0) / entry.weight)
        if not self._entries:
            raise DresscutError("no photo has labels to train on")
        self.has_joints = any(posed)
        self._posed, self._cloth, self._scenery = np.array(posed), np.array(cloth), np.array(scenery)

    def __len__(self) -> int:
        return len(self._entries)

    def draw(self, rng: np.random.Generator, among: np.ndarray | float = 1.0) -> Figure:
        """A random figure; `among` multiplies the chances."""
        chances = np.array([entry.weight for entry in self._entries]) * (among if np.any(among) else 1.0)
        return self._entries[rng.choice(len(chances), p=chances / chances.sum())].load()

    def draw_posed(self, rng: np.random.Generator) -> Figure:
        """A person whose joints are known."""
        return self.draw(rng, self._posed)

    def draw_cloth(self, rng: np.random.Generator) -> Figure:
        """A figure with a large garment to take fabric from."""
        return self.draw(rng, self._cloth)

    def draw_scenery(self, rng: np.random.Generator) -> Figure:
        """A figure whose background can stand behind another."""
        return self.draw(rng, self._scenery)


def made_file(folder: Path, example: Example) -> Path:
    """Where the labels that a model makes for a photo are kept. Photos of two sets may share an id."""
    return folder / f"{example.image.stem}-{zlib.crc32(str(example.image.resolve()).encode()):08x}.png"


def save_made(folder: Path, example: Example, labels: np.ndarray) -> None:
    """Keep a label map that a model made."""
    with atomic_file(made_file(folder, example)) as file:
        Image.fromarray(labels).save(file, "PNG")
