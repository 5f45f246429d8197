import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dresscut import Click, DresscutError, correct
from dresscut.correction import rename
from dresscut.photo import Photo
from dresscut.result import Pose, Region, Segmentation
from dresscut.views import View

POSE = Pose(np.zeros((14, 2)), np.ones(14, bool))
DRESS, BAG = np.s_[60:300, 90:210], np.s_[200:270, 210:270]


def scene(*parts, scale=1, views=()):
    """A red dress with a blue bag beside it, and a result that names the given (label, slices) parts."""
    rgb = np.full((400, 300, 3), (200, 205, 195), np.uint8)
    rgb[DRESS], rgb[BAG] = (180, 30, 50), (30, 50, 150)
    rgb = cv2.add(rgb, np.random.default_rng(0).integers(0, 12, rgb.shape, np.uint8))
    ids = np.zeros((400, 300), np.uint8)
    for n, (_, where) in enumerate(parts, 1):
        ids[where] = n
    rgb, ids = (cv2.resize(plane, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST) for plane in (rgb, ids))
    return Segmentation(Photo(rgb), ids, [Region(label, 0.9, 0) for label, _ in parts], [POSE], views=views)


def with_bag(**options):
    result = scene(("dress", DRESS), **options)
    result.region_map[BAG] = 1
    return Segmentation(result.photo, result.region_map, result.regions, result.poses, views=result.views)


def overlap(mask, where):
    truth = np.zeros((400, 300), bool)
    truth[where] = True
    mask = mask[:: len(mask) // 400, :: len(mask) // 400]
    return (mask & truth).sum() / (mask | truth).sum()


@pytest.mark.parametrize("scale", [1, 6])
def test_a_click_adds_the_missing_part_up_to_its_edge(scale):
    result = scene(("dress", np.s_[60:200, 90:210]), scale=scale)
    before = result.region_map.copy()
    mended = correct(result, result.garments[0], [Click(150 * scale, 250 * scale)])
    assert overlap(mended.mask("dress"), DRESS) > 0.95
    assert np.array_equal(result.region_map, before)


def test_a_click_removes_what_is_not_the_garment():
    assert overlap(correct(with_bag(), "dress", Click(240, 235, add=False)).mask("dress"), DRESS) > 0.95


def test_removed_pixels_go_to_the_wearers_region_that_the_network_ranks_next():
    logits, grid = np.zeros((17, 40, 30), np.float32), np.ones((5, 4, 384), np.float32)
    logits[2] = 3
    view = View((0, 0, 300, 400), logits, grid, grid, "drawn")
    result = scene(("dress", np.s_[60:300, 90:270]), ("skin", np.s_[20:60, 130:170]), views=[view])
    assert correct(result, "dress", [(240, 235, False)]).mask("skin")[235, 240]


def test_a_dress_that_was_split_takes_its_other_half_whole():
    result = scene(("dress", np.s_[60:160, 90:210]), ("skirt", np.s_[160:300, 90:210]), ("bag", BAG))
    mended = correct(result, "dress", [Click(150, 230)])
    assert [garment.label for garment in mended.garments] == ["dress", "bag"]
    assert overlap(mended.mask("dress"), DRESS) > 0.97


def test_a_class_that_is_absent_starts_a_garment_of_the_wearer():
    mended = correct(with_bag(), "bag", [Click(240, 235)])
    assert [(garment.label, garment.person) for garment in mended.garments] == [("dress", 0), ("bag", 0)]
    assert overlap(mended.mask("bag"), BAG) > 0.85


def test_a_click_that_is_met_changes_nothing():
    result = scene(("dress", DRESS))
    assert correct(result, "dress", [Click(150, 150), Click(5, 5, False)]) is result


def test_renaming_joins_two_garments_of_one_wearer():
    result = scene(("top", np.s_[60:160, 90:210]), ("skirt", np.s_[160:300, 90:210]))
    halfway = rename(result, "top", "dress")
    assert sorted(garment.label for garment in halfway.garments) == ["dress", "skirt"]
    (dress,) = rename(halfway, "skirt", "dress").garments
    assert (dress.label, dress.score, overlap(dress.mask, DRESS)) == ("dress", 1, 1)


@given(
    st.lists(st.tuples(st.integers(0, 299), st.integers(0, 399), st.booleans()), max_size=4, unique_by=lambda c: c[:2])
)
def test_every_click_is_obeyed_and_pixels_move_only_as_asked(clicks):
    result = with_bag()
    before, after = result.mask("dress"), correct(result, "dress", clicks).mask("dress")
    assert all(after[y, x] == add for x, y, add in clicks)
    assert any(add for *_, add in clicks) or not (after & ~before).any()
    assert not all(add for *_, add in clicks) or not (before & ~after).any()


@given(st.integers(1, 40), st.integers(1, 3000), st.booleans())
def test_a_photo_of_any_shape_can_be_clicked_in_its_corner(short, long, upright):
    shape = (long, short) if upright else (short, long)
    result = Segmentation(Photo(np.zeros((*shape, 3), np.uint8)), np.zeros(shape, np.uint8))
    assert correct(result, "hat", Click(shape[1] - 0.5, shape[0] - 0.5)).mask("hat")[-1, -1]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda result: correct(result, "dress", [Click(300, 5)]), "outside the 300 x 400"),
        (lambda result: correct(result, "hat", [Click(float("nan"), 5)]), "outside"),
        (lambda result: correct(result, "dress", [Click(5, 5, "remove")]), "True or False"),
        (lambda result: correct(result, "dress", [5, 5]), "expected a Click"),
        (lambda result: correct(result, "skin", [Click(5, 5)]), "unknown garment class"),
        (lambda result: correct(result, with_bag().garments[0], [Click(5, 5)]), "another result"),
        (lambda result: rename(result, "dress", "gown"), "gown"),
        (lambda result: rename(result, "hat", "bag"), "no hat"),
    ],
)
def test_bad_input_names_its_cause(action, cause):
    with pytest.raises(DresscutError, match=cause):
        action(with_bag())
