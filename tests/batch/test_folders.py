import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from shop_scenes import TAUGHT, encoded, figure, outputs, read_figure, records, save, stand_in

from dresscut import DresscutError
from dresscut.batch import Look, Options, Watcher, cut, storage
from dresscut.batch.file_names import Stems, folded
from dresscut.formats.writers import FORMATS, safe_name

IN, OUT, TOP = Path("in"), Path("out"), Options(items="top")
SHARED = {"results.jsonl", "doubtful.jpg"}


def names(out=OUT):
    return set(outputs(out)) - SHARED


def test_a_folder_is_mirrored_and_every_photo_has_one_line(seen):
    for name in ["a.png", "sub/a.png", "sub/платье 1.JPG", ".hidden.png"]:
        save(IN / name)
    save(IN / "wall.png", figure()[:, :20])
    (IN / "broken.jpg").write_bytes(encoded(figure(), "JPEG")[:900])
    (IN / "broken.dat").write_bytes(encoded(figure(), "JPEG")[:900])
    (IN / "notes.txt").write_text("no photo")
    summary = cut(IN, OUT)
    assert (summary.ok, summary.nothing, summary.failed, summary.sheet) == (3, 1, 1, "doubtful.jpg")
    stems = ["a", "sub/a", "sub/платье 1"]
    assert names() == {f"{stem}.{label}.png" for stem in stems for label in ("top", "skirt", "shoes")}
    first, broken, wall, *_ = lines = records(OUT)
    assert len(lines) == 5 and (first["photo"], first["width"], first["height"]) == ("in/a.png", 121, 203)
    top = {"label": "top", "score": 0.9, "person": 0, "box": [40, 36, 80, 90], "attributes": {}, "file": "a.top.png"}
    assert first["garments"][0].items() >= top.items() and (wall["status"], wall["garments"]) == ("nothing", [])
    assert broken["status"] == "failed" and "in/broken.jpg" in broken["error"]


def test_names_grow_only_where_they_clash_and_then_stay(seen):
    for name in ["x/a.jpg", "x/a.png", "x/a-png.png", "y/A.jpg", f"y/{'é' * 125}.png"]:
        save(Path(name))
    save(Path("y/two.png"), figure(2))
    cut(["x", "y", "x/a.jpg"], OUT, TOP)
    stems = ["a", "a-2", "a-png", "A-y", "é" * 90, "two"]
    assert names() == {*(f"{stem}.top.png" for stem in stems), "two.top-2.png"}
    save(Path("x/a.bmp"))
    assert cut(["y", "x"], OUT, TOP).ok == 7 and len(seen) == 7
    assert "a-bmp.top.png" in names()


@given(st.lists(st.tuples(st.sampled_from(["a", "A", "a-2", "a-png", "a-x"]), st.sampled_from(["png", "jpg", ""]))))
def test_stems_never_clash(photos):
    stems = Stems({}, (wanted for wanted, _ in photos))
    assert len({folded(stems.claim(wanted, suffix, "x")) for wanted, suffix in photos}) == len(photos)


@given(st.text())
def test_any_text_gives_one_visible_name(text):
    name = safe_name(text)
    assert Path(name).name == name and not name.startswith(".") and 0 < len(name.encode()) <= 120


@pytest.mark.parametrize("out", ["in", "in/cut", "."])
def test_outputs_are_never_inputs_and_inputs_never_overwritten(seen, out):
    save(IN / "a.png")
    taken = save(IN / "a.top.png").read_bytes()
    options = Options(["cutout", "overlay", "yolo"], items="top")
    for inputs in (["in"], ["in"], sorted(IN.glob("*.*"))):
        cut(inputs, out, options)
        assert len(records(Path(out))) == 2
    assert len(seen) == 2 and (IN / "a.top.png").read_bytes() == taken
    assert cut(IN, "elsewhere", TOP).ok == 2


def test_other_peoples_files_are_left_alone(seen):
    save(IN / "a.png")
    (OUT / "labels").mkdir(parents=True)
    for name in ("a.top.png", "labels/a.png", "coco.json"):
        (OUT / name).write_text("mine")
    with pytest.raises(DresscutError, match=r"coco\.json is not from an earlier run"):
        cut(IN, OUT, Options("coco"))
    assert cut(IN, OUT, Options("labels")).failed == 1 and "labels/a.png" in records(OUT)[0]["error"]
    cut(IN, OUT, TOP)
    assert records(OUT)[0]["garments"][0]["file"] == "a.top-2.png"
    assert list(outputs(OUT).values()).count(b"mine") == 3


def test_a_photo_is_redone_when_its_file_options_model_or_outputs_change(seen, monkeypatch):
    def redone(options=TOP):
        seen.clear()
        assert cut(IN, OUT, options).ok == len(records(OUT)) == 2
        return len(seen)

    a, _ = save(IN / "a.png"), save(IN / "b.png")
    assert (redone(Options()), redone(Options()), redone()) == (2, 0, 2)
    assert names() == {"a.top.png", "b.top.png"}
    a.touch()
    (OUT / "results.jsonl").unlink()
    (OUT / "b.top.png").write_text("retouched")
    assert redone() == 0 and outputs(OUT)["b.top.png"] == b"retouched"
    before = a.stat()
    save(a, figure()[::-1])
    os.utime(a, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert redone() == 1
    (OUT / "b.top.png").unlink()
    assert redone() == 1
    assert redone(Options("mask", "top")) == 2 and len(names()) == 4  # another format adds to the first
    assert redone() == 0
    monkeypatch.setattr("dresscut.network.network_identity", lambda model=None: "newer")
    assert redone() == 2
    assert redone(Options(items="top", look=Look(type="webp"))) == 2 and names() == {"a.top.webp", "b.top.webp"}


def test_the_results_follow_the_inputs(seen):
    a, b, c = save(IN / "a.png"), save(IN / "b.png"), save(Path("c.png"))
    cut(IN, OUT, TOP)
    a.unlink()
    b.write_text("no longer a photo")
    cut(IN, OUT, TOP)
    assert [line["status"] for line in records(OUT)] == ["failed"] and names() == {"a.top.png", "b.top.png"}
    save(b)
    cut([IN, "typo.png"], OUT, TOP)
    cut(c, OUT, TOP)
    assert [line["photo"] for line in records(OUT)] == ["in/b.png", "c.png"]


def test_photos_and_results_can_move_together(seen):
    save(Path("shop/in/a.png"))
    cut("shop/in", "shop/out", TOP)
    shutil.copytree("shop", "copy")
    cut("copy/in", "copy/out", TOP)
    assert len(seen) == 1 and [line["photo"] for line in records(Path("copy/out"))] == ["copy/in/a.png"]


@pytest.mark.parametrize("writes", range(14))
def test_wherever_the_disk_fills_the_same_command_finishes(seen, monkeypatch, writes):
    options, atomic_file, left = Options(["cutout", "coco"], "top"), storage.atomic_file, iter(range(writes))

    def filling(path, *arguments, **keywords):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return atomic_file(path, *arguments, **keywords)

    for name in ("clean", "in"):
        save(Path(name, "a.png")), save(Path(name, "b.png"))
    cut("clean", "clean", options)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(storage, "atomic_file", filling)
        cut(IN, IN, options, workers=1)
    assert cut(IN, IN, options).ok == len(records(IN)) == 2
    assert {name: outputs(IN)[name] for name in names(IN)}.items() <= outputs(Path("clean")).items()
    assert names(IN) == names(Path("clean"))


def test_a_second_run_into_a_busy_folder_is_refused(seen):
    class Intruder(Watcher):
        def start(self, count, notes):
            cut(IN, OUT)

    save(IN / "a.png")
    with pytest.raises(DresscutError, match="another run"):
        cut(IN, OUT, watcher=Intruder())


def test_a_folder_from_a_later_version_is_refused(seen):
    cut(save(IN / "a.png"), OUT)
    (OUT / ".dresscut/folder.json").write_text('{"version": 3, "files": []}')
    with pytest.raises(DresscutError, match="later dresscut"):
        cut(IN, OUT)


def test_a_crash_on_one_photo_is_recorded(seen, monkeypatch):
    monkeypatch.setattr("dresscut.segmenter.by_network", lambda *arguments: 1 / 0)
    assert cut([save(IN / "a.png"), save(IN / "b.png")], OUT).failed == 2
    assert "ZeroDivisionError" in records(OUT)[1]["error"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"items": ["top", "skirt"], "merge": True, "person": 1}, {"top+skirt": (["top", "skirt"], 1)}),
        ({"items": "garments"}, {"garments": ("garments", None)}),
        ({"items": "person"}, {"person": ("person", 0), "person-2": ("person", 1)}),
        ({"items": ["hair", "hat"]}, {"hair": ("hair", None)}),
        ({"items": "expected", "expect": "dress", "person": 0}, {"dress": ("top", 0)}),
        ({"person": 2}, {}),
    ],
)
def test_what_goes_into_a_cut_out(seen, options, expected):
    cut(save(IN / "a.png", figure(2)), OUT, Options(**options))
    assert names() == {f"a.{label}.png" for label in expected}
    assert records(OUT)[0]["status"] == ("ok" if expected else "nothing")
    for label, choice in expected.items():
        assert np.array_equal(Image.open(OUT / f"a.{label}.png"), read_figure(figure(2)).cutout(*choice))


@pytest.mark.parametrize("type", ["png", "webp", "jpeg"])
def test_no_output_carries_the_photos_location_and_every_format_takes_any_class_name(seen, monkeypatch, type):
    stand_in(monkeypatch, rename={"top": TAUGHT})
    exif = Image.Exif()
    exif[0x8825] = {18: "SECRET PLACE"}
    IN.mkdir()
    Image.fromarray(figure()).save(IN / "a.jpg", exif=exif, xmp=b"SECRET PLACE", comment="SECRET PLACE", quality=100)
    formats = [format for format in FORMATS if format != "stages"] if type == "png" else "cutout"
    assert cut(IN, OUT, Options(formats, look=Look(type=type))).ok == 1
    assert all((OUT / name).parent.resolve().is_relative_to(OUT.resolve()) for name in records(OUT)[0]["files"])
    assert not any(b"SECRET" in path.read_bytes() for path in OUT.rglob("*") if path.is_file())


def test_the_sheet_starts_with_the_most_doubtful(seen, monkeypatch):
    captions = []
    monkeypatch.setattr("dresscut.batch.review.COUNT", 3)
    monkeypatch.setattr(
        "dresscut.batch.review.picture_sheet",
        lambda pictures, cell: captions.extend(c for _, c in pictures) or figure(),
    )
    for index in range(5):
        rgb = figure()
        rgb[0, 0, 0] = 235 + index  # lowers the stand-in's score
        save(IN / f"{index}.png", rgb), save(IN / f"wall{index}.png", rgb[:, :9])
    cut(IN, OUT, TOP)
    assert [caption.splitlines()[:2] for caption in captions] == [
        ["in/wall4.png", "nothing-found"],
        ["in/4.png", "top 0.50"],
        ["in/3.png", "top 0.60"],
    ]
