"""Labelled photos from a COCO file."""

import json
import os
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, PositiveInt, StringConstraints, ValidationError

from dresscut.dataset.coco_shapes import Shape, checked_shape, paint
from dresscut.dataset.example import IGNORE, Example, plain_name
from dresscut.errors import DresscutError
from dresscut.names import CLASSES
from dresscut.photo import MAX_PIXELS

_Id = Annotated[int | str, Field(union_mode="left_to_right")]  # so that 7, 7.0 and "7" are one


class _File(BaseModel):
    images: list[Any]
    categories: list[Any]
    annotations: list[Any]


class _Image(BaseModel):
    id: _Id
    file_name: str
    width: PositiveInt
    height: PositiveInt


class _Category(BaseModel):
    id: _Id
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(plain_name)]


class _Annotation(BaseModel):
    image_id: _Id
    category_id: _Id
    segmentation: Any


def read_coco(path: Path) -> list[Example]:
    """Its photos, each with a label map painted from its polygons and masks. The whole file is checked first."""
    with _checking(path, "not a COCO file"):
        coco = _File.model_validate(json.loads(path.read_bytes()))
    names, images = _class_names(path, coco.categories), _images(path, coco.images)
    classes = tuple(dict.fromkeys([*CLASSES, *names.values()]))
    if len(classes) > IGNORE:
        raise DresscutError(f"{path}: {len(names)} categories are more than a label map holds")
    shapes: dict[int | str, list[tuple[int, Shape]]] = {id: [] for id in images}
    for index, fields in enumerate(coco.annotations):
        with _checking(path, title := _title("annotation", index, fields)):
            annotation = _Annotation.model_validate(fields)
            if annotation.category_id not in names:
                raise ValueError(f"no category has the id {annotation.category_id!r}")
        if image := images.get(annotation.image_id):  # a split is often made by shortening only the list of images
            with _checking(path, f"{title} of {image.file_name}: segmentation"):
                if shape := checked_shape(annotation.segmentation, image.height, image.width):
                    shapes[image.id].append((classes.index(names[annotation.category_id]), shape))
    if coco.annotations and not any(shapes.values()):
        raise DresscutError(f"{path}: no annotation gives one of its images a polygon or a mask; boxes are not enough")
    return [
        Example(
            image.file_name,
            _photo(path, image.file_name),
            classes=classes,
            labels=partial(paint, shapes[id], image.height, image.width),
        )
        for id, image in images.items()
    ]


def _class_names(path: Path, categories: list[Any]) -> dict[int | str, str]:
    names: dict[int | str, str] = {}
    for index, fields in enumerate(categories):
        with _checking(path, _title("category", index, fields)):
            category = _Category.model_validate(fields)
            if names.setdefault(category.id, category.name) != category.name:
                raise ValueError(f"it is named both {names[category.id]!r} and {category.name!r}")
    return names


def _images(path: Path, listed: list[Any]) -> dict[int | str, _Image]:
    images: dict[int | str, _Image] = {}
    for index, fields in enumerate(listed):
        with _checking(path, _title("image", index, fields)):
            image = _Image.model_validate(fields)
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"{image.width} x {image.height} is over the limit of {MAX_PIXELS / 1e6:g} megapixels")
            if images.setdefault(image.id, image) != image:
                raise ValueError(f"{images[image.id].file_name} and {image.file_name} both have this id")
    if not images:
        raise DresscutError(f"{path} lists no images")
    return images


def _photo(path: Path, name: str) -> Path:
    for spelled in (name, name.replace("\\", "/")):
        for folder in (path.parent, path.parent / "images", path.parent.parent / "images", Path()):
            if os.path.isfile(folder / spelled):
                return folder / spelled
    raise DresscutError(f"{path}: its photo {name} is neither beside it nor in images/")


def _title(kind: str, index: int, fields: object) -> str:
    """How a user finds an entry: by its id, or else by its place in the list."""
    if isinstance(fields, dict) and "id" in fields:
        return f"{kind} {reprlib.repr(fields['id'])}"
    return f"the {kind} at index {index}"


@contextmanager
def _checking(path: Path, part: str) -> Iterator[None]:
    """Turns a fault in one part of the file into a line that names both."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f": {step}" for step in first["loc"])
        expected = "expected a JSON object" if first["type"] == "model_type" else first["msg"].lower()
        fault = " is missing" if first["type"] == "missing" else f": {expected}, got {reprlib.repr(first['input'])}"
        raise DresscutError(f"{path}: {part}{place}{fault}") from error
    except (ValueError, RecursionError) as error:
        raise DresscutError(f"{path}: {part}: {error}") from error
