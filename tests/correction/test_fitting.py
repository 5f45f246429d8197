import numpy as np
from wardrobe import BLUE, RED, StandIn, draw, save

from dresscut import Click, segment
from dresscut.correction.edits import apply_click
from dresscut.dataset import Example, read_examples
from dresscut.names import CLASSES
from dresscut.training import clicks


def test_a_simulated_click_lands_deep_in_the_largest_error_and_mends_it(monkeypatch, tmp_path):
    StandIn(monkeypatch)
    rgb = draw(top=RED, pants=BLUE)
    labels = ((rgb != 255).any(axis=2) * CLASSES.index("dress")).astype(np.uint8)
    example = Example("a", save(tmp_path / "a.png", rgb), labels=lambda: labels)
    (case,) = clicks.cases(example, segment(example.image))
    click = case.next_click()
    assert case.iou() == 0 and click == Click(click.x, 55) and 60 < click.x < 100
    assert case._replace(result=apply_click(case.result, case.region, click)).iou() > 0.5


def test_too_few_photos_give_no_head(labelled, tmp_path):
    assert clicks.fit(read_examples(labelled), None, tmp_path, print) is None


def test_a_fitted_head_mends_the_mistake_that_it_was_shown(labelled, tmp_path, monkeypatch):
    example = read_examples(labelled)[0]
    result = segment(example.image)
    monkeypatch.setattr(clicks, "segment", lambda image, model: result)
    monkeypatch.setattr(clicks, "_LEAST_PHOTOS", 10)
    monkeypatch.setattr(clicks, "_EPOCHS", 40)
    head = clicks.fit([example] * 12, None, tmp_path, print)
    assert all(array.dtype == np.float32 for array in head.values())
    (case,) = clicks.cases(example, result)
    case = clicks.missed(case, np.random.default_rng(0)) if case.iou() else case
    assert case.iou() == 0 and isinstance(click := case.next_click(), Click)
    assert case._replace(result=apply_click(case.result, case.region, click, layers=head)).iou() > 0.4
