"""Reads an export with its consumer's own code, in a process of its own: readers.py FORMAT FOLDER RESULT.npz"""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np


def yolo(out):
    from ultralytics.data.base import BaseDataset
    from ultralytics.data.utils import img2label_paths, polygon2mask, verify_image_label
    from ultralytics.utils import YAML

    data = YAML.load(out / "yolo/data.yaml")
    dataset = SimpleNamespace(prefix="", fraction=1)
    train, val = (BaseDataset.get_img_files(dataset, out / "yolo" / data[split]) for split in ("train", "val"))
    images = sorted(train + val)
    for image, labels in zip(images, img2label_paths(images), strict=True):
        _, rows, shape, rings, _, missing, _, _, corrupt, message = verify_image_label(
            (image, labels, "", False, len(data["names"]), 0, 0, False)
        )
        assert not (missing or corrupt), message
        masks = [polygon2mask(shape, [(ring * shape[::-1]).ravel()]) for ring in rings]
        yield [(data["names"][int(row[0])], mask) for row, mask in zip(rows, masks, strict=True)]


def labelme(out):
    from labelme._label_file import read_label_file
    from labelme.utils import img_data_to_arr, shapes_to_label

    for path in sorted((out / "labelme").rglob("*.json")):
        file = read_label_file(str(path))
        size = img_data_to_arr(file.image_data).shape
        yield [(shape["label"], shapes_to_label(size, [shape], {shape["label"]: 1})[0]) for shape in file.shapes]


def cvat(out):
    from datumaro import AnnotationType, Dataset

    shutil.unpack_archive(out / "cvat.zip", folder := Path(sys.argv[3]).with_name("cvat"))
    dataset = Dataset.import_from(str(folder), "voc_instance_segmentation")
    names = dataset.categories()[AnnotationType.label]
    for item in dataset:
        yield [
            (names[mask.label].name, mask.image)
            for mask in sorted(item.annotations, key=lambda m: m.group)
            if mask.label
        ]


def label_studio(out):
    from label_studio_sdk.converter.brush import decode_rle
    from label_studio_sdk.label_interface import LabelInterface

    interface = LabelInterface((out / "label-studio/config.xml").read_text())
    for task in json.loads((out / "label-studio/tasks.json").read_text()):
        (prediction,) = task["predictions"]
        assert interface.validate_prediction(prediction)
        yield [
            (
                region["value"]["brushlabels"][0],
                decode_rle(region["value"]["rle"]).reshape(region["original_height"], -1, 4)[..., 3],
            )
            for region in prediction["result"]
        ]


if __name__ == "__main__":
    photos = list(globals()[sys.argv[1].replace("-", "_")](Path(sys.argv[2])))
    labels, masks = zip(*(garment for photo in photos for garment in photo), strict=True)
    np.savez(sys.argv[3], photos=len(photos), labels=labels, masks=np.array(masks) > 0)
