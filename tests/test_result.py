import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from dresscut import DresscutError, Segmentation
from dresscut._util.boxes import mask_box
from dresscut.names import CLASSES
from dresscut.photo import Photo
from dresscut.result import Pose, Region

POSE = Pose(np.zeros((14, 2)), np.ones(14, bool))
REGIONS = [Region("dress", 0.9, 0), Region("skin", 1, 0), Region("top", 0.8, 1), Region("dress", 0.7, 1), Region("bag")]


def result_of(region_map, alpha=None):
    return Segmentation(Photo(np.zeros((*region_map.shape, 3), np.uint8), alpha), region_map, REGIONS, [POSE, POSE])


@pytest.fixture
def result():
    return result_of(np.array([[1, 2, 0, 3, 4, 4, 5]], np.uint8))


def test_people_come_largest_first_and_garments_by_person_then_area(result):
    assert [person.box for person in result.people] == [(3, 0, 6, 1), (0, 0, 2, 1)]
    assert [(g.label, g.person) for g in result.garments] == [("dress", 0), ("top", 0), ("dress", 1), ("bag", None)]


@pytest.mark.parametrize(
    ("item", "person", "columns"),
    [
        ("dress", None, [0, 4, 5]),
        ("dress", 1, [0]),
        (["top", "bag"], None, [3, 6]),
        ("person", None, [0, 1, 3, 4, 5]),
        ("garments", 0, [3, 4, 5]),
        ("background", None, [2]),
        ("hat", None, []),
    ],
)
def test_masks(result, item, person, columns):
    assert np.flatnonzero(result.mask(item, person)).tolist() == columns


@pytest.mark.parametrize(
    ("item", "person", "says"), [("frock", None, "frock"), ("dress", 2, "person 2"), (3, None, "3")]
)
def test_a_wrong_request_names_its_cause(result, item, person, says):
    with pytest.raises(DresscutError, match=says):
        result.mask(item, person)


def test_transparent_pixels_belong_to_nothing():
    result = result_of(np.array([[1, 1, 5]], np.uint8), np.array([[255, 0, 0]], np.uint8))
    assert [(g.label, g.box) for g in result.garments] == [("dress", (0, 0, 1, 1))]


@given(arrays(st.sampled_from([np.uint8, np.uint16]), array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 5)))
def test_boxes_masks_and_labels_agree(region_map):
    result = result_of(region_map)
    for shape in (*result.garments, *result.people):
        assert shape.box == mask_box(shape.mask)
        assert np.array_equal(shape.mask, np.isin(region_map, shape.ids))
    assert np.array_equal(result.labels == CLASSES.index("dress"), result.mask("dress"))
