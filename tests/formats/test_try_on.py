import json

import numpy as np
import pytest
from painted_results import DRESS, HEAD, painted
from PIL import Image
from shop_scenes import PAINT, TAUGHT, figure, middle, read_figure, save, stand_in

from dresscut.batch import Options, cut
from dresscut.formats.parsing import atr_map, lip_map
from dresscut.formats.repaint import repaint_mask
from dresscut.formats.viton import Entry, viton_files, viton_lists
from dresscut.result import Pose, Region, Segmentation

PARTS = ["hair", "face", "neck", "top", "skirt", "left arm", "right arm", "left hand", "right hand"]
PARTS += ["left leg", "right leg", "left shoe", "right shoe", "hole"]


def at_middles(picture, scale=1):
    return [np.asarray(picture)[tuple(scale * np.array(middle(part)))].item() for part in PARTS]


@pytest.mark.parametrize("scale", [1, 7])
@pytest.mark.parametrize("rename", [{}, {"shoes": TAUGHT}])
def test_atr_and_lip_ids_with_left_and_right_the_persons_own(scale, rename):
    result = read_figure(figure(scale=scale), rename=rename)
    assert at_middles(atr_map(result), scale) == [2, 11, 11, 4, 5, 14, 15, 14, 15, 12, 13, 9, 10, 0]
    assert at_middles(lip_map(result), scale) == [2, 13, 0, 5, 12, 14, 15, 14, 15, 16, 17, 18, 19, 0]
    assert lip_map(result).mode == "P" and lip_map(result).getpalette()[57:60] == [128, 192, 0]


def test_a_dress_has_each_sets_own_id_and_one_person_can_be_picked():
    result = read_figure(figure(2), rename={"top": "dress"})
    assert (np.asarray(atr_map(result))[middle("top")], np.asarray(lip_map(result))[middle("top")]) == (7, 6)
    second = np.asarray(atr_map(result, person=1))
    assert not second[:, :121].any() and np.array_equal(second[:, 121:], np.asarray(atr_map(result))[:, :121])


def test_seen_from_behind_the_sides_swap():
    front = read_figure(figure())
    mirrored = Pose(front.poses[0].joints * (-1, 1) + (120, 0), np.ones(14, bool))
    back = Segmentation(front.photo, front.region_map, front.regions, [mirrored])
    assert at_middles(lip_map(back))[5:13] == [15, 14, 15, 14, 17, 16, 19, 18]


def test_a_hand_in_front_of_the_skirt_is_not_the_thigh():
    rgb = figure()
    rgb[100:112, 42:53] = rgb[middle("face")]
    result = read_figure(rgb)
    result.poses[0].joints[6] = (42, 100)
    assert np.asarray(lip_map(result))[106, 49] == 15


@pytest.mark.parametrize(
    ("region", "rename", "repainted"),
    [
        ("upper", {}, {"neck", "top", "left arm", "right arm"}),
        ("lower", {}, {"skirt", "hole", "left leg", "right leg"}),
        ("overall", {}, {"neck", "top", "left arm", "right arm", "skirt", "hole", "left leg", "right leg"}),
        ("upper", {"skirt": "dress"}, {"neck", "top", "left arm", "right arm", "skirt", "hole"}),
    ],
)
def test_repaint_masks_spare_face_hands_feet_and_other_people(region, rename, repainted):
    result = read_figure(figure(2), rename=rename)
    mask = repaint_mask(result, region)
    assert {part for part, value in zip(PARTS, at_middles(mask), strict=True) if value} == repainted
    assert not mask[10:26, 50:70].any() and not mask[94:106, 28:36].any() and not mask[result.people[1].mask].any()


@pytest.mark.parametrize(
    ("skirt", "options", "whole"),
    [("top", {}, True), ("skirt", {}, False), ("top", {"expect": "top"}, False), ("top", {"items": "skirt"}, False)],
)
def test_a_dress_that_is_read_as_a_top_and_a_skirt_is_repainted_whole(tmp_path, monkeypatch, skirt, options, whole):
    read, picture = read_figure(figure()), figure()
    picture[read.mask("skirt")] = PAINT[skirt]
    stand_in(monkeypatch)
    monkeypatch.setattr(
        "dresscut.segmenter.by_network",
        lambda photo, *_: Segmentation(photo, read.region_map, read.regions, read.poses),
    )
    cut(save(tmp_path / "a.png", picture), tmp_path, Options(["tryon-upper", "tryon-lower", "viton-hd"], **options))
    upper, lower = (np.asarray(Image.open(tmp_path / f"a.tryon-{region}.png")) > 0 for region in ("upper", "lower"))
    assert upper[middle("skirt")] == lower[middle("top")] == whole
    assert ('"dress"' in (tmp_path / "viton-hd/test/vitonhd_test_tagged.json").read_text()) == whole


@pytest.mark.parametrize("picture", [figure(), figure(3), figure()[:150]], ids=["tall", "wide", "half"])
def test_viton_hd_layout(tmp_path, monkeypatch, picture):
    stand_in(monkeypatch)
    cut(save(tmp_path / "my photo.jpg.png", picture), tmp_path / "out", Options("viton-hd"))
    root = tmp_path / "out" / "viton-hd"
    person, cloth = (root / "test_pairs.txt").read_text().split()
    name = person.replace(".jpg", "")
    paths = [f"image/{person}", f"cloth/{cloth}", f"cloth-mask/{cloth}", f"image-parse/{name}.png"]
    paths += [f"image-parse-agnostic-v3.2/{name}.png", f"agnostic-mask/{name}_mask.png"]
    paths += [f"image-parse-v3/{name}.png", f"openpose-img/{name}_rendered.png", f"openpose_img/{name}_rendered.png"]
    images = [Image.open(root / "test" / path) for path in paths]
    assert {image.size for image in images} == {(768, 1024)} and images[3].mode == "P"
    image, garment, garment_mask, parse, agnostic, repaint = map(np.asarray, images[:6])
    for top in (image[parse == 5], garment[garment_mask >= 128]):
        assert np.abs(np.median(top, axis=0) - (200, 30, 40)).max() < 4
    assert 10 in parse and not np.isin(agnostic, (5, 10)).any() and repaint[parse == 5].all()
    assert repaint.shape == image.shape  # CatVTON multiplies the two
    pose = json.loads((root / f"test/openpose-json/{name}_keypoints.json").read_text())
    points = np.reshape(pose["people"][0]["pose_keypoints_2d"], (25, 3))[:, 1::-1].astype(int)
    assert [parse[tuple(points[index])] for index in (0, 1, 3, 6, 9, 12)] == [13, 5, 15, 14, 12, 12]
    assert points[11].any() == (len(picture) != 150)


def test_a_garment_photo_gives_only_cloth_and_is_what_people_try_on():
    worn = read_figure(figure())
    alone = Segmentation(worn.photo, worn.mask("top").view(np.uint8), [Region("top")])
    assert list(viton_files(alone, "c")) == ["cloth/c.jpg", "cloth-mask/c.jpg"]
    a, b, c = Entry("a", True, True), Entry("b", True, True), Entry("c", False, True)  # as format 1 recorded them
    assert viton_lists([a, b, c])["test_pairs.txt"] == "a.jpg c.jpg\nb.jpg c.jpg\n"
    assert viton_lists([a, b])["test_pairs.txt"] == "a.jpg b.jpg\nb.jpg a.jpg\n"


@pytest.mark.parametrize("items", [[], ["dress"], ["skirt"]])
def test_every_pair_loads_and_repaints_where_its_garment_goes(tmp_path, monkeypatch, items):
    def segment(photo, expect, model):
        """The corner's colour says what the photo shows."""
        kind = ["worn", "unclothed", "top", "skirt", "dress"][photo.rgb[0, 0, 0] - 230]
        result = read_figure(photo, rename={"top": "skin", "skirt": "skin"} if kind == "unclothed" else {})
        product = Segmentation(photo, result.mask("top").view(np.uint8), [Region(kind)])
        return result if kind in ("worn", "unclothed") else product

    stand_in(monkeypatch)
    monkeypatch.setattr("dresscut.segmenter.by_network", segment)
    for number, name in enumerate(["worn", "unclothed", "top", "skirt", "dress"]):
        picture = figure()
        picture[0, 0] = 230 + number
        save(tmp_path / "in" / f"{name}.png", picture)
    assert cut(tmp_path / "in", tmp_path / "out", Options("viton-hd", items)).failed == 0
    test = tmp_path / "out/viton-hd/test"
    pairs = [line.replace(".jpg", "").split(" ") for line in (test / "../test_pairs.txt").read_text().splitlines()]
    assert [cloth for _, cloth in pairs] == (items or ["dress", "skirt", "top"])
    captions = json.loads((test / "vitonhd_test_tagged.json").read_text())["data"]
    for person, cloth in pairs:
        assert person.startswith("worn")
        assert all(list(folder.glob(f"{person}[._]*")) for folder in test.iterdir() if folder.is_dir())
        assert {"file_name": f"{cloth}.jpg", "tag_info": [{"tag_name": "item", "tag_category": cloth}]} in captions
        parse = np.asarray(Image.open(test / f"image-parse/{person}.png"))
        mask = np.asarray(Image.open(test / f"agnostic-mask/{person}_mask.png"))
        top, legs = (mask[parse == id].mean() > 128 for id in (5, 16))
        assert (top, legs) == (cloth != "skirt", cloth != "top")


def test_a_large_photos_repaint_mask_is_that_of_every_pixel(monkeypatch):
    result = read_figure(figure(2, scale=3))
    exact = repaint_mask(result, "overall", 1)
    monkeypatch.setattr("dresscut.formats.repaint._GRID", 400)
    mask = repaint_mask(result, "overall", 1)
    assert (mask != exact).sum() < 0.03 * exact.sum() and not mask[result.people[0].mask].any()


def test_a_hand_in_front_of_the_belly_is_not_a_bare_waist():
    result = painted(DRESS, *HEAD, ("skin", (135, 195, 180, 220)))
    result.poses[0].joints[[6, 7]] = (135, 208), (70, 208)
    assert set(np.unique(np.asarray(lip_map(result))[195:220, 135:180])) == {15}
