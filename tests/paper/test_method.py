import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from paper_scenes import backdrop, label_folder, scene
from typer.testing import CliRunner

import dresscut
from dresscut import DresscutError, paper
from dresscut._image.resample import rescale
from dresscut.cli import app
from dresscut.dataset import read_examples
from dresscut.evaluate import evaluate
from dresscut.evaluate.measures import iou, pck
from dresscut.paper import detector
from dresscut.paper.model import SHIPPED
from dresscut.photo import Photo


def by_paper(photo, **options):
    return dresscut.segment(photo, **{"method": "paper", **options})


@pytest.mark.parametrize("method", ["paper", "grabcut"])
def test_a_drawn_dress_is_cut_out_and_the_same_from_any_thread(method):
    drawn = scene()
    result = by_paper(drawn.rgb, method=method)
    assert [(garment.label, garment.person) for garment in result.garments] == [("dress", 0)]
    assert iou(result.mask("dress"), drawn.dress) > 0.9
    assert pck(result.people[0].joints, drawn.joints) == 1
    with ThreadPoolExecutor(2) as pool:
        for again in pool.map(lambda rgb: by_paper(rgb, method=method), [drawn.rgb] * 2):
            np.testing.assert_array_equal(again.labels, result.labels)


@pytest.mark.parametrize("expect", [None, "dress"])
@pytest.mark.parametrize(
    "rgb",
    [
        pytest.param(backdrop(0), id="wall"),
        pytest.param(np.zeros((90, 50, 3), np.uint8), id="black"),
        pytest.param(np.random.default_rng(0).integers(256, size=(120, 60, 3), dtype=np.uint8), id="noise"),
        pytest.param(np.full((1, 1, 3), 255, np.uint8), id="one pixel"),
        pytest.param(np.zeros((2, 9000, 3), np.uint8), id="ribbon"),
        pytest.param(np.zeros((9000, 2, 3), np.uint8), id="pole"),
    ],
)
def test_no_person_gives_no_garment(rgb, expect):
    result = by_paper(rgb, expect=expect)
    assert result.garments == result.people == []
    assert result.labels.shape == rgb.shape[:2]


def test_a_person_cut_by_the_frame_is_cut_out_to_its_edge():
    drawn = scene(hem=420)
    result = by_paper(drawn.rgb[:340, 105:], expect="dress")
    assert iou(result.mask("dress"), drawn.dress[:340, 105:]) > 0.85


def test_a_large_photo_gets_a_full_size_mask_from_a_small_search(monkeypatch):
    drawn, seen, features = scene(), [], detector.level_features
    monkeypatch.setattr(detector, "level_features", lambda rgb, *rest: seen.append(len(rgb)) or features(rgb, *rest))
    mask = by_paper(rescale(drawn.rgb, 13)).mask("dress")
    assert mask.shape == (5980, 3900)
    assert iou(mask[6::13, 6::13], drawn.dress) > 0.9
    assert max(seen) < 400


def test_another_class_cannot_be_expected():
    with pytest.raises(DresscutError, match=r"finds only 'dress'.*'skirt'"):
        by_paper(scene().rgb, expect="skirt")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format 2"),
        ({"filters": np.zeros(3)}, "damaged"),
        ({"threshold": np.nan}, "damaged"),
        ({"item": np.array([print], object)}, "damaged"),
        ({"extra": np.zeros(20 << 20, np.uint8)}, "damaged"),
    ],
)
def test_a_wrong_model_is_refused(tmp_path, change, message):
    with np.load(SHIPPED) as shipped:
        np.savez(tmp_path / "m.npz", **{**shipped, **change})
    with pytest.raises(DresscutError, match=message):
        paper.model_classes(tmp_path / "m.npz")


@pytest.mark.parametrize("size", [0, 5, 5000])
def test_a_cut_off_model_is_refused(tmp_path, size):
    (tmp_path / "m.npz").write_bytes(SHIPPED.read_bytes()[:size])
    with pytest.raises(DresscutError, match=r"m\.npz is not a model"):
        by_paper(scene().rgb, model=[tmp_path / "m.npz"])
    with pytest.raises(DresscutError, match="one model, got 2"):
        by_paper(scene().rgb, model=[tmp_path / "m.npz", SHIPPED])


def test_the_stages_sheet_has_six_panels_or_says_that_nobody_is_there():
    sheet, nobody = (paper.stages_sheet(Photo(rgb)) for rgb in (scene().rgb, backdrop(0)))
    assert sheet.width > 2 * sheet.height
    assert (np.asarray(sheet)[:, -sheet.width // 6 :] == (255, 40, 40)).all(axis=2).sum() > 500
    assert nobody.width < nobody.height


def test_one_command_gives_the_papers_table(tmp_path):
    folder = label_folder(tmp_path / "set", 2)
    arguments = ["evaluate", str(folder), "--method", "paper", "--table", "--json", str(tmp_path / "t.json")]
    ran = CliRunner().invoke(app, arguments)
    figures = json.loads((tmp_path / "t.json").read_text())["figures"]
    assert ran.stdout.count("Original AC + SVM") == 2
    assert len(figures) == 2 * 5 * 3
    full = evaluate(read_examples(folder), by_paper).figures["iou/dress"]
    assert figures["our settings/Full method/jaccard"] == pytest.approx(full._asdict())
    assert figures["our settings/Full method/tn"]["value"] > 0.95


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": f"{tmp_path}/file/cache"}
    code = """
import numpy as np
from dresscut.paper.inference import _transpose
_transpose(np.eye(1), out := np.zeros((1, 1)))
print(out.sum(), _transpose.stats.cache_path)
"""
    ran = subprocess.run([sys.executable, "-c", code], env=os.environ | nowhere, capture_output=True, text=True)
    assert ran.stdout == "1.0 None\n", ran.stderr


def test_real_photos_reach_the_floor(data):
    examples = [example for example in read_examples(data / "street" / "test") if example.subject == "dress"]
    figures = evaluate(examples + read_examples(data / "empty" / "test")[::4], by_paper).figures
    assert figures["iou/dress"].value > 0.7
    assert figures["pck"].value > 0.8
    assert figures["nothing_reported"].value > 0.8
