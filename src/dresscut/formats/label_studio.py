"""Label Studio's tasks, with brush masks as predictions."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from dresscut._image.drawing import class_colour
from dresscut._util.runs import run_starts
from dresscut.formats.masks import chosen
from dresscut.names import NOT_GARMENTS
from dresscut.result import Garment, Segmentation

_LENGTH_WIDTHS = (3, 4, 8, 16)
_LONGEST_RUN = 2**16


def label_studio_task(
    result: Segmentation, image_url: str, garments: Sequence[Garment] | None = None
) -> dict[str, Any]:
    """A task whose prediction fits the interface of `label_studio_config`."""
    garments = chosen(result, garments)
    regions = [
        {
            "id": f"garment{index}",
            "type": "brushlabels",
            "from_name": "tag",
            "to_name": "image",
            "original_width": result.width,
            "original_height": result.height,
            "image_rotation": 0,
            "score": round(garment.score, 4),
            "value": {"format": "rle", "rle": brush_rle(garment.mask), "brushlabels": [garment.label]},
        }
        for index, garment in enumerate(garments)
    ]
    score = round(min((garment.score for garment in garments), default=0), 4)
    prediction = {"model_version": "dresscut", "score": score, "result": regions}
    return {"data": {"image": image_url}, "predictions": [prediction]}


def label_studio_config(classes: Sequence[str]) -> str:
    """The XML of a project's labelling interface."""
    labels = "".join(
        f'    <Label value="{escape(name)}" background="#{bytes(class_colour(index)).hex()}"/>\n'
        for index, name in enumerate(classes)
        if name not in NOT_GARMENTS
    )
    image = '<Image name="image" value="$image" zoom="true"/>'
    return f'<View>\n  {image}\n  <BrushLabels name="tag" toName="image">\n{labels}  </BrushLabels>\n</View>\n'


def brush_rle(mask: np.ndarray) -> list[int]:
    """A bool mask in Label Studio's own run-length code, which describes RGBA values row by row. It is not COCO's."""
    flat = mask.ravel()
    bounds = 4 * np.append(run_starts(flat), flat.size)
    bounds = np.union1d(bounds, np.arange(0, bounds[-1], _LONGEST_RUN))
    # Every run is a repeat (1), with the widest length (11), then that length less one and the value: 27 bits.
    runs = 0b111 << 24 | (np.diff(bounds) - 1) << 8 | flat[bounds[:-1] // 4] * 255
    header = [_bits([4 * flat.size], 32), _bits([8 - 1], 5), _bits([width - 1 for width in _LENGTH_WIDTHS], 4)]
    return np.packbits(np.concatenate([*header, _bits(runs, 27)])).tolist()


def _bits(values: Sequence[int] | np.ndarray, width: int) -> np.ndarray:
    return np.unpackbits(np.asarray(values, ">u4").view(np.uint8).reshape(-1, 4), axis=1)[:, -width:].ravel()
