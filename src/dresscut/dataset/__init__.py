"""Labelled photos, from a label folder or a COCO file, for evaluating, training and teaching."""

from pathlib import Path

from dresscut.dataset.example import IGNORE, Example
from dresscut.dataset.folder import read_folder
from dresscut.dataset.masks import read_label_map, read_mask
from dresscut.errors import DresscutError

__all__ = ["IGNORE", "Example", "read_examples", "read_label_map", "read_mask"]


def read_examples(path: str | Path, labels: str = "labels") -> list[Example]:
    """Read a label folder, or a COCO file (or the folder that holds it as coco.json).

    `labels` names the subfolder of label maps: "labels" goes with classes.txt, "X-labels" with X-classes.txt.
    """
    path = Path(path)
    if (path / "images").is_dir():
        return read_folder(path, labels)
    if (path / "coco.json").is_file():
        path /= "coco.json"
    if not path.is_file():
        raise DresscutError(f"{path}: expected a COCO file or a folder with images/ in it")
    from dresscut.dataset.coco import read_coco  # pydantic is slow to load

    return read_coco(path)
