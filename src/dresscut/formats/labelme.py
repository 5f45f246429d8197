"""The JSON files of the LabelMe app."""

import base64
from collections.abc import Sequence
from typing import Any

from dresscut._image.encoding import encode
from dresscut.formats.masks import chosen
from dresscut.result import Garment, Segmentation


def labelme_document(
    result: Segmentation, image_path: str, garments: Sequence[Garment] | None = None
) -> dict[str, Any]:
    """Each garment as a shape of type "mask", which keeps holes and pieces. `image_path` is from the JSON file."""
    return {
        "version": "5.4.0",  # the first with mask shapes
        "flags": {},
        "shapes": [
            {
                "label": garment.label,
                "points": [list(garment.box[:2]), [garment.box[2] - 1, garment.box[3] - 1]],
                "group_id": index,
                "description": "",
                "shape_type": "mask",
                "flags": {},
                "mask": base64.b64encode(encode(garment.crop)).decode(),
            }
            for index, garment in enumerate(chosen(result, garments))
        ],
        "imagePath": image_path,
        "imageData": None,
        "imageHeight": result.height,
        "imageWidth": result.width,
    }
