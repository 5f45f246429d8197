import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import ExifTags, Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from shop_scenes import TAUGHT, encoded, figure, read_figure, save, stand_in

from dresscut.batch import Options, Watcher, cut
from dresscut.dataset import read_examples
from dresscut.formats.coco import encode_rle, garment_rle
from dresscut.formats.cvat import frame_names
from dresscut.formats.label_studio import brush_rle
from dresscut.formats.yolo import image_list, single_ring
from dresscut.names import CLASSES
from dresscut.photo import Photo
from dresscut.result import Region, Segmentation

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
MASKS = arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12)))
RENAME = {"shoes": TAUGHT}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """Two wearers on an odd size, with a hole in each skirt and a taught class in two pieces; and an empty photo."""
    root = tmp_path_factory.mktemp("export")
    save(root / "in" / "new in" / "été.png", figure(2)[:, :-1][:, :239])
    save(root / "in" / "wall.png", figure()[:, :25])
    with pytest.MonkeyPatch.context() as patch:
        stand_in(patch, rename=RENAME)
        formats = ["mask", "labels", "coco", "yolo", "labelme", "cvat", "label-studio"]
        assert cut(root / "in", root / "out", Options(formats)).failed == 0
    return root / "out", read_figure(root / "in" / "new in" / "été.png", rename=RENAME)


def test_masks_and_label_maps_are_plain_eight_bit_files(exported):
    out, result = exported
    assert np.array_equal(Image.open(out / "new in/été.skirt-mask.png"), result.mask("skirt", 0) * 255)
    assert np.array_equal(Image.open(out / "labels/new in/été.png"), result.labels)
    assert (out / "classes.txt").read_text().splitlines() == [*CLASSES, TAUGHT]


def test_coco_reads_in_pycocotools_and_in_our_own_reader(exported):
    out, result = exported
    coco = COCO(out / "coco.json")
    assert len(coco.imgs) == 2
    for annotation, garment in zip(coco.imgToAnns[2], result.garments, strict=True):
        assert np.array_equal(coco.annToMask(annotation), garment.mask)
        assert coco.cats[annotation["category_id"]]["name"] == garment.label
        assert annotation["bbox"] == coco_mask.toBbox(annotation["segmentation"]).tolist()
        assert (annotation["area"], annotation["iscrowd"]) == (garment.mask.sum(), 0)
    empty, example = read_examples(out / "coco.json")
    assert np.array_equal(example.labels(), result.labels * result.mask()) and not empty.labels().any()
    assert example.image.samefile(out.parent / "in/new in/été.png")


@pytest.mark.parametrize(("type", "orientation"), [("jpeg", 6), ("jpeg", 3), ("png", 8), ("webp", 5), ("tiff", 6)])
def test_coco_names_an_upright_copy_of_a_photo_that_exif_turns(tmp_path, monkeypatch, type, orientation):
    stand_in(monkeypatch)
    (exif := Image.Exif())[ExifTags.Base.Orientation] = orientation
    stored = {3: np.rot90(figure(), 2), 5: figure().swapaxes(0, 1), 6: np.rot90(figure()), 8: np.rot90(figure(), 3)}
    save(tmp_path / "in/plain.png")
    (tmp_path / f"in/turned.{type}").write_bytes(encoded(stored[orientation], type, exif=exif))
    for _ in range(2):
        assert cut(tmp_path / "in", tmp_path / "out", Options("coco")).ok == 2
        coco = COCO(tmp_path / "out/coco.json")
        assert [image["file_name"] for image in coco.imgs.values()] == ["../in/plain.png", "coco-images/turned.jpg"]
    pixels = np.asarray(Image.open(tmp_path / "out/coco-images/turned.jpg"), int)  # as torchvision's CocoDetection does
    assert np.abs(pixels - figure()).mean() < 3 and coco.annToMask(coco.imgToAnns[2][0]).shape == pixels.shape[:2]


def test_yolos_splits_share_no_product(tmp_path, monkeypatch):
    stand_in(monkeypatch)
    rows = [f"P{n // 2},{save(tmp_path / f'{n}.png').name}\n" for n in range(6)]
    (tmp_path / "list.csv").write_text("".join(["id,image\n", *rows]))
    cut(tmp_path / "list.csv", out := tmp_path / "out", Options("yolo", name="{id}_{n}"))
    lists = [line.split()[1] for line in (out / "yolo/data.yaml").read_text().splitlines()[:2]]
    train, val = ([out / "yolo" / line for line in (out / "yolo" / name).read_text().split()] for name in lists)
    assert sorted(train + val) == sorted((out / "yolo/images").iterdir()) and train and val
    assert {path.name[:2] for path in train}.isdisjoint(path.name[:2] for path in val)


def test_yolo_holds_out_a_fifth_and_more_photos_move_none():
    def split(count, name):
        return {*image_list({f"P{n}": [f"{n}.jpg"] for n in range(count)}, name).split()}

    assert 170 < len(split(1000, "val")) < 230 and split(100, "val") <= split(1000, "val")
    assert split(100, "train") <= split(1000, "train") and split(1, "train") == split(1, "val") == {"./images/0.jpg"}


@given(MASKS)
def test_coco_rle_round_trips(mask):
    assert np.array_equal(coco_mask.decode(json.loads(json.dumps(encode_rle(mask[::-1])))), mask[::-1])


@given(MASKS.filter(np.any), st.tuples(*[st.integers(0, 2)] * 4))
def test_a_garments_runs_are_the_very_text_that_pycocotools_gives(crop, room):
    mask = np.pad(crop, np.reshape(room, (2, 2))).view(np.uint8)
    result = Segmentation(Photo(np.dstack([mask] * 3)), mask, [Region("top")])
    expected = coco_mask.encode(np.asfortranarray(mask))["counts"].decode()
    assert garment_rle(result, result.garments[0]) == {"size": list(mask.shape), "counts": expected}


@given(MASKS.filter(np.any))
def test_one_ring_keeps_every_piece(mask):
    ring = single_ring(mask)
    drawn = cv2.fillPoly(np.zeros(mask.shape, np.uint8), [ring], 1)
    assert len(ring) >= 3 and drawn[mask].all()


def test_one_ring_keeps_holes_and_adds_only_bridges():
    result = read_figure(figure())
    for name, bridge in (("skirt", 0), ("shoes", 10)):
        mask = result.mask(name)
        assert (cv2.fillPoly(np.zeros(mask.shape, np.uint8), [single_ring(mask)], 1) != mask).sum() == bridge


@given(MASKS | st.just(np.ones((150, 150), bool)))
def test_label_studios_code_follows_its_description(mask):
    bits = "".join(f"{byte:08b}" for byte in brush_rle(mask))
    assert (int(bits[:32], 2), bits[32:53]) == (4 * mask.size, "00111" + "0010" + "0011" + "0111" + "1111")
    runs = [bits[start : start + 27] for start in range(53, len(bits) - 26, 27)]
    assert all(run.startswith("111") for run in runs)
    values = np.repeat([int(run[19:], 2) for run in runs], [int(run[3:19], 2) + 1 for run in runs])
    assert np.array_equal(values, mask.ravel().repeat(4) * 255)


@pytest.mark.parametrize("name", ["{folder}/{stem}.{label}", "{stem}", "{folder}/shop-{stem}_{n}", "{stem}/{label}"])
def test_cvats_masks_have_the_photos_names_whatever_the_outputs_are_called(tmp_path, monkeypatch, name):
    stand_in(monkeypatch)
    photos = ["1", "new in/1", "new in/été.2"]
    for photo in photos:
        save(tmp_path / "in" / f"{photo}.png")
    cut(tmp_path / "in", tmp_path / "out", Options("cvat", name=name))
    with zipfile.ZipFile(tmp_path / "out/cvat.zip") as archive:
        assert sorted(archive.read("ImageSets/Segmentation/default.txt").decode().splitlines()) == photos
        assert {f"SegmentationClass/{photo}.png" for photo in photos} <= set(archive.namelist())


@pytest.mark.parametrize(
    ("stems", "names"),
    [
        ({"../in/sub/a.jpg": "sub/a"}, ["sub/a"]),
        ({"../x/a.jpg": "a", "../../y/a.jpg": "a-y"}, ["x/a", "y/a"]),
        ({"a.jpg": "a", "a.png": "a-png"}, ["a", "a_"]),
        ({"s3://shop/in/a.jpg": "7", "https://example.com/p/red%20dress.jpg?v=1.2": "8"}, ["a", "red dress"]),
    ],
)
def test_cvats_names_for_photos_from_several_places(stems, names):
    assert list(frame_names(stems).values()) == names


def test_photos_that_cvat_takes_for_one_are_named(tmp_path, monkeypatch):
    stand_in(monkeypatch)
    for name in ("a.jpg", "a.png", "b.png", "sub/a.png"):
        save(tmp_path / "in" / name)
    (watcher := Watcher()).note = (notes := []).append
    cut(tmp_path / "in", tmp_path / "out", Options("cvat"), watcher=watcher)
    assert len(notes) == 1 and "CVAT takes ../in/a.jpg and ../in/a.png for one photo," in notes[0]


def test_label_studios_interface_is_a_view_with_a_label_for_each_garment_class(exported):
    view = ElementTree.parse(exported[0] / "label-studio/config.xml").getroot()
    assert view.tag == "View"
    assert [label.get("value") for label in view.iterfind("BrushLabels/Label")] == [*CLASSES[3:], TAUGHT]


@pytest.mark.skipif("DRESSCUT_READERS" not in os.environ, reason="see tests/formats/readers.txt")
@pytest.mark.parametrize("format", ["yolo", "labelme", "cvat", "label-studio"])
def test_each_format_reads_in_its_consumers_own_code(exported, format, tmp_path):
    out, result = exported
    environment = {**os.environ, "PYTHONPATH": os.environ["DRESSCUT_READERS"]}
    environment |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(tmp_path)}
    command = [sys.executable, Path(__file__).with_name("readers.py"), format, out, tmp_path / "read.npz"]
    subprocess.run(command, env=environment, check=True)
    read = np.load(tmp_path / "read.npz")
    assert read["photos"] == 2
    for label, mask, garment in zip(read["labels"], read["masks"], result.garments, strict=True):
        assert label == (garment.label.replace(":", "_") if format == "cvat" else garment.label)
        assert (mask != garment.mask).sum() == (10 if (format, label) == ("yolo", TAUGHT) else 0)
