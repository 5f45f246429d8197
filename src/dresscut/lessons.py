"""Finding photos and their masks in a folder, to teach from."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dresscut.dataset import read_examples
from dresscut.errors import DresscutError
from dresscut.names import CLASSES
from dresscut.photo import find_photos, read_photo


def read_lessons(path: Path, name: str, label: str | None = None) -> Iterator[tuple[Any, Any]]:
    """(photo, mask) pairs from a COCO file, a label folder, or a folder of photos with masks or cut-outs beside them.

    label: what the data calls the item, if not `name`.
    """
    wanted = (label or name).strip().lower()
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
    for file in files:
        if owners := [photo for photo in files if _is_mask_of(file, photo)]:
            masks.setdefault(
                min(owners, key=lambda photo: (len(photo.stem), photo.suffix.lower() == ".png")), []
            ).append(file)
    taken = {mask for group in masks.values() for mask in group}
    for photo in (file for file in files if file not in taken):
        offered = masks.get(photo, [])
        if len(offered) > 1:
            offered = [mask for mask in offered if wanted in mask.stem.lower()[len(photo.stem) :].split(".")] or offered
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


def _is_mask_of(file: Path, photo: Path) -> bool:
    if file.parent != photo.parent or file == photo or not file.stem.startswith(photo.stem):
        return False
    rest = file.stem[len(photo.stem) :].lower()
    if not rest:
        return file.suffix.lower() == ".png"
    return rest in ("_mask", "-mask", " mask", ".mask") or (rest[0] == "." and file.suffix.lower() in (".png", ".webp"))
