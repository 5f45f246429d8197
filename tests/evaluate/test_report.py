import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from dresscut import DresscutError, segmenter
from dresscut.cli import app
from dresscut.dataset import Example, read_examples
from dresscut.evaluate import evaluate
from dresscut.names import CLASSES
from dresscut.photo import Photo
from dresscut.result import Pose, Region, Segmentation

JOINTS = np.linspace([0, 0], [30, 40], 14)


def rows(start, stop):
    mask = np.zeros((40, 30), bool)
    mask[start:stop] = True
    return mask


def result(**garments):
    region_map = np.zeros((40, 30), np.uint8)
    for n, mask in enumerate(garments.values(), 1):
        region_map[mask] = n
    regions = [Region(label, 1, 0) for label in garments]
    return Segmentation(Photo(np.zeros((40, 30, 3), np.uint8)), region_map, regions, [Pose(JOINTS, np.ones(14, bool))])


def labels(**garments):
    return lambda: result(**garments).labels


def run(*cases, expect=None):
    """Evaluate pairs of an example's fields and the result to give for it."""
    examples = [Example(str(n), Path(str(n)), **fields) for n, (fields, _) in enumerate(cases)]
    return evaluate(examples, lambda path, expect: cases[int(path.name)][1], expect)


def values(report):
    return {name: pytest.approx(figure.value) for name, figure in report.figures.items()}


def test_a_dress_set_is_scored_by_subject():
    dress = labels(dress=rows(0, 20))
    report = run(
        ({"subject": "dress", "labels": dress, "joints": JOINTS}, result(dress=rows(0, 10))),
        ({"subject": "dress", "labels": dress, "joints": JOINTS}, result()),
        ({"subject": "layered-dress", "labels": dress}, result(dress=rows(0, 20))),
        ({"subject": "unclear", "labels": dress}, result(dress=rows(0, 20))),
        ({"subject": "no-dress", "labels": labels()}, result(dress=rows(0, 20))),
        ({"subject": "no-dress", "labels": labels()}, result(top=rows(0, 20))),
    )
    expected = {"iou/dress": 0.25, "iou/layered-dress": 1, "false_dress": 0.5, "pck": 0.5, "pooled_iou/dress": 0.5}
    assert expected.items() <= values(report).items()
    assert report.figures["miou"].value == pytest.approx((0.5 + 0 + 120 / 190) / 3)
    assert report.figures["iou/dress"] == (0.25, 0, 0.5, 2)
    assert "iou" not in report.figures


def test_ignored_pixels_count_for_nothing():
    truth = np.where(rows(20, 40), 255, labels(dress=rows(0, 20))()).astype(np.uint8)
    report = run(({"subject": "dress", "labels": lambda: truth}, result(dress=rows(0, 30))))
    assert {figure.value for figure in report.figures.values()} == {1}


def test_masks_are_scored_per_subject_and_overall():
    report = run(
        ({"subject": "dress", "mask": lambda: rows(0, 20)}, result(dress=rows(0, 20), hat=rows(30, 40))),
        ({"subject": "skirt", "mask": lambda: rows(0, 20)}, result(dress=rows(0, 20))),
    )
    assert {"iou": 0.5, "iou/dress": 1, "iou/skirt": 0, "boundary_f": 0.5}.items() <= values(report).items()


@pytest.mark.parametrize(("expect", "expected"), [(None, {"iou/garments": 0.5}), ("top", {"iou/top": 1})])
def test_a_mask_without_a_subject_is_of_the_expected_class_or_of_all(expect, expected):
    report = run(({"mask": lambda: rows(0, 20)}, result(top=rows(0, 20), pants=rows(20, 40))), expect=expect)
    assert expected.items() <= values(report).items()


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"subject": "top"}, {"named_right": 1}),
        ({"subject": "hat"}, {"named_right": 0}),
        ({"subject": "nothing"}, {"nothing_reported": 0}),
        ({"subject": "hat", "tags": ("hat", "skin")}, {"found/hat": 1, "tag_f": 2 / 3}),
    ],
)
def test_photos_without_masks_are_scored_on_names(fields, expected):
    assert values(run((fields, result(hat=rows(0, 5), top=rows(5, 20))))) == expected


def test_own_labels_are_matched_by_name_and_only_labelled_classes_count():
    truth = (rows(0, 20) * 2 + rows(30, 40)).astype(np.uint8)
    fields = {"classes": ("background", "cape", "top"), "labels": lambda: truth}
    report = run((fields, result(top=rows(0, 10), hair=rows(20, 30))))
    assert {"iou/top": 0.5, "iou/cape": 0, "miou": 0.25}.items() <= values(report).items()
    assert "no class named cape" in str(report)


def test_expect_subject_tells_each_photo_its_own():
    told = []
    examples = [Example(s, Path(s), s) for s in ("skirt", "layered-dress", "no-dress", "nothing")]
    evaluate(examples, lambda path, expect: told.append(expect) or result(), "subject")
    assert told == ["skirt", "dress", None, None]


def test_the_sheet_shows_the_worst_twenty_worst_first():
    cases = [({"subject": "top", "mask": lambda: rows(0, 40)}, result(top=rows(0, n))) for n in range(40, -1, -1)]
    sheet = np.asarray(run(*cases).sheet)
    green = (sheet == (0, 118, 47)).all(axis=2)
    assert green.sum() == 240 * 8 * sum(range(20))
    assert not green[:328, :248].any()


@pytest.mark.parametrize(
    ("fields", "message"), [({}, "nothing to measure"), ({"mask": lambda: np.ones((4, 3), bool)}, "labels are 3 x 4")]
)
def test_unusable_truth_is_refused(fields, message):
    with pytest.raises(DresscutError, match=message):
        run((fields, result()))


@pytest.fixture
def coco(tmp_path, monkeypatch):
    monkeypatch.setattr(segmenter, "segment", lambda photo, **options: result(top=rows(0, 10)))
    Image.new("RGB", (30, 40)).save(tmp_path / "a.png")
    shape = {"image_id": 1, "category_id": 7, "segmentation": [[0, 0, 30, 0, 30, 20, 0, 20]]}
    image = {"id": 1, "file_name": "a.png", "width": 30, "height": 40}
    record = {"images": [image], "annotations": [shape], "categories": [{"id": 7, "name": "Top"}]}
    (tmp_path / "coco.json").write_text(json.dumps(record))
    return tmp_path / "coco.json"


def test_the_command_prints_and_writes(coco, tmp_path):
    out = tmp_path / "out"
    ran = CliRunner().invoke(app, ["evaluate", str(coco), "--json", f"{out}/r.json", "--sheet", f"{out}/worst.png"])
    assert "0.500 (0.500 to 0.500)" in ran.stdout
    assert json.loads((out / "r.json").read_text())["figures"]["iou/top"]["value"] == 0.5
    assert Image.open(out / "worst.png").height > 40


@pytest.mark.parametrize(("option", "name"), [("--json", "coco.json"), ("--sheet", "a.png"), ("--sheet", "a.txt")])
def test_the_command_refuses_outputs_that_would_lose_work(coco, option, name):
    ran = CliRunner().invoke(app, ["evaluate", str(coco), option, str(coco.with_name(name))])
    assert isinstance(ran.exception, DresscutError)


def test_true_labels_score_full_marks_on_real_photos(data):
    examples = {example.image: example for example in read_examples(data / "street" / "train")[:20]}

    def oracle(path, expect):
        ids = examples[path].labels()
        regions = [Region(name) for name in CLASSES[1:]]
        return Segmentation(Photo(np.asarray(Image.open(path))), np.where(ids == 255, 0, ids), regions)

    figures = evaluate(examples.values(), oracle).figures
    assert figures["miou"].value == 1
    assert figures["false_dress"].value == 0
