"""The default method with its shipped weights, on the README's photo and on drawn ones."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import dresscut
from dresscut.evaluate.measures import iou
from dresscut.names import GARMENTS, JOINTS
from dresscut.network.session import SHIPPED


@pytest.fixture(scope="module")
def result(astronaut):
    return dresscut.segment(astronaut)


def test_a_half_body_photo(result):
    (person,) = result.people
    assert result.mask("garments")[350, 180]
    assert result.mask("skin")[130, 225]
    assert not person.mask[100, 420]
    assert np.linalg.norm(person.joints[JOINTS.index("neck")] - (222, 190)) < 50
    assert not person.visible[JOINTS.index("left_ankle")]
    assert all(garment.person == 0 and 0 < garment.score <= 1 for garment in result.garments)


def test_threads_give_the_same_masks(astronaut, result):
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(other.labels, result.labels) for other in pool.map(dresscut.segment, [astronaut] * 3))


@pytest.mark.parametrize("zoom", [2, 4, 6])
def test_a_larger_portrait_gives_the_same_one_person(astronaut, result, zoom):
    large = dresscut.segment(Image.open(astronaut).resize((512 * zoom,) * 2, Image.Resampling.LANCZOS))
    assert len(large.people) == 1
    assert iou(large.mask("person")[zoom // 2 :: zoom, zoom // 2 :: zoom], result.mask("person")) > 0.93


def test_two_people_are_told_apart(astronaut):
    scene, half = Image.new("RGB", (760, 512)), Image.open(astronaut).crop((0, 0, 380, 512))
    scene.paste(half)
    scene.paste(ImageOps.mirror(half), (380, 0))
    result = dresscut.segment(scene)
    assert sorted((p.mask[350, 180], p.mask[350, 580]) for p in result.people) == [(False, True), (True, False)]
    assert {garment.person for garment in result.garments} == {0, 1}


@pytest.mark.parametrize("expect", [None, "dress", "bag"])
@pytest.mark.parametrize(
    ("size", "colour"), [((600, 800), "white"), ((300, 200), "black"), ((1, 1), "red"), ((4000, 3), "grey")]
)
def test_a_blank_photo_gives_nothing(size, colour, expect):
    result = dresscut.segment(Image.new("RGB", size, colour), expect=expect)
    assert (result.garments, result.people, result.labels.shape) == ([], [], size[::-1])


@pytest.mark.parametrize("level", [2, 5, 12])
def test_a_frame_of_dark_noise_gives_nothing(level):
    assert not dresscut.segment(np.random.default_rng(0).poisson(level, (600, 400, 3)).astype(np.uint8)).garments


@pytest.mark.parametrize("expect", GARMENTS)
def test_the_expected_class_is_always_named(astronaut, expect):
    assert dresscut.segment(astronaut, expect=expect).mask(expect).any()


def test_a_placeholder_is_nothing():
    photo = Image.new("RGB", (500, 640), "#f4f4f4")
    ImageDraw.Draw(photo).rounded_rectangle((120, 170, 380, 400), 20, "#bbb")
    ImageDraw.Draw(photo).text((250, 450), "Photo to follow", "#777", anchor="mm", font_size=34)
    assert [expect for expect in (None, "dress", "top", "bag") if dresscut.segment(photo, expect=expect).garments] == []


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_photo_gives_the_turned_result(result, quarters):
    turned = dresscut.segment(np.rot90(result.photo.rgb, quarters).copy())
    assert np.mean(np.rot90(turned.labels, -quarters) == result.labels) > 0.99
    x, y = turned.people[0].joints[JOINTS.index("head_top")]
    for _ in range(quarters):
        x, y = 512 - y, x
    assert np.allclose((x, y), result.people[0].joints[JOINTS.index("head_top")], atol=3)


def test_an_unknown_lone_product_is_cut_out_with_a_low_score():
    photo = Image.new("RGB", (700, 500), (246, 246, 244))
    ImageDraw.Draw(photo).polygon([(60, 230), (640, 200), (642, 250), (62, 280)], (110, 60, 25))
    belt = np.asarray(photo)[..., 2] == 25
    grain = np.random.default_rng(0).integers(0, 12, (*belt.shape, 1), np.uint8) * belt[..., None]
    result = dresscut.segment(np.asarray(photo) + grain, expect="belt")
    assert iou(result.mask("belt"), belt) > 0.9
    assert result.garments[0].score < 0.5


@pytest.mark.parametrize(
    "options", [{"expect": "frock"}, {"expect": "skin"}, {"method": "magic"}, {"model": "nowhere"}]
)
def test_a_wrong_option_is_named(astronaut, options):
    with pytest.raises(dresscut.DresscutError, match=next(iter(options.values()))):
        dresscut.segment(astronaut, **options)


def test_a_model_is_a_file_or_a_folder(astronaut, result, tmp_path):
    shutil.copy(SHIPPED, tmp_path / "mine.onnx")
    for model in (tmp_path, tmp_path / "mine.onnx"):
        assert np.array_equal(dresscut.segment(astronaut, model=model).labels, result.labels)
    (tmp_path / "mine.onnx").write_text("<html>Not found</html>")
    with pytest.raises(dresscut.DresscutError, match=r"mine\.onnx"):
        dresscut.segment(astronaut, model=tmp_path)


def test_the_weights_are_small_and_need_neither_torch_nor_numba(astronaut):
    assert SHIPPED.stat().st_size < 40e6
    program = "import sys, dresscut; dresscut.segment(sys.argv[1]).cutout(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, astronaut], text=True).split()
    assert not {"torch", "numba", "sklearn"} & set(loaded)


def test_a_run_leaves_nothing_in_the_home_folder(astronaut, tmp_path):
    program = "import sys, dresscut; dresscut.segment(sys.argv[1])"
    subprocess.run([sys.executable, "-c", program, astronaut], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []
