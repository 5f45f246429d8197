import json

import numpy as np
import pytest
from PIL import Image

from dresscut import DresscutError
from dresscut.dataset import read_examples, read_mask

MASK = np.arange(48).reshape(6, 8) % 5 == 0


@pytest.fixture
def folder(tmp_path):
    for name, image in {"images/a.JPG": Image.new("RGB", (8, 6)), "masks/a.png": Image.fromarray(MASK)}.items():
        (tmp_path / name).parent.mkdir()
        image.save(tmp_path / name)
    return tmp_path


@pytest.mark.parametrize(
    "text", ["id,subject\na,dress\n", "\ufeffID;Subject\r\n\r\na;Dress\r\n", "My photos\nsubject\tid\ndress\ta\n"]
)
def test_an_index_as_spreadsheets_save_it(folder, text):
    (folder / "index.csv").write_text(text, "utf-8")
    (example,) = read_examples(folder)
    assert example.subject == "dress"
    assert np.array_equal(example.truth("dress"), MASK)
    assert example.truth("skirt") is None


@pytest.mark.parametrize(
    "mask",
    [
        MASK,
        MASK.astype(np.uint8),
        Image.fromarray(MASK * np.uint8(255)),
        Image.fromarray(MASK * np.uint16(65535)),
        Image.fromarray(MASK[..., None] * np.uint8([128, 0, 0])).convert("P"),
        Image.fromarray(MASK[..., None] * np.uint8([0, 0, 0, 255])),
    ],
    ids=["bool", "0 and 1", "grey", "16-bit", "palette", "black cut-out"],
)
def test_every_kind_of_mask_reads_the_same(mask):
    assert np.array_equal(read_mask(mask), MASK)


def test_a_label_past_the_classes_is_an_error(folder):
    (folder / "labels").mkdir()
    Image.fromarray(MASK * np.uint8(40)).save(folder / "labels/a.png")
    with pytest.raises(DresscutError, match="class id 40"):
        read_examples(folder)[0].labels()


def test_coco_polygons_and_runs(folder):
    shapes = [[[0, 0, 8, 0, 8, 6, 0, 6]], {"size": [6, 8], "counts": [6, 6, 36]}]
    coco = {
        "images": [{"id": 7, "file_name": "a.JPG", "width": 8, "height": 6}],
        "categories": [{"id": 0, "name": "Dress"}, {"id": 1, "name": "sash"}],
        "annotations": [{"image_id": 7, "category_id": n, "segmentation": shape} for n, shape in enumerate(shapes)],
    }
    (folder / "set.json").write_text(json.dumps(coco))
    (example,) = read_examples(folder / "set.json")
    assert example.truth("sash")[:, 1].all()
    assert example.truth("dress").sum() == 42


def test_neither_a_folder_nor_coco(tmp_path):
    (tmp_path / "x.json").write_text("[]")
    for path in (tmp_path, tmp_path / "x.json"):
        with pytest.raises(DresscutError, match="COCO"):
            read_examples(path)
