import numpy as np
import pytest
from wardrobe import BLUE, RED, draw, save

import dresscut
from dresscut.catalog import metric
from dresscut.correction.clicks import Click
from dresscut.correction.edits import apply_click
from dresscut.dataset import Example
from dresscut.names import CLASSES
from dresscut.training import clicks
from dresscut.training.suggestions import metric as fitting
from dresscut.training.suggestions import sightings


def labelled(path, rgb):
    """A drawn dress with its labels, and joints that put the thighs inside it and the other limbs outside."""
    labels = ((rgb != 255).any(axis=2) * CLASSES.index("dress")).astype(np.uint8)
    joints = np.zeros((14, 2))
    joints[:6] = [(70, 239), (70, 169), (70, 100), (90, 100), (90, 169), (90, 239)]
    return Example(path.stem, save(path, rgb), joints=joints, labels=lambda: labels)


def test_a_garment_is_sighted_in_its_own_colour_and_in_another(tmp_path, monkeypatch):
    monkeypatch.setattr(sightings, "_relit", lambda rgb, random: rgb)
    sighted = sightings.sight(labelled(tmp_path / "a.png", draw(dress=RED)), seed=0)
    original, product, dyed = (np.median(one.lab[one.mask], axis=0) for one in sighted.swatches)
    assert np.linalg.norm(original - product) < 5 < np.linalg.norm(original - dyed)
    assert sighted.cover == pytest.approx([0, 0, 1, 0], abs=0.1)
    aspects = fitting.to_sample(sighted, flip=False).aspects
    assert {name: values.shape for name, values in aspects.items()} == {
        name: (3, 2, len(part.mean)) for name, part in metric.shipped_metric().projections.items()
    }


def test_the_fit_finds_what_tells_garments_apart_and_survives_its_file(tmp_path, monkeypatch):
    random = np.random.default_rng(0)

    def sample():
        """Three values of each aspect are the garment's own, and the others are louder noise."""
        aspects = {name: random.normal(0, [0.1] * 3 + [3] * 37, (3, 2, 40)) for name in [*fitting.SIZES, "cut"]}
        for values in aspects.values():
            values[..., :3] += random.normal(size=3)
        return fitting.Sample("dress", True, aspects, np.zeros(4))

    fitted, _ = fitting.fit([sample() for _ in range(60)])
    monkeypatch.setattr(metric, "WEIGHTS", tmp_path / "metric.npz")
    metric.WEIGHTS.write_bytes(fitted.to_bytes())
    loaded = metric.shipped_metric.__wrapped__()
    vectors = np.array([loaded.embed(sample().aspects)[:2, 0] for _ in range(20)])
    scores = loaded.score(np.square(vectors[:, None, 0] - vectors[:, 1]).sum(axis=2))
    assert loaded.identity == fitted.identity != metric.shipped_metric().identity
    assert np.median(np.diag(scores)) > 0.5 > np.median(scores)


def test_a_simulated_click_lands_deep_in_the_largest_error_and_teaches_its_repair(stand_in, tmp_path):
    examples = [labelled(tmp_path / f"{n}.png", draw(top=RED, pants=BLUE)) for n in range(20)]
    (case,) = clicks.cases(examples[0], dresscut.segment(examples[0].image))
    click = case.next_click()
    assert case.iou() == 0 and click == Click(click.x, 55) and 60 < click.x < 100
    mended = apply_click(case.result, case.region, click, layers=clicks.fit(examples))
    assert case._replace(result=mended).iou() > 0.5
