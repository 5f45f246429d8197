from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dresscut._image.resample import regrid
from dresscut.evaluate.measures import iou
from dresscut.network import refinement
from dresscut.network.framing import PATCH, crop_box, grid_size
from dresscut.network.plain import product_probability

UNREFINED = replace(refinement.TUNING, refiner=0, steps=0)


def scene(side):
    """A red top on a blue skirt with a saw-tooth hem, and the blur of it that a network would give."""
    truth = np.zeros((side, side // 2), np.uint8)
    hem = [(0.1 + 0.015 * n, 0.85 + 0.015 * (n % 2)) for n in range(21)]
    cv2.fillPoly(truth, [(np.array([(0.17, 0.4), *hem, (0.33, 0.4)]) * side).astype(np.int32)], 2)
    truth[side // 10 : side * 4 // 10, side * 3 // 20 : side * 7 // 20] = 1
    rgb = np.array([(220, 220, 210), (200, 30, 40), (30, 50, 150)], np.uint8)[truth]
    coarse = cv2.resize(np.eye(3, dtype=np.float32)[truth], (100, 200), interpolation=cv2.INTER_AREA)
    coarse = np.roll(cv2.GaussianBlur(coarse, (0, 0), 2), 1, axis=1)
    return rgb, truth, {n: np.ascontiguousarray(coarse[..., n]) for n in range(3)}


def painted(rgb, planes, tuning=refinement.TUNING):
    region_map = np.zeros(rgb.shape[:2], np.uint8)
    refinement.paint(region_map, rgb, (0, 0, rgb.shape[1], rgb.shape[0]), planes, {1, 2}, tuning)
    return region_map


@pytest.mark.parametrize("side", [600, 2600], ids=["at once", "in tiles"])
def test_the_contour_moves_a_blurred_edge_onto_the_true_one(side):
    rgb, truth, planes = scene(side)
    before, after = painted(rgb, planes, UNREFINED), painted(rgb, planes)
    assert (after != truth).sum() < 0.3 * (before != truth).sum()
    assert min(iou(after == n, truth == n) for n in (1, 2)) > 0.98


@pytest.mark.parametrize(("cloth", "stays"), [((30, 50, 150), False), ((236, 236, 236), True)])
def test_a_narrow_gap_shows_a_plain_wall_unless_the_cloth_has_nearly_its_colour(cloth, stays):
    rgb, plane = dress_before(255, cloth)
    rgb[200:300, 119:122], rgb[140:160, 100:140] = 255, 255
    plane[66:100, 38:43] = 0.97
    plane[44:56, 30:50] = 0.9999
    dress = painted(rgb, {0: 1 - plane, 1: plane}) == 1
    assert (dress[250, 120], dress[150, 120]) == (stays, True)


def dress_before(behind, cloth=(30, 50, 150)):
    """A dress that fills the lower part of a picture, and the network's planes for it."""
    truth = np.zeros((400, 240), bool)
    truth[120:380, 50:190] = True
    plane = 0.002 + 0.996 * cv2.GaussianBlur(truth[1::3, 1::3].astype(np.float32), (0, 0), 1)
    return np.where(truth[..., None], cloth, behind).astype(np.uint8), plane


@pytest.mark.parametrize("behind", [(250, 250, 250), (205, 155, 125)], ids=["a wall", "skin"])
def test_a_strap_that_the_network_barely_saw_comes_back(behind):
    rgb, dress = dress_before(behind)
    rgb[65:120, 80:84] = rgb[200, 100]
    dress[22:40, 26:29] = np.maximum(dress[22:40, 26:29], 0.05)
    skin = (1 - dress) * (0.99 if behind[2] < 200 else 0.001)
    planes = {0: 1 - dress - skin, 1: dress, 3: skin}
    strap = np.s_[70:115, 80:84]
    assert (painted(rgb, planes)[strap] == 1).mean() > 0.8
    assert not (painted(rgb, planes)[:110, 90:] == 1).any()
    assert (painted(rgb, planes, replace(refinement.TUNING, refiner=0))[strap] == 1).mean() < 0.8


def test_a_strap_is_followed_past_the_top_of_the_instances_box():
    rgb, dress = dress_before((250, 250, 250))
    rgb[65:120, 80:84] = rgb[200, 100]
    region_map, planes = np.zeros(rgb.shape[:2], np.uint8), {0: 1 - dress[36:], 1: dress[36:]}
    refinement.paint(region_map, rgb, (0, 108, 240, 400), planes, {1}, refinement.TUNING)
    assert region_map[80:115, 80:84].mean() > 0.7 and not region_map[:110, 90:].any()


@pytest.mark.parametrize(("quarters", "box"), [(1, (108, 0, 400, 240)), (2, (0, 0, 240, 292)), (3, (0, 0, 292, 240))])
def test_a_turned_photo_is_painted_as_the_upright_one(quarters, box):
    rgb, dress = dress_before((250, 250, 250))
    rgb[65:120, 80:84] = rgb[200, 100]
    upright, planes = np.zeros(rgb.shape[:2], np.uint8), {0: 1 - dress[36:], 1: dress[36:]}
    turned, turned_planes = np.rot90(upright, quarters).copy(), {n: np.rot90(p, quarters) for n, p in planes.items()}
    refinement.paint(upright, rgb, (0, 108, 240, 400), planes, {1}, refinement.TUNING)
    refinement.paint(turned, np.rot90(rgb, quarters), box, turned_planes, {1}, refinement.TUNING, quarters)
    assert upright.any() and np.array_equal(np.rot90(upright, quarters), turned)


def test_a_pole_of_another_colour_stays_out():
    rgb, dress = dress_before((250, 250, 250))
    rgb[20:120, 116:124] = (120, 90, 60)
    assert not painted(rgb, {0: 1 - dress, 1: dress})[:114].any()


def test_a_black_panel_before_a_black_wall_is_kept():
    rgb, dress = dress_before((14, 14, 16), cloth=(235, 235, 230))
    rgb[200:280, 50:100] = (18, 18, 18)
    dress[67:93, :33] *= 0.8
    assert (painted(rgb, {0: 1 - dress, 1: dress})[200:280, 54:100] == 0).sum() < 10


def test_a_hole_in_plain_cloth_is_closed():
    rgb, dress = dress_before((250, 250, 250))
    dress[70:78, 36:44] = 0.15
    assert painted(rgb, {0: 1 - dress, 1: dress})[130:370, 60:180].all()


def test_garments_leave_no_gap_between_them():
    rgb, _, planes = scene(600)
    assert painted(rgb, planes)[200:280, 110:190].all()


def test_without_contrast_the_network_decides():
    rgb, _, planes = scene(600)
    white = np.full_like(rgb, 250)
    assert iou(painted(white, planes) > 0, painted(white, planes, UNREFINED) > 0) > 0.98


@given(st.integers(1, 20000), st.integers(1, 20000))
def test_any_shape_gets_a_grid_of_about_the_budget(width, height):
    columns, rows = grid_size(width, height, 400)
    assert columns % PATCH == rows % PATCH == 0
    assert 370 <= columns * rows / PATCH**2 <= 430


@given(st.lists(st.integers(0, 500), min_size=4, max_size=4, unique=True))
def test_a_crop_box_holds_its_instance_and_stays_in_the_photo(corners):
    (x0, x1), (y0, y1) = sorted(corners[:2]), sorted(corners[2:])
    left, top, right, bottom = crop_box((x0, y0, x1, y1), 500, 500)
    assert 0 <= left <= x0 < x1 <= right <= 500
    assert 0 <= top <= y0 < y1 <= bottom <= 500


def test_resampling_agrees_with_a_resize_and_fills_the_outside():
    plane = np.random.default_rng(0).random((10, 8), np.float32)
    wider = regrid(plane, (10, 20, 42, 60), (0, 20, 50, 70), (50, 50), -1)
    assert np.allclose(wider[:40, 10:42], cv2.resize(plane, (32, 40)), atol=0.03)
    assert (wider == -1).sum() == 50 * 50 - 32 * 40


def test_a_product_stands_out_from_a_shaded_wall():
    rgb = np.repeat(np.linspace(200, 245, 300).astype(np.uint8), 900).reshape(300, 300, 3)
    assert product_probability(rgb) is None
    rgb[100:180, 60:240] = (120, 70, 30)
    assert iou(product_probability(rgb) > 0.5, rgb[..., 2] == 30) > 0.95


def test_clutter_is_no_plain_wall():
    assert product_probability(np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)) is None


def test_a_far_crumb_does_not_stretch_a_garment():
    rgb, _, planes = scene(600)
    rgb[560:565, 30:35] = (200, 30, 40)
    planes[0][186:189, 10:12], planes[1][186:189, 10:12] = 0.1, 0.9
    assert not painted(rgb, planes)[540:].any()
