import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from typer.testing import CliRunner

import dresscut
from dresscut.cli import app
from dresscut.evaluate.measures import iou
from dresscut.names import CLASSES
from dresscut.teaching.lessons import read_lessons


def scene(seed, star=True):
    """A striped star, which is none of the built-in classes, on a blotchy wall."""
    rng = np.random.default_rng(seed)
    wall = Image.fromarray(rng.integers(60, 200, (6, 6, 3), np.uint8)).resize((320, 320)).filter(ImageFilter.BLUR)
    mask = Image.new("L", wall.size)
    if star:
        angles = np.arange(10) * np.pi / 5 + rng.random()
        radii = np.tile([1, 0.55], 5) * rng.uniform(55, 80)
        points = rng.uniform(90, 230, 2) + radii[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        ImageDraw.Draw(mask).polygon(points.ravel().tolist(), 255)
    stripes = np.where(np.indices((320, 320))[0, ..., None] % 12 < 6, np.uint8([250, 220, 0]), np.uint8([220, 30, 30]))
    return Image.composite(Image.fromarray(stripes), wall, mask), np.asarray(mask) > 0


@pytest.fixture(scope="module")
def star():
    return dresscut.teach("star", [scene(seed, seed < 6) for seed in range(9)])


@pytest.fixture(scope="module")
def star_file(star, tmp_path_factory):
    star.save(path := tmp_path_factory.mktemp("models") / "star.model")
    return path


@pytest.fixture(scope="module")
def suit_file(labelled, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "suit.model"
    run = CliRunner().invoke(
        app, ["teach", str(labelled), "--name", "flight suit", "--label", "dress", "-o", str(path)]
    )
    assert "cross-validated IoU 0." in run.output
    return path


def test_a_new_object_is_found_where_it_is_and_nowhere_else(star, star_file):
    photo, mask = scene(20)
    result = dresscut.segment(photo, model=star_file)
    assert result.classes == [*CLASSES, "star"]
    assert iou(result.mask("star"), mask) > 0.85
    assert not dresscut.segment(scene(21, False)[0], model=star_file).mask("star").any()
    assert star.iou > 0.8
    assert star.misfits == []


def test_two_classes_work_together_and_replace_the_built_in_one(astronaut, star_file, suit_file):
    result = dresscut.segment(astronaut, model=[star_file, suit_file])
    assert result.parents["star"] is None
    assert result.parents["flight suit"] in CLASSES
    assert result.classes[result.labels[350, 180]] == "flight suit"
    assert (result.garments[0].label, result.garments[0].person) == ("flight suit", 0)
    assert not result.mask("star").any()


def test_cut_writes_a_taught_class(star_file, tmp_path):
    scene(22)[0].save(tmp_path / "a.png")
    arguments = [tmp_path / "a.png", "-o", tmp_path / "out", "--model", star_file, "--item", "star", "--expect", "star"]
    assert CliRunner().invoke(app, ["cut", *map(str, arguments)]).exit_code == 0
    assert json.loads((tmp_path / "out/results.jsonl").read_text())["garments"][0]["file"] == "a.star.png"


def test_a_file_made_for_another_network_is_refitted_from_its_lessons(star, tmp_path):
    useless = replace(star.classifier, patch=0 * star.classifier.patch, dual=0 * star.classifier.dual)
    replace(star, network="an earlier one", classifier=useless).save(tmp_path / "old.model")
    photo, mask = scene(20)
    assert iou(dresscut.segment(photo, model=tmp_path / "old.model").mask("star"), mask) > 0.85


def test_masks_that_do_not_fit_are_named():
    examples = [scene(seed) for seed in range(8)]
    photo, mask = examples[2]
    examples[2] = photo, np.roll(mask, 160, (0, 1))
    assert [line.split(":")[0] for line in dresscut.teach("star", examples).misfits] == ["example 3"]


def test_one_example_is_enough_to_start():
    assert dresscut.teach("star", [scene(0)]).iou is None


@pytest.mark.parametrize(
    ("name", "examples", "says"),
    [
        ("Dress", [scene(0)], "built in"),
        ("star", [], "no mask"),
        ("star", [scene(0, False)], "no mask"),
        ("star", [(scene(0)[0], np.ones((10, 20), bool))], "example 1 is 320 x 320 pixels, but its mask is 20 x 10"),
    ],
)
def test_bad_lessons(name, examples, says):
    with pytest.raises(dresscut.DresscutError, match=says):
        dresscut.teach(name, examples)


def test_a_folder_pairs_photos_with_masks_and_cut_outs(tmp_path):
    photo, mask = scene(0)
    cut_out = Image.fromarray(np.dstack([photo, mask * np.uint8(255)]))
    for name in ("a.jpg", "b.JPG", "c.png", "d.jpg"):
        photo.save(tmp_path / name)
    for name in ("a.png", "b_mask.png"):
        Image.fromarray(mask).save(tmp_path / name)
    for name in ("c.bag.png", "d.star.png", "d.bag.png", "e.png"):
        cut_out.save(tmp_path / name)
    pairs = [(photo.name, mask.name) for photo, mask in read_lessons(tmp_path, "star")]
    assert pairs == [
        ("a.jpg", "a.png"),
        ("b.JPG", "b_mask.png"),
        ("c.png", "c.bag.png"),
        ("d.jpg", "d.star.png"),
        ("e.png", "e.png"),
    ]
    photo.save(tmp_path / "f.jpg")
    with pytest.raises(dresscut.DresscutError, match=r"f\.jpg has no mask"):
        list(read_lessons(tmp_path, "star"))
