import cv2
import numpy as np
import pytest
from painted_results import DRESS, painted

import dresscut
from dresscut.dataset import read_examples
from dresscut.result import Segmentation
from dresscut.training.quality import Sample, fit, regression, samples


def with_map(result, region_map, feature_maps):
    return Segmentation(result.photo, region_map, result.regions, result.poses, feature_maps=feature_maps)


@pytest.mark.parametrize("network", [True, False])
def test_a_damaged_outline_has_a_lower_quality(astronaut, network):
    result = dresscut.segment(astronaut)
    main, seen = result.garments[0], result.feature_maps if network else ()
    noise = cv2.resize(np.random.default_rng(0).random((24, 24)), result.region_map.shape[::-1])
    damaged = np.where(noise > 0.62, np.uint8(main.ids[0]), result.region_map * (noise > 0.4))
    good, bad = (
        next(g.quality for g in with_map(result, ids, seen).garments if g.ids == main.ids)
        for ids in (result.region_map, damaged)
    )
    assert 0 < bad < good - 0.05 < 1 and result.record()["garments"][0]["quality"] == round(main.quality, 3)


def test_a_garment_of_one_pixel_has_a_quality():
    assert 0 < painted(("dress", (0, 0, 1, 1))).garments[0].quality < painted(DRESS).garments[0].quality < 1


def test_an_outline_is_held_against_the_class_that_fits_it_whatever_its_name(astronaut):
    result = dresscut.segment(astronaut)
    main, labels = result.garments[0], result.labels.copy()
    labels[main.mask] = result.classes.index("hat" if main.label != "hat" else "bag")
    labels[result.labels == labels[main.mask][0]] = 0
    assert [sample.iou for sample in samples(result, labels)][1] == 1


def test_the_fit_finds_the_cue_that_matters_and_gives_none_a_positive_weight():
    cues = np.random.default_rng(0).normal(size=(2000, 3))
    ious = 1 / (1 + np.exp(cues[:, 0] - 0.3 * cues[:, 1] - 2))
    weights = regression([Sample("garment", *pair, 1) for pair in zip(cues, ious, strict=True)])
    assert np.allclose(weights, [-1, 0, 0, 2], atol=0.1)


def test_too_few_photos_give_no_head(labelled, tmp_path):
    assert fit(read_examples(labelled), None, tmp_path, print) is None
