import copy
import json
import os

import numpy as np
import pytest
from damage import result_or_one_line, spoiled_bytes, spoiled_documents
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask

from dresscut import DresscutError
from dresscut.dataset import read_examples
from dresscut.dataset.coco_shapes import checked_shape, paint
from dresscut.formats.coco import encode_rle

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
SQUARE = [0, 0, 8, 0, 8, 6, 0, 6]
SHAPES = [[SQUARE], {"size": [6, 8], "counts": [6, 6, 36]}, {"size": [6, 8], "counts": "l06>"}]
COCO = {
    "images": [{"id": 7, "file_name": "a.JPG", "width": 8, "height": 6}],
    "categories": [{"id": 0, "name": "Dress"}, {"id": 1, "name": "sash"}, {"id": 2, "name": "bag"}],
    "annotations": [{"id": 40 + n, "image_id": 7, "category_id": n, "segmentation": s} for n, s in enumerate(SHAPES)],
}


@pytest.fixture(scope="module", autouse=True)
def capped_memory():
    """So that a fault which reaches pycocotools ends the tests and not the machine."""
    resource, psutil = pytest.importorskip("resource"), pytest.importorskip("psutil")
    before = resource.getrlimit(resource.RLIMIT_AS)
    cap = psutil.Process().memory_info().vms + 2**31
    if before[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coco")
    (folder / "sub").mkdir()
    for name in ("a.JPG", "sub/a.JPG", os.fsdecode(b"\xe9.jpg")):
        (folder / name).touch()

    def labels(content):
        (folder / "set.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        (example,) = read_examples(folder / "set.json")
        return np.array(example.classes)[example.labels()]

    return labels


def changed(part, **fields):
    coco = copy.deepcopy(COCO)
    coco[part][0] |= fields
    return coco


def test_polygons_and_runs_with_the_smaller_on_top(read):
    names = read(COCO)
    assert (names[:, 1] == "sash").all() and (names == "bag").sum() == 6 and (names == "dress").sum() == 36


@pytest.mark.parametrize(
    "coco",
    [
        changed("images", width=8.0, height=6.0, id=7.0),
        changed("images", width="8", id="7"),
        changed("images", file_name="sub\\a.JPG"),
        changed("images", file_name=os.fsdecode(b"\xe9.jpg")),
        changed("annotations", segmentation=SQUARE),
        changed("annotations", segmentation=[[1, 1, 3, 3], [], SQUARE]),
        changed("annotations", segmentation=[[-2, -2, 10, -2, 10, 9, -2, 9]]),
        changed("annotations", segmentation={"size": [6.0, 8.0], "counts": [0.0, 48.0]}),
        json.dumps(COCO).encode("utf-8-sig"),
        json.dumps(COCO).encode("utf-16"),
    ],
)
def test_other_tools_spellings_read_the_same(read, coco):
    assert np.array_equal(read(coco), read(COCO))


@pytest.mark.parametrize(
    ("segmentation", "says"),
    [
        ([[0, 0, float("nan"), 0, 8, 6]], r"\[0\]\[2\]: .*finite number, got nan"),
        ([[0, 0, None, 0, 8, 6]], "number, got None"),
        ([[0, 0, 4e8, 0, 8, 6]], "far outside"),
        ([[0, 0, 8, 6] * 130_000], "outline is over the limit"),
        ([SQUARE[:-1]], "7 numbers"),
        ([[0, 0], [8, 0], [8, 6]], "lists points"),
        ([[0.1, 0.1, 0.9, 0.1, 0.9, 0.9]], "between 0 and 1"),
        (None, "expected a list of polygons"),
        ({"size": [8, 6], "counts": [48]}, "height and width"),
        ({"size": [6, 8], "counts": [6, 600]}, "add up"),
        ({"size": [6, 8], "counts": [6]}, "add up"),
        ({"size": [6, 8], "counts": [50, -2]}, "got -2"),
        ({"size": [6, 8], "counts": "l0Y9>"}, "add up"),
        ({"size": [6, 8], "counts": "l06o"}, "run-length code"),
    ],
)
def test_a_bad_shape_names_its_annotation(read, segmentation, says):
    with pytest.raises(DresscutError, match=rf"annotation 40 of a\.JPG: segmentation.*{says}"):
        read(changed("annotations", segmentation=segmentation))


@pytest.mark.parametrize(
    ("coco", "says"),
    [
        (changed("images", width=8.5), "image 7: width: .*got 8.5"),
        (changed("images", width=10**5, height=10**5), "image 7: .*over the limit"),
        (changed("annotations", category_id=9), "annotation 40: no category has the id 9"),
        (changed("categories", id=1), "category 1: it is named both"),
        ({**COCO, "images": [*COCO["images"], {**COCO["images"][0], "file_name": "b"}]}, "a.JPG and b both have"),
        ({**COCO, "annotations": [{"image_id": 7, "category_id": 0}]}, "at index 0: segmentation is missing"),
        ({**COCO, "annotations": [{"image_id": 7, "category_id": 0, "segmentation": []}]}, "boxes are not enough"),
        ([], "not a COCO file: expected a JSON object"),
        pytest.param(b"[" * 100_000, "not a COCO file", id="deep"),
    ],
)
def test_a_bad_file_names_the_cause(read, coco, says):
    with pytest.raises(DresscutError, match=says):
        read(coco)


def test_any_odd_value_gives_labels_or_one_line(read):
    for coco in spoiled_documents(COCO):
        with result_or_one_line("set.json"):
            assert read(coco).shape == (6, 8)


@given(spoiled_bytes(json.dumps(COCO).encode()))
def test_any_damage_gives_labels_or_one_line(read, data):
    with result_or_one_line("set.json"):
        assert read(data).ndim == 2


@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9))), st.sampled_from([1, 7, 150]))
def test_every_mask_that_pycocotools_packs_is_accepted(small, scale):
    mask = small.repeat(scale, axis=0).repeat(scale, axis=1)
    packed = coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    shape = checked_shape({**encode_rle(mask), "counts": packed}, *mask.shape)
    assert np.array_equal(paint([(1, shape)], *mask.shape), mask)
