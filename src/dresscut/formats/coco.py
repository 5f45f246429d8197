"""COCO, with masks as run-length encodings."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np
from pycocotools import mask as coco_mask

from dresscut.formats.masks import chosen
from dresscut.names import CLASSES, NOT_GARMENTS
from dresscut.result import Garment, Segmentation


def encode_rle(mask: np.ndarray) -> dict[str, Any]:
    """A bool mask as COCO's compressed RLE, ready for JSON: `{"size": [height, width], "counts": text}`."""
    return _rle(np.ascontiguousarray(mask, bool), (0, 0), mask.shape)


def garment_rle(result: Segmentation, garment: Garment) -> dict[str, Any]:
    """`encode_rle(garment.mask)`, in a time that follows the garment's size and not the photo's."""
    return _rle(garment.crop, garment.box[:2], result.region_map.shape)


def _rle(crop: np.ndarray, corner: tuple[int, int], shape: tuple[int, ...]) -> dict[str, Any]:
    """pycocotools finds runs only in a whole, transposed mask, so they are found here and it compresses them."""
    padded = np.pad(crop, ((1, 1), (0, 0)))
    rows, columns = np.divmod(np.flatnonzero(padded[1:] != padded[:-1]), crop.shape[1])
    # A run that goes on from the foot of one column to the head of the next changes twice at one place.
    places, times = np.unique((columns + corner[0]) * shape[0] + rows + corner[1], return_counts=True)
    counts = np.trim_zeros(np.diff(places[times == 1], prepend=0, append=shape[0] * shape[1]), "b")
    packed = coco_mask.frPyObjects({"size": list(shape), "counts": counts}, *shape)
    return {"size": list(shape), "counts": packed["counts"].decode()}


def coco_entry(result: Segmentation, file_name: str, garments: Sequence[Garment] | None = None) -> dict[str, Any]:
    """One photo and its annotations, still without ids, for `write_coco`."""
    return {
        "image": {"file_name": file_name, "width": result.width, "height": result.height},
        "classes": result.classes,
        "annotations": [
            {
                "label": garment.label,
                "segmentation": garment_rle(result, garment),
                "area": garment.area,
                "bbox": [*garment.box[:2], garment.box[2] - garment.box[0], garment.box[3] - garment.box[1]],
                "iscrowd": 0,
                "score": round(garment.score, 4),
                "person": garment.person,
            }
            for garment in chosen(result, garments)
        ],
    }


def write_coco(file: IO[bytes], entries: Iterable[dict[str, Any]]) -> None:
    """Write a COCO file, holding one entry's masks at a time. A category's id is its index in `result.classes`."""
    ids = {name: index for index, name in enumerate(CLASSES)}
    images: list[dict[str, Any]] = []

    def annotations() -> Iterator[dict[str, Any]]:
        for entry in entries:
            images.append({"id": len(images) + 1, **entry["image"]})
            for name in entry["classes"]:
                ids.setdefault(name, len(ids))
            for annotation in entry["annotations"]:
                fields = {key: value for key, value in annotation.items() if key != "label"}
                yield {"image_id": len(images), "category_id": ids[annotation["label"]], **fields}

    file.write(b'{"info": {"description": "Garments, model-labelled by dresscut"}, "licenses": [],\n"annotations": ')
    write_json_list(file, ({"id": id, **annotation} for id, annotation in enumerate(annotations(), 1)))
    file.write(b',\n"images": ')
    write_json_list(file, images)
    file.write(b',\n"categories": ')
    names = (name for name in ids if name not in NOT_GARMENTS)
    write_json_list(file, ({"id": ids[name], "name": name, "supercategory": "garment"} for name in names))
    file.write(b"}\n")


def write_json_list(file: IO[bytes], items: Iterable[Any]) -> None:
    """Write a JSON list an item at a time, one to a line."""
    file.write(b"[")
    for index, item in enumerate(items):
        file.write((b",\n" if index else b"\n") + json.dumps(item, separators=(",", ":")).encode())
    file.write(b"\n]")
