import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from painted_results import DRESS, HEAD, RED, painted

from dresscut._image.feature_map import FeatureMap
from dresscut._image.shapes import dilated
from dresscut.evaluate.measures import iou
from dresscut.fill.painting import paint
from dresscut.names import BODY_PARTS
from dresscut.photo import Photo
from dresscut.result import Segmentation

BAG = ("bag", (80, 220, 140, 280))


def filled(result):
    return np.asarray(result.cutout("dress", fill=True))


@pytest.mark.parametrize("scale", [1, 5])
@pytest.mark.parametrize(
    "occluder",
    [BAG, ("hair", (115, 60, 140, 170)), ("skin", (50, 225, 135, 250)), ("belt", (100, 220, 220, 235))],
    ids=["bag", "hair", "hand", "belt"],
)
def test_the_outline_and_the_cloth_come_back_and_visible_cloth_stays(occluder, scale):
    result, whole = painted(DRESS, *HEAD, occluder, scale=scale), painted(DRESS, scale=scale).mask("dress")
    rgba, hidden = filled(result), painted(occluder, scale=scale).region_map > 0
    assert iou(rgba[hidden, 3] > 127, whole[hidden]) > 0.9
    assert np.abs(rgba[hidden & (rgba[..., 3] == 255), :3] - np.array(RED)).max() <= 3
    clear = ~dilated(hidden, 4 * scale)
    assert np.array_equal(rgba[clear], np.asarray(result.cutout("dress"))[clear])


def test_a_neckline_a_cuff_and_an_arm_beside_the_garment_are_no_gaps():
    result = painted(DRESS, *HEAD, ("skin", (145, 100, 175, 140)), ("skin", (220, 100, 242, 320)))
    assert np.array_equal(filled(result), result.cutout("dress"))


def test_fingers_that_hang_over_the_side_leave_no_dent():
    result = painted(DRESS, *HEAD, ("skin", (220, 100, 242, 300)), ("skin", (214, 250, 230, 300)))
    assert result.cutout("dress").getpixel((216, 275))[3] == 0
    assert filled(result)[275, [214, 222], 3].tolist() == [255, 0]


def test_a_gap_that_is_too_large_is_left():
    result = painted(DRESS, ("bag", (60, 150, 200, 330)))
    assert np.array_equal(filled(result), result.cutout("dress"))


def test_stripes_go_on_through_a_gap():
    stripes = np.broadcast_to(np.where(np.arange(400)[:, None, None] % 14 < 7, 40, 200), (400, 300, 3)).astype(np.uint8)
    gap = np.zeros((400, 300), bool)
    gap[150:230, :60] = True
    assert np.abs(paint(stripes * ~gap[..., None], ~gap, gap).astype(int) - stripes)[gap].mean() < 8


def with_cloth(result):
    """As from a network that knows where DRESS is."""
    cloth = np.where(painted(DRESS).mask("dress")[4::8, 4::8], 6, -6).astype(np.float32)
    parts = np.zeros((len(BODY_PARTS), *cloth.shape), np.float32)
    seen = FeatureMap((0, 0, 320, 480), *[np.zeros(0)] * 3, "drawn", parts=parts, cloth=cloth)
    return Segmentation(result.photo, result.region_map, result.regions, result.poses, feature_maps=[seen])


def test_the_networks_cloth_gives_a_shoulder_its_shape():
    result = with_cloth(painted(DRESS, ("hair", (80, 60, 140, 170))))
    hidden = result.mask("hair")
    assert iou(filled(result)[hidden, 3] > 127, painted(DRESS).mask("dress")[hidden]) > 0.85


def test_a_hand_that_the_network_half_takes_for_a_bare_waist_is_filled_where_the_joints_put_it():
    result = with_cloth(painted(DRESS, *HEAD, ("skin", (108, 230, 140, 255)), ("skin", (170, 300, 200, 330))))
    result.feature_maps[0].parts[BODY_PARTS.index("torso")] = 2
    assert filled(result)[[242, 315], [124, 185], 3].tolist() == [255, 0]


def test_a_hidden_shoulder_is_no_higher_than_the_other():
    result = with_cloth(painted(DRESS, ("hair", (80, 40, 140, 170))))
    result.feature_maps[0].cloth[7:13, 13:18] = 6
    assert filled(result)[[80, 110], 120, 3].tolist() == [0, 255]


def test_the_networks_cloth_shows_what_a_thing_without_a_class_hides():
    plain = painted(DRESS, ("background", (80, 220, 140, 280), (0, 160, 0)), worn=False)
    result = with_cloth(plain)
    assert filled(plain)[250, 120, 3] == 0 and filled(result)[250, 120].tolist() == [*RED, 255]
    assert filled(result)[250, 90, 3] == 0


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 60))
def test_any_result_can_be_filled_and_loses_no_cloth(seed, height, width):
    random, drawn = np.random.default_rng(seed), painted(DRESS, *HEAD, BAG)
    blocks = random.integers(0, 5, (8, 8), np.uint8).repeat(8, axis=0).repeat(8, axis=1)[:height, :width]
    photo = Photo(random.integers(0, 256, (height, width, 3), np.uint8))
    result = Segmentation(photo, blocks, drawn.regions, drawn.poses)
    solid = ~dilated(~result.mask("dress"), 4) & result.mask("dress")
    assert (filled(result)[solid, 3] == 255).all()
