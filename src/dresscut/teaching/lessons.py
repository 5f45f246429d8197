"""Finding photos and their masks in a folder, to teach from."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dresscut.dataset import read_examples
from dresscut.dataset.example import plain_name
from dresscut.errors import DresscutError
from dresscut.names import CLASSES
from dresscut.photo import find_photos, read_photo


def read_lessons(path: Path, name: str, label: str | None = None) -> Iterator[tuple[Any, Any]]:
    """(photo, mask) pairs from a COCO file, a label folder, or a folder of photos with masks or cut-outs beside them.

    label: what the data calls the item, if not `name`.
    """
    wanted = plain_name(label or name)
    if path.is_dir() and not (path / "images").is_dir() and not (path / "coco.json").is_file():
        yield from _side_by_side(path, wanted)
        return
    examples = read_examples(path)
    if not any(example.mask or wanted in example.classes for example in examples):
        raise DresscutError(f"{path} has no masks and no class {wanted!r}; --label says what it calls the item")
    for example in examples:
        if (truth := example.truth(wanted)) is None and example.mask is None:
            raise DresscutError(f"{example.image} has no mask; a counter-example needs an empty one")
        yield example.image, example.mask() if truth is None and example.mask else truth


def _side_by_side(folder: Path, wanted: str) -> Iterator[tuple[Any, Any]]:
    """X.jpg goes with X.ANYTHING.png, X_mask.png or X.png. A cut-out with no photo is its own photo."""
    files = list(find_photos(folder))
    masks: dict[Path, list[Path]] = {}
    by_stem: dict[tuple[Path, str], list[Path]] = {}
    for file in files:
        by_stem.setdefault((file.parent, file.stem), []).append(file)
    for file in files:
        named = (photo for stem in _photo_stems(file) for photo in by_stem.get((file.parent, stem), ()))
        if candidates := [photo for photo in named if photo != file]:
            masks.setdefault(
                min(candidates, key=lambda photo: (len(photo.stem), photo.suffix.lower() == ".png")), []
            ).append(file)
    taken = {mask for group in masks.values() for mask in group}
    for photo in (file for file in files if file not in taken):
        offered = masks.get(photo, [])
        if len(offered) > 1:
            offered = [
                mask for mask in offered if wanted in plain_name(mask.stem[len(photo.stem) :]).split(".")
            ] or offered
        if len(offered) > 1:
            raise DresscutError(
                f"{photo} has several masks ({', '.join(mask.name for mask in offered)}); "
                f"--label picks one by its class, such as {CLASSES[3]}"
            )
        if not offered and read_photo(photo).alpha is None:
            raise DresscutError(
                f"{photo} has no mask, such as {photo.stem}.mask.png; a counter-example needs an empty one"
            )
        yield photo, offered[0] if offered else photo


def _photo_stems(file: Path) -> Iterator[str]:
    """The stems of the photos that a file could be the mask of."""
    stem, suffix = file.stem, file.suffix.lower()
    if suffix == ".png":
        yield stem
    if stem[-5:].lower() in ("_mask", "-mask", " mask", ".mask"):
        yield stem[:-5]
    if suffix in (".png", ".webp"):
        yield from (stem[:index] for index, letter in enumerate(stem) if letter == ".")
