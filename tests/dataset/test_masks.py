import numpy as np
import pytest
from PIL import Image

from dresscut import DresscutError
from dresscut.dataset import read_label_map, read_mask

MASK = np.arange(48).reshape(6, 8) % 5 == 0


@pytest.mark.parametrize(
    "mask",
    [
        MASK,
        MASK.astype(np.uint8),
        Image.fromarray(MASK * np.uint8(255)),
        Image.fromarray(MASK * np.uint16(65535)),
        Image.fromarray(MASK[..., None] * np.uint8([128, 0, 0])).convert("P"),
        Image.fromarray(MASK[..., None] * np.uint8([0, 0, 0, 255])),
        np.where(MASK, 1, np.nan),
        np.dstack([MASK] * 3 + [np.ones((6, 8))]),
    ],
    ids=["bool", "0 and 1", "grey", "16-bit", "palette", "black cut-out", "NaN", "opaque floats"],
)
def test_every_kind_of_mask_reads_the_same(mask):
    assert np.array_equal(read_mask(mask), MASK)


@pytest.mark.parametrize("mask", [np.zeros(5), np.zeros((0, 5)), np.zeros((3, 9, 9)), MASK.astype(str), [[1]], b"x"])
def test_what_is_no_mask_is_refused(mask):
    with pytest.raises(DresscutError, match="mask"):
        read_mask(mask)


@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA", "LA", "I", "F"])
def test_every_kind_of_label_map_reads_the_same(tmp_path, mode):
    Image.fromarray(MASK * np.uint8(5)).convert(mode).save(tmp_path / "a.tif")
    assert np.array_equal(read_label_map(tmp_path / "a.tif", 17), MASK * 5)


@pytest.mark.parametrize("id", [np.uint8(40), np.uint16(300), np.int32(-1), np.float32(0.5), np.float32("nan")])
def test_an_id_that_has_no_class_is_named(tmp_path, id):
    Image.fromarray(MASK * id).save(tmp_path / "a.tif")
    with pytest.raises(DresscutError, match=f"a.tif: class id {id} "):
        read_label_map(tmp_path / "a.tif", 17)
