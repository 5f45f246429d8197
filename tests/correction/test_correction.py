import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dresscut import Click, DresscutError, correct
from dresscut._image.feature_map import FeatureMap
from dresscut.correction import Stroke, discard, merge, pack, rename, unpack
from dresscut.photo import Photo
from dresscut.result import Pose, Region, Segmentation

POSE = Pose(np.zeros((14, 2)), np.ones(14, bool))
DRESS, BAG = np.s_[60:300, 90:210], np.s_[200:270, 210:270]


def scene(*parts, scale=1, feature_maps=(), person=0):
    """A red dress with a blue bag beside it, and a result that names the given (label, slices) parts."""
    rgb = np.full((400, 300, 3), (200, 205, 195), np.uint8)
    rgb[DRESS], rgb[BAG] = (180, 30, 50), (30, 50, 150)
    rgb = cv2.add(rgb, np.random.default_rng(0).integers(0, 12, rgb.shape, np.uint8))
    ids = np.zeros((400, 300), np.uint8)
    for n, (_, where) in enumerate(parts, 1):
        ids[where] = n
    rgb, ids = (cv2.resize(plane, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST) for plane in (rgb, ids))
    return Segmentation(
        Photo(rgb), ids, [Region(label, 0.9, person) for label, _ in parts], [POSE], feature_maps=feature_maps
    )


def with_bag(**options):
    result = scene(("dress", DRESS), **options)
    result.region_map[BAG] = 1
    return Segmentation(result.photo, result.region_map, result.regions, result.poses, feature_maps=result.feature_maps)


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
    feature_map = FeatureMap((0, 0, 300, 400), logits, grid, grid, "drawn")
    result = scene(("dress", np.s_[60:300, 90:270]), ("skin", np.s_[20:60, 130:170]), feature_maps=[feature_map])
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


def strapped(scale=1):
    """The dress with two straps that the result lacks."""
    result = scene(("dress", DRESS), scale=scale)
    for left in (110, 186):
        result.photo.rgb[15 * scale : 60 * scale, left * scale : (left + 4) * scale] = (180, 30, 50)
    return result


def test_a_click_on_a_strap_changes_little_but_that_strap():
    result = strapped()
    added = correct(result, "dress", Click(112, 35)).mask("dress") & ~result.mask("dress")
    assert added[25:50, 111].all() and not added[:, 130:].any() and added.sum() < 2 * 4 * 45


@given(st.integers(0, 299), st.integers(0, 399))
def test_what_a_click_changes_is_one_patch_around_it(x, y):
    result = scene(("dress", np.s_[60:200, 90:210]), ("shoes", np.s_[330:360, 60:90]))
    result.region_map[330:360, 200:230] = 2
    changed = correct(result, "dress", Click(x, y, not result.mask("dress")[y, x])).region_map != result.region_map
    assert cv2.connectedComponents(cv2.dilate(changed.view(np.uint8), np.ones((5, 5), np.uint8)))[0] == 2


@pytest.mark.parametrize("scale", [1, 8])
def test_a_brush_that_follows_edges_takes_the_strap_and_not_the_wall(scale):
    result = strapped(scale)
    shaky = scale * np.array([(112, 18), (113.5, 30), (110.5, 45), (112, 58)])
    mended = correct(result, "dress", Stroke(shaky, 9 * scale, follow_edges=True))
    assert overlap(mended.mask("dress") & ~result.mask("dress"), np.s_[15:60, 110:114]) > 0.9


def test_a_brush_that_follows_edges_erases_up_to_the_edge_and_fills_plain_cloth():
    erased = correct(with_bag(), "dress", Stroke([(235, 215), (235, 255)], 45, add=False, follow_edges=True))
    assert overlap(erased.mask("dress"), DRESS) > 0.99
    line = [(130, 120), (170, 250)]
    plain, following = (correct(scene(), "dress", Stroke(line, 15, True, follow)) for follow in (False, True))
    assert np.array_equal(plain.region_map, following.region_map)


POINTS = st.lists(st.tuples(st.floats(-40, 340), st.floats(-40, 440)), min_size=1, max_size=5)


@given(POINTS, st.floats(0.1, 60), st.booleans(), st.booleans())
def test_a_stroke_changes_what_is_under_its_brush_and_nothing_else(points, radius, add, follow_edges):
    result = with_bag()
    before, after = (
        result.mask("dress"),
        correct(result, "dress", Stroke(points, radius, add, follow_edges)).mask("dress"),
    )
    centres = np.dstack(np.meshgrid(np.arange(300), np.arange(400))) + 0.5
    distance = np.inf
    for start, end in np.array([*zip(points, [*points[1:], points[-1]], strict=True)]):
        share = ((centres - start) @ (end - start) / max(1e-9, ((end - start) ** 2).sum())).clip(0, 1)
        distance = np.minimum(distance, np.linalg.norm(centres - start - share[..., None] * (end - start), axis=2))
    assert (after[after != before] == add).all() and (distance[after != before] < radius + 2).all()
    assert follow_edges or (after[distance < radius - 1.5] == add).all()


def test_a_stroke_holds_against_a_later_click_but_not_one_on_it():
    result, erased = scene(("dress", np.s_[60:200, 90:210])), Stroke([(110, 260)], 10, add=False)
    assert correct(result, "dress", [erased, Click(150, 250)]).mask("dress")[260, [110, 170]].tolist() == [False, True]
    assert correct(result, "dress", [erased, Click(110, 260)]).mask("dress")[260, [110, 117]].all()


def test_strokes_mend_a_person_as_a_whole():
    result = scene(("dress", DRESS), ("bag", BAG))
    strokes = [Stroke([(150, 60)], 20), Stroke([(200, 235), (220, 235)], 5, add=False)]
    mended = correct(result, result.people[0], strokes)
    assert mended.mask("skin")[50, 150] and mended.mask("dress")[70, 150] and not mended.region_map[235, 200:220].any()


def test_a_click_that_is_met_changes_nothing():
    result = scene(("dress", DRESS))
    assert correct(result, "dress", [Click(150, 150), Click(5, 5, False)]) is result


@pytest.mark.parametrize("person", [0, None], ids=["worn", "not worn"])
def test_renaming_joins_two_halves(person):
    result = scene(("top", np.s_[60:160, 90:210]), ("skirt", np.s_[160:300, 90:210]), person=person)
    halfway = rename(result, "top", "dress")
    assert sorted(garment.label for garment in halfway.garments) == ["dress", "skirt"]
    (dress,) = rename(halfway, "skirt", "dress").garments
    assert (dress.label, dress.score, overlap(dress.mask, DRESS)) == ("dress", 1, 1)


def test_products_side_by_side_stay_apart_until_they_are_merged():
    result = rename(
        scene(("top", np.s_[60:160, 20:120]), ("skirt", np.s_[60:160, 150:280]), person=None), "skirt", "top"
    )
    assert len(result.garments) == 2
    assert [garment.box for garment in merge(result, *result.garments).garments] == [(20, 60, 280, 160)]


def test_merging_keeps_the_first_ones_name_and_discarding_drops_a_garment():
    result = scene(("dress", DRESS), ("bag", BAG))
    assert [(garment.label, garment.box) for garment in merge(result, "bag", "dress").garments] == [
        ("bag", (90, 60, 270, 300))
    ]
    assert np.array_equal(discard(result, "bag").mask("person"), result.mask("dress"))


@given(st.integers(0, 2**32 - 1), st.sampled_from([1, 3, 300]))
def test_a_packed_result_comes_back_whole(seed, count):
    random = np.random.default_rng(seed)
    photo = Photo(np.zeros((*random.integers(1, 30, 2), 3), np.uint8))
    ids = random.integers(0, count + 1, photo.rgb.shape[:2]).astype(np.min_scalar_type(count))
    regions = [Region("sari", np.float32(0.5), 0), *[Region("top", 0.25, None)] * (count - 1)]
    pose = Pose(random.random((14, 2)), random.random(14) < 0.5)
    result = Segmentation(photo, ids, regions, [pose], ["background", "top", "sari"], parents={"sari": "dress"})
    back = unpack(pack(result), photo)
    assert np.array_equal(back.region_map, ids) and back.region_map.dtype == ids.dtype
    assert (back.regions, back.classes, back.parents) == (result.regions, result.classes, result.parents)
    assert all(np.array_equal(*pair) for pair in zip(back.poses[0], pose, strict=True))


def test_a_large_result_packs_small_and_can_be_mended_further():
    result = scene(("dress", np.s_[60:200, 90:210]), scale=6)
    assert len(data := pack(result)) < 3000
    assert overlap(correct(unpack(data, result.photo), "dress", Click(900, 1500)).mask("dress"), DRESS) > 0.95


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
        (lambda result: correct(result, "dress", Stroke([], 5)), "pairs of x and y"),
        (lambda result: correct(result, "dress", Stroke((5, 5), 5)), "pairs of x and y"),
        (lambda result: correct(result, "dress", Stroke([(5, float("nan"))], 5)), "far outside"),
        (lambda result: correct(result, "dress", Stroke([(5, 5)], 0)), "radius"),
        (lambda result: correct(result, "dress", Stroke([(0, 0), (300, 400)] * 99, 5)), "split it"),
        (lambda result: correct(result, result.people[0], Click(5, 5)), "with strokes"),
        (lambda result: merge(result, "dress", "dress"), "itself"),
        (lambda result: discard(result, "hat"), "no hat"),
        (lambda result: unpack(pack(result)[:200], result.photo), "damaged"),
        (lambda result: unpack(b"", result.photo), "damaged"),
        (lambda result: unpack(pack(result), result.photo.rgb[1:]), "of a 300 x 400 photo"),
        (lambda result: rename(result, "dress", "gown"), "gown"),
        (lambda result: rename(result, "hat", "bag"), "no hat"),
    ],
)
def test_bad_input_names_its_cause(action, cause):
    with pytest.raises(DresscutError, match=cause):
        action(with_bag())
