import gc
import weakref

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shop_scenes import figure, read_figure
from wardrobe import BLACK, BLUE, GREEN, RED, YELLOW

import dresscut
from dresscut._image.feature_map import FeatureMap
from dresscut.attributes import VALUES, cues
from dresscut.attributes.values import SLOTS
from dresscut.correction.edits import rename, revised
from dresscut.dataset import read_examples
from dresscut.network import load_network
from dresscut.photo import Photo
from dresscut.result import Pose, Region, Segmentation


def with_features(photo, region_map, regions, poses=(), heads=None, **more):
    grid, heads = np.ones((6, 4, 384), np.float32), load_network().heads if heads is None else heads
    maps = [FeatureMap((0, 0, *region_map.shape[::-1]), np.zeros((17, 48, 32)), grid, grid, "drawn", heads)]
    return Segmentation(photo, region_map, regions, poses, feature_maps=maps, **more)


def drawn(rows=slice(None), heads=None, **names):
    """The drawn figure with its top and skirt, in a photo that may show only some rows."""
    whole = read_figure(figure(), rename=names)
    top, bottom, _ = rows.indices(whole.height)
    joints = whole.poses[0].joints - (0, top)
    pose = Pose(joints, (joints[:, 1] >= 0) & (joints[:, 1] < bottom - top))
    photo, more = Photo(whole.photo.rgb[rows]), {"classes": whole.classes, "parents": whole.parents}
    return with_features(photo, whole.region_map[rows], whole.regions, [pose], heads, **more)


def keys(result):
    return {garment.label: list(garment.attributes) for garment in result.garments}


def test_each_class_has_the_attributes_that_apply_to_it_and_a_taught_one_its_parents():
    assert keys(drawn(skirt="kilt")) == {
        "top": ["colour", "pattern", "sleeves"],
        "kilt": ["colour", "pattern", "length", "shape"],
        "shoes": ["colour"],
    }


def test_what_cannot_be_seen_is_left_out():
    assert keys(drawn(top="dress"))["dress"] == list(VALUES)
    assert keys(drawn(slice(80), top="dress"))["dress"] == ["colour", "pattern", "sleeves"]
    assert keys(drawn(slice(70, None)))["top"] == ["colour", "pattern"]
    assert keys(drawn(skin="outerwear"))["top"] == ["colour", "pattern"]


def test_attributes_follow_corrections_and_are_in_the_record():
    result = drawn()
    top, skirt = (garment.ids[0] for garment in result.garments[:2])
    assert [garment["attributes"]["colour"] for garment in result.record()["garments"]] == ["red", "blue", "black"]
    assert "length" in rename(result, "top", "dress").garments[0].attributes
    moved = np.where(result.region_map == skirt, top, np.where(result.region_map == top, 0, result.region_map))
    assert revised(result, moved.astype(np.uint8), result.regions).garments[0].attributes["colour"] == "blue"


def test_without_the_head_or_without_features_there_are_none():
    for result in (drawn(heads={}), read_figure(figure())):
        assert [garment["attributes"] for garment in result.record()["garments"]] == [{}, {}, {}]


def test_a_result_is_freed_at_once_and_a_garment_lets_go_of_the_photo():
    gc.disable()
    try:
        result = drawn()
        garment, alive = result.garments[0], [weakref.ref(result), weakref.ref(result.photo.rgb)]
        del result
        assert alive[0]() is None and garment.attributes["colour"] == "red" and alive[1]() is None
    finally:
        gc.enable()


def test_plain_colours_have_their_names():
    colours = {"red": RED, "blue": BLUE, "green": GREEN, "black": BLACK, "yellow": YELLOW, "white": (245, 245, 245)}
    colours |= {"grey": (128, 128, 128), "pink": (250, 150, 190), "orange": (250, 130, 20), "purple": (110, 40, 150)}
    colours |= {"brown": (110, 70, 40), "beige": (220, 195, 160)}
    said = {}
    for name, colour in colours.items():
        rgb = np.full((300, 200, 3), 200, np.uint8)
        mask = cv2.fillPoly(np.zeros((300, 200), np.uint8), [np.array([(70, 20), (130, 20), (180, 280), (20, 280)])], 1)
        rgb[mask > 0] = colour
        network = load_network()
        maps = [network.feature_map(network.predict(rgb, (0, 0, 200, 300), 100))]
        said[name] = (
            Segmentation(Photo(rgb), mask, [Region("dress")], feature_maps=maps).garments[0].attributes["colour"]
        )
    assert said == {name: name for name in colours}


def test_size_and_mirroring_hardly_change_the_cues():
    small, large = drawn(), read_figure(figure(scale=5))
    joints = large.poses[0].joints * (-1, 1) + (large.width, 0)
    mirrored = Photo(large.photo.rgb[:, ::-1].copy()), large.region_map[:, ::-1].copy()
    large = with_features(*mirrored, large.regions, [Pose(joints, np.ones(14, bool))])
    first, second = (cues.measure(one.figure(one.garments[1].ids[0])).vectors for one in (small, large))
    assert {name for name in first if not np.allclose(first[name], second[name], atol=0.15)} == set()


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_photo_gives_the_upright_ones_cues(quarters):
    turned = upright = drawn()
    for _ in range(quarters):
        x, y = turned.poses[0].joints.T
        pose = Pose(np.column_stack([y, turned.width - x]), np.ones(14, bool))
        pixels, ids = (np.rot90(array).copy() for array in (turned.photo.rgb, turned.region_map))
        turned = with_features(Photo(pixels), ids, turned.regions, [pose])
    first, second = (cues.measure(one.figure(one.garments[1].ids[0])) for one in (upright, turned))
    assert first.seen == second.seen
    assert all(np.allclose(first.vectors[name], second.vectors[name], atol=1e-4) for name in first.vectors)


@given(st.integers(1, 500), st.integers(1, 500), st.sampled_from([0, 0.002, 0.3, 1]), st.booleans())
def test_any_mask_and_any_pose_give_probabilities(height, width, density, worn):
    random = np.random.default_rng(height)
    mask = random.random((height, width)) < density
    mask[0, 0] = mask[-1, -1] = True
    photo = Photo(random.integers(0, 256, (height, width, 3), np.uint8))
    pose = Pose(random.integers(-3, 3, (14, 2)) * 200.0, random.random(14) < 0.8)
    result = with_features(photo, mask.astype(np.uint16), [Region("dress", 1, 0 if worn else None)], [pose])
    sums = [result.garments[0].attribute_probabilities()[slot].sum().round(4) for slot in SLOTS.values()]
    assert sums[:2] == [1, 1] and set(sums) <= {0, 1}


def test_the_shipped_head_names_most_attributes_of_real_dresses(data):
    examples = [example for example in read_examples(data / "varied/train") if example.attributes][::5]
    right = []
    for example in examples:
        dress = max(dresscut.segment(example.image, expect="dress").chosen("dress"), key=lambda garment: garment.area)
        right += [
            dress.attributes.get(name) == example.attributes[name] for name in VALUES if name in example.attributes
        ]
    assert np.mean(right) > 0.75
