"""Labelled photos, from a label folder or a COCO file, for evaluating, training and teaching."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from dresscut.errors import DresscutError
from dresscut.names import CLASSES, JOINTS
from dresscut.photo import find_photos
from dresscut.table import read_table

IGNORE = 255


@dataclass(frozen=True, eq=False)
class Example:
    """One photo and what is known about it.

    subject: its word in index.csv, or None. tags: the classes that it shows, where only those are known.
    classes: the names of the ids in `labels()`.
    joints: float, 14 x 2 (x, y) in the order of `names.JOINTS`, or None.
    labels: reads a class id per pixel (uint8, 255 to ignore), or is None if the photo has no label map.
    mask: reads the subject's garment alone (bool), or is None if the photo has no mask.
    """

    id: str
    image: Path
    subject: str | None = None
    tags: tuple[str, ...] = ()
    classes: tuple[str, ...] = CLASSES
    joints: np.ndarray | None = field(default=None, repr=False)
    labels: Callable[[], np.ndarray] | None = field(default=None, repr=False)
    mask: Callable[[], np.ndarray] | None = field(default=None, repr=False)

    def truth(self, name: str) -> np.ndarray | None:
        """The pixels of one class, or None if this example does not say."""
        if self.labels and name in self.classes:
            return self.labels() == self.classes.index(name)
        if self.mask and self.subject in (name, None):
            return self.mask()
        return None


def read_examples(path: str | Path, labels: str = "labels") -> list[Example]:
    """Read a label folder, or a COCO file (or the folder that holds it as coco.json).

    `labels` names the subfolder of label maps: "labels" goes with classes.txt, "X-labels" with X-classes.txt.
    """
    path = Path(path)
    if not (path / "images").is_dir() and (path / "coco.json").is_file():
        path /= "coco.json"
    if path.is_file():
        return _read_coco(path)
    if not (path / "images").is_dir():
        raise DresscutError(f"{path}: expected a COCO file or a folder with images/ in it")
    classes = _read_classes(path / f"{labels.removesuffix('labels')}classes.txt")
    index, joints = _read_rows(path / "index.csv"), _read_rows(path / "joints.csv")
    label_files, mask_files = _by_id(path / labels), _by_id(path / "masks")
    examples = [
        Example(
            name,
            image,
            subject=index.get(name, {}).get("subject", "").lower() or None,
            tags=tuple(index.get(name, {}).get("tags", "").lower().split()),
            classes=classes,
            joints=_joints(joints[name], path / "joints.csv") if name in joints else None,
            labels=partial(read_label_map, label_files[name], len(classes)) if name in label_files else None,
            mask=partial(read_mask, mask_files[name]) if name in mask_files else None,
        )
        for name, image in _by_id(path / "images").items()
    ]
    if not examples:
        raise DresscutError(f"{path / 'images'} holds no photos")
    return examples


def read_label_map(path: Path, count: int) -> np.ndarray:
    """A grey or palette image of class ids below `count`, or 255, as uint8."""
    ids = np.asarray(_open(path))
    if ids.ndim != 2:
        raise DresscutError(f"{path}: expected one class id per pixel (grey or palette), got a colour image")
    if (unknown := ids[(ids >= count) & (ids != IGNORE)]).size:
        raise DresscutError(f"{path}: class id {unknown[0]} is past the {count} classes that are named")
    return ids.astype(np.uint8)


def read_mask(source: Any) -> np.ndarray:
    """A mask as bools, from a path, a PIL image or an array: what is opaque in a cut-out, otherwise what is bright."""
    image = source if isinstance(source, np.ndarray | Image.Image) else _open(source)
    if isinstance(image, Image.Image):
        plain = not image.has_transparency_data and (len(image.getbands()) == 1 and image.mode != "P")
        image = np.asarray(image if plain else image.convert("RGBA"))
    if image.ndim == 3:
        cut_out = image.shape[2] == 4 and image[..., 3].min() < 255
        image = image[..., 3] if cut_out else image[..., :3].max(axis=2)
    return image > image.max() / 2


def _open(path: Any) -> Image.Image:
    try:
        with Image.open(path) as image:
            return ImageOps.exif_transpose(image)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise DresscutError(f"{path}: cannot be read as a mask: {error}") from error


def _by_id(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in find_photos(folder) if folder.is_dir() else ():
        name = file.relative_to(folder).with_suffix("").as_posix()
        if files.setdefault(name, file) != file:
            raise DresscutError(f"{files[name]} and {file.name} have the same id; rename one")
    return files


def _read_classes(path: Path) -> tuple[str, ...]:
    if not path.is_file():
        return CLASSES
    return tuple(line.strip().lower() for line in path.read_text("utf-8-sig").splitlines() if line.strip())


def _read_rows(path: Path) -> dict[str, dict[str, str]]:
    if not path.is_file():
        return {}
    rows = list(read_table(path, required=["id"]).rows)
    if bad := next((row for row in rows if row.problem), None):
        raise DresscutError(f"{path}, row {bad.number}: {bad.problem}")
    return {row.cells["id"]: row.cells for row in rows}


def _joints(row: dict[str, str], path: Path) -> np.ndarray:
    try:
        return np.array([[float(row[f"{joint}_{axis}"]) for axis in "xy"] for joint in JOINTS])
    except (KeyError, ValueError) as error:
        raise DresscutError(f"{path}: the row of {row['id']} lacks a number: {error}") from error


def _read_coco(path: Path) -> list[Example]:
    try:
        coco = json.loads(path.read_bytes())
        names = {category["id"]: category["name"].strip().lower() for category in coco["categories"]}
        classes = tuple(dict.fromkeys([*CLASSES, *names.values()]))
        shapes = defaultdict(list)
        for annotation in coco["annotations"]:
            shapes[annotation["image_id"]].append(
                (classes.index(names[annotation["category_id"]]), annotation["segmentation"])
            )
        if len(classes) > IGNORE:
            raise DresscutError(f"{path}: {len(names)} categories are more than a label map holds")
        return [
            Example(
                image["file_name"],
                _coco_photo(path, image["file_name"]),
                classes=classes,
                labels=partial(_paint, shapes[image["id"]], image["height"], image["width"]),
            )
            for image in coco["images"]
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise DresscutError(f"{path}: not a COCO file with masks ({type(error).__name__}: {error})") from error


def _coco_photo(path: Path, name: str) -> Path:
    places = [path.parent / name, path.parent / "images" / name, path.parent.parent / "images" / name, Path(name)]
    for place in places:
        if place.is_file():
            return place
    raise DresscutError(f"{path}: its photo {name} is neither beside it nor in images/")


def _paint(shapes: list[tuple[int, Any]], height: int, width: int) -> np.ndarray:
    """Polygons and run-length masks as one label map; where two overlap, the smaller is on top."""
    from pycocotools import mask as rle

    def encoded(shape: Any) -> Any:
        if isinstance(shape, list):
            return rle.merge(rle.frPyObjects(shape, height, width))
        return rle.frPyObjects(shape, height, width) if isinstance(shape["counts"], list) else shape

    labels = np.zeros((height, width), np.uint8)
    for index, shape in sorted(((i, encoded(s)) for i, s in shapes if s), key=lambda pair: -int(rle.area(pair[1]))):
        labels[rle.decode(shape).view(bool)] = index
    return labels
