from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from paper_scenes import DRESS, HAT, backdrop, label_folder, scene

import dresscut
from dresscut import DresscutError
from dresscut.dataset import read_examples
from dresscut.evaluate.measures import iou, pck
from dresscut.names import CLASSES, MIRRORED_JOINTS
from dresscut.training import paper as training
from dresscut.training.paper.annotations import move_to_edges, read_sample


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return label_folder(tmp_path_factory.mktemp("labelled"))


@pytest.mark.parametrize("hem", [290, 420])
def test_lower_joints_move_to_the_sides_and_end_at_the_hem(hem):
    drawn = scene(hem=hem)
    bitten = drawn.dress.copy()
    bitten[260:275, :135] = False  # a bag
    moved = move_to_edges(drawn.joints, bitten)
    np.testing.assert_array_equal(moved[6:], drawn.joints[6:])
    assert moved[[0, 5], 1] == pytest.approx(hem, abs=1)
    for left, right in zip(moved[:3], moved[5:2:-1], strict=True):
        span = np.flatnonzero(drawn.dress[int(left[1])])
        assert (left[0], right[0]) == pytest.approx((span[0], span[-1]), abs=4)


def test_a_garment_above_the_hips_moves_no_joints():
    assert move_to_edges(scene().joints, scene().labels == HAT) is None


@pytest.mark.parametrize(
    ("upper", "lower", "edges", "plain"),
    [("top", "skirt", True, True), ("outerwear", "dress", True, False), ("top", "pants", False, False)],
)
def test_a_top_and_skirt_stand_in_for_a_dress(folder, upper, lower, edges, plain):
    example = read_examples(folder)[0]
    labels = example.labels()
    for half, name in ((labels[:200], upper), (labels[200:], lower)):
        half[half == DRESS] = CLASSES.index(name)
    sample = read_sample(replace(example, labels=lambda: labels), example.joints, "dress")
    assert (sample.edges is not None, sample.mask is not None) == (edges, plain)


def test_a_person_seen_from_behind_keeps_the_photos_sides(folder):
    example = read_examples(folder)[0]
    front, back = (read_sample(example, j, "dress") for j in (example.joints, example.joints[list(MIRRORED_JOINTS)]))
    np.testing.assert_allclose(front.edges, back.edges)


def test_training_gives_a_model_that_cuts_out_new_photos(folder, tmp_path):
    lines = []
    training.train([folder], tmp_path / "new" / "m.npz", report=lines.append)
    losses = [float(line.split()[-1]) for line in lines if "hinge" in line]
    drawn = scene(50, 350, (30, 130, 60))
    result = dresscut.segment(drawn.rgb, method="paper", model=tmp_path / "new")
    assert losses[-1] < 0.8 * losses[0]
    assert iou(result.mask("dress"), drawn.dress) > 0.9
    assert pck(result.people[0].joints, drawn.joints) == 1
    assert not dresscut.segment(backdrop(5), method="paper", model=tmp_path / "new").garments


def test_any_class_can_be_trained_and_the_default_method_can_give_the_joints(tmp_path, monkeypatch):
    folder = label_folder(tmp_path / "set", 3, joints=False)
    (folder / "classes.txt").write_text("\n".join(CLASSES).replace("hat", "beret"))
    monkeypatch.setattr(training, "segment", lambda path: SimpleNamespace(people=[scene(int(path.stem))]))
    training.fit_model(read_examples(folder), "Beret", steps=200).save(tmp_path / "m.npz")
    drawn = scene(50)
    result = dresscut.segment(drawn.rgb, method="paper", model=tmp_path / "m.npz", expect="beret")
    assert result.classes == [*CLASSES, "beret"]
    assert iou(result.mask("beret"), drawn.labels == HAT) > 0.8


@pytest.mark.parametrize(
    ("item", "name", "message"),
    [
        ("gown", "m.npz", "unknown class"),
        ("skin", "m.npz", "unknown class"),
        ("bag", "m.npz", "no photo has"),
        ("dress", "m.onnx", r"ends in \.npz"),
    ],
)
def test_hopeless_training_is_refused_at_once(folder, tmp_path, item, name, message):
    with pytest.raises(DresscutError, match=message):
        training.train([folder], tmp_path / name, item)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("scale", [0, 1 / 460, 10])
def test_joints_that_are_not_in_pixels_are_refused(folder, scale):
    example = read_examples(folder)[0]
    with pytest.raises(DresscutError, match="must be in pixels"):
        read_sample(example, example.joints * scale, "dress")
