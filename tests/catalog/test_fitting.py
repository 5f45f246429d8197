import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from wardrobe import RED, draw, save

from dresscut.attributes.cues import Cues
from dresscut.attributes.model import apply
from dresscut.attributes.values import SLOTS, VALUES, WIDTH, likeliest, slot_of
from dresscut.catalog.describer import Describer
from dresscut.catalog.likeness import closeness
from dresscut.catalog.metric import SHADES, Metric, Projection
from dresscut.dataset import Example, read_examples
from dresscut.names import CLASSES, GARMENTS
from dresscut.training import attributes, suggestions
from dresscut.training.attributes import labels, observations
from dresscut.training.attributes.classifier import fit_classifier
from dresscut.training.attributes.fitting import CUES, fit_observations
from dresscut.training.attributes.observations import Observation
from dresscut.training.suggestions import calibration, sightings
from dresscut.training.suggestions import metric as fitting


def drawn_example(path, rgb):
    """A drawn dress with its labels, and joints that put the thighs inside it and the other limbs outside."""
    classes = ((rgb != 255).any(axis=2) * CLASSES.index("dress")).astype(np.uint8)
    joints = np.zeros((14, 2))
    joints[:6] = [(70, 239), (70, 169), (70, 100), (90, 100), (90, 169), (90, 239)]
    return Example(path.stem, save(path, rgb), joints=joints, labels=lambda: classes)


def test_a_garment_is_sighted_in_its_own_colour_and_in_another(tmp_path, monkeypatch):
    monkeypatch.setattr("dresscut.training.attributes.staging._relit", lambda rgb, random: rgb)
    sighted = sightings.sight(drawn_example(tmp_path / "a.png", draw(dress=RED)), seed=0)
    original, product, dyed = (np.median(one.lab[one.mask], axis=0) for one in sighted.swatches)
    assert np.linalg.norm(original - product) < 5 < np.linalg.norm(original - dyed)
    assert sighted.cover == pytest.approx([0, 0, 1, 0], abs=0.1)
    aspects = fitting.to_sample(sighted, flip=False).aspects
    assert {name: values.shape for name, values in aspects.items()} == {
        name: (3, 2, len(part.mean)) for name, part in Describer().fitted.metric.projections.items()
    }


def test_the_fit_finds_what_tells_garments_apart():
    random = np.random.default_rng(0)

    def sample():
        """Three values of each aspect are the garment's own, and the others are louder noise."""
        aspects = {name: random.normal(0, [0.1] * 3 + [3] * 37, (3, 2, 40)) for name in [*fitting.SIZES, "cut"]}
        for values in aspects.values():
            values[..., :3] += random.normal(size=3)
        return fitting.Sample("dress", True, aspects, np.zeros(4))

    fitted, same, _ = fitting.fit_metric([sample() for _ in range(60)])
    loaded = Metric.of(fitted.arrays())
    vectors = np.array([loaded.embed(sample().aspects)[:2, 0, :-SHADES] for _ in range(20)])
    logits = same[0] * closeness(np.square(vectors[:, None, 0] - vectors[:, 1]).sum(axis=2)) + same[1]
    assert np.median(np.diag(logits)) > 0 > np.median(logits)


@pytest.mark.parametrize("head", [attributes, suggestions])
def test_a_few_photos_leave_a_head_as_it_was(head, labelled, tmp_path):
    lines = []
    assert head.fit(read_examples(labelled), None, tmp_path, lines.append) is None and "too few" in lines[-1]


def test_a_listed_garments_labels_go_only_with_its_own_photo(data, astronaut):
    (listed, *_) = labels.labelled(read_examples(data / "flatlay/train")[:20])
    namesake = Example(listed.id, astronaut)
    assert labels.labelled([namesake]) == {}
    own = replace(namesake, attributes={"colour": "red", "role": "query", "length": "floor"})
    (seen,) = observations.observe(labels.labelled([own]), None, print)
    assert (seen.kind, seen.values) == ("dress", {"colour": "red"}) and "palette" in seen.cues.vectors


def test_a_label_outranks_the_teachers(data):
    examples = read_examples(data / "street/train")
    own, both = labels.labelled(examples, pseudo=False), labels.labelled(examples)
    assert all(own[example].items() <= both[example].items() for example in own) and own != both


def test_the_kernel_learns_a_cue_whose_meaning_depends_on_another():
    inputs = np.random.default_rng(0).normal(0, 0.5**0.5, (400, 2))
    truths, folds = (inputs.prod(axis=1) > 0).astype(int), np.arange(300) % 3
    linear, fitted = (fit_classifier(inputs[:300], truths[:300], 3, folds, dimensions, 0.25) for dimensions in (0, 2))
    head = {"shape.cue": fitted.matrix, "shape.bias": fitted.bias}
    head |= {"shape.centres": fitted.centres, "shape.votes": fitted.votes}
    said = [apply(head, Cues({"cue": row}, ("shape",)))[SLOTS["shape"]].argmax() for row in inputs[300:]]
    assert np.mean(said == truths[300:]) > 0.9 and fitted.loss < linear.loss / 2


def test_attributes_are_learned_from_their_cues_and_scores_from_the_judged_pairs(monkeypatch):
    monkeypatch.setattr("dresscut.training.attributes.fitting._TRUSTS", [1])
    random = np.random.default_rng(0)
    with open(Path(calibration.__file__).with_name("pairs.csv")) as file:
        pairs = [pair for pair in csv.DictReader(file) if pair["class"] == "dress"]
    photos = sorted({pair[side] for pair in pairs for side in ("query", "product")})
    # Photos that were judged similar are drawn together, as a good metric would have them.
    places = dict(zip(photos, random.normal(0, 0.3, (len(photos), 20)), strict=True))
    for pair in pairs * 3:
        if pair["similar"] == "yes":
            places[pair["query"]] = places[pair["product"]] = (places[pair["query"]] + places[pair["product"]]) / 2

    def observation(photo):
        values = {name: str(random.choice(choices)) for name, choices in VALUES.items()}
        signal = np.eye(WIDTH)[[slot_of(*value) for value in values.items()]].sum(axis=0)
        vectors = {cue: signal + random.normal(0, 0.2, WIDTH) for shares in CUES.values() for cue in shares}
        return Observation(photo, "dress", values, Cues(vectors, tuple(VALUES)), None, {"palette": places[photo]})

    seen, new = [*map(observation, photos)], observation(photos[0])
    fitted = fit_observations(seen, print)
    assert likeliest(apply(fitted.head, new.cues)) == new.values
    assert np.mean([likeliest(row) == one.values for row, one in zip(fitted.held_out, seen, strict=True)]) > 0.9

    metric = Metric({"palette": Projection(np.zeros(20), np.eye(20), np.array(1))}, np.eye(20)[:, :SHADES])
    arguments = metric, np.array([7, -30]), seen, np.zeros_like(fitted.held_out), print
    similar = calibration.calibrate(*arguments).weights[GARMENTS.index("dress"), 1]
    assert similar @ (closeness(0.05), 0.05, 0, 0, 1) > 0 > similar @ (closeness(2), 2, 0, 0, 1)
    assert calibration.calibrate(metric, arguments[1], seen[:50], *arguments[3:]) is None
