"""A rerun never destroys a person's work."""

import errno
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from shop_scenes import figure, outputs, records, save

from dresscut import DresscutError
from dresscut._util.owned import Outputs
from dresscut.batch import Look, Options, Watcher, cut, storage
from dresscut.batch.ledger import Ledger, source_of

IN, OUT, TOP = Path("in"), Path("out"), Options(items="top")
WHITE = Options(items="top", look=Look("white"))
BOTH = Options(["cutout", "coco"])


class Notes(Watcher):
    def __init__(self):
        self.lines = []

    def note(self, text):
        self.lines.append(text)


def pictures(out=OUT):
    return {name for name in outputs(out) if name.endswith((".png", ".webp"))}


def retouch(path):
    """Changes a file and keeps its size and its time."""
    before, data = path.stat(), path.read_bytes()
    path.write_bytes(data := data[:-1] + bytes([data[-1] ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return data


@pytest.mark.parametrize(
    ("options", "new"),
    [
        (BOTH, None),
        (Options(["cutout", "coco", "mask"]), None),
        (Options(["cutout", "coco"], look=Look(type="webp")), None),
        (Options(["cutout", "coco"], look=Look("white")), "a.top.new.png"),
        (Options(["cutout", "coco"], "skirt"), None),
        (Options(["cutout", "coco"], name="{stem}/{label}"), None),
    ],
)
def test_a_retouched_file_stays_and_is_named(seen, options, new):
    cut(save(IN / "a.png"), OUT, BOTH)
    retouched, edited = retouch(OUT / "a.top.png"), retouch(OUT / "coco.json")
    (OUT / "a.skirt.png").unlink()
    summary = cut(IN / "a.png", OUT, options, watcher=(notes := Notes()))
    assert (outputs(OUT)["a.top.png"], outputs(OUT)["coco.json"]) == (retouched, edited)
    assert summary.kept["a.top.png"] == new and "coco.json" in summary.kept
    assert "out/a.top.png" in notes.lines[0] and (new or "") in notes.lines[0] and OUT / "a.top.png" in Outputs()
    assert cut(IN / "a.png", OUT, options).unchanged == 1


def test_a_spare_is_updated_and_takes_the_name_once_that_is_free(seen):
    cut(save(IN / "a.png"), OUT, TOP)
    retouch(OUT / "a.top.png")
    for colour in ("red", "white"):
        cut(IN, OUT, Options(items="top", look=Look(colour)))
    (record,) = records(OUT)
    assert record["kept"] == {"a.top.png": "a.top.new.png"} and record["garments"][0]["file"] == "a.top.new.png"
    assert pictures() == {"a.top.png", "a.top.new.png"}
    (OUT / "a.top.png").unlink()
    cut(IN, OUT, WHITE), cut(IN, "clean", WHITE)
    assert outputs(OUT) == outputs(Path("clean"))


def test_an_edited_image_stays_in_yolos_lists(seen):
    cut(save(IN / "a.png"), OUT, Options("yolo"))
    retouch(OUT / "yolo/images/a.jpg")
    assert cut(save(IN / "a.png", figure(2)), OUT, Options("yolo")).kept == {
        "yolo/images/a.jpg": "yolo.new/images/a.jpg"
    }
    assert (OUT / "yolo/train-images.txt").read_text() == "./images/a.jpg\n"


def test_an_edited_data_set_stays_usable(seen):
    options = Options("yolo")
    cut(save(IN / "a.png"), OUT, options)
    (OUT / "yolo/data.yaml").write_text("train: train.txt")
    (OUT / "yolo/labels/a.txt").write_text("")
    save(IN / "a.png", figure(2))
    assert cut(IN, OUT, options).kept == {"yolo/labels/a.txt": "yolo.new/labels/a.txt", "yolo/data.yaml": None}
    files = outputs(OUT / "yolo")
    assert (files["data.yaml"], files["labels/a.txt"]) == (b"train: train.txt", b"")
    assert files.keys() == {"data.yaml", "images/a.jpg", "labels/a.txt", "train-images.txt", "val-images.txt"}


def test_results_that_are_edited_during_a_run_stay(seen):
    class Editor(Watcher):
        def advance(self, record):
            if record["photo"] == "in/a.png":
                (OUT / "results.jsonl").write_text("mine")

    save(IN / "a.png"), save(IN / "b.png")
    assert cut(IN, OUT, TOP, watcher=Editor()).kept == {"results.jsonl": "results.new.jsonl"}
    assert outputs(OUT)["results.jsonl"] == b"mine" and outputs(OUT)["results.new.jsonl"].count(b"\n") == 2


def test_a_link_in_an_outputs_place_stays_and_a_file_that_a_power_cut_emptied_does_not(seen):
    cut(save(IN / "a.png"), OUT)
    before = outputs(OUT)
    (OUT / "a.top.png").rename("elsewhere.png")
    (OUT / "a.top.png").symlink_to("../elsewhere.png")
    (OUT / "a.skirt.png").write_bytes(b"")
    cut(IN, OUT)
    assert (OUT / "a.top.png").is_symlink() and outputs(OUT) == before


def test_a_half_copied_photo_leaves_its_outputs(seen):
    whole = save(IN / "a.png").read_bytes()
    cut(IN, OUT, BOTH)
    retouch(OUT / "a.top.png")
    before = outputs(OUT)
    (IN / "a.png").write_bytes(whole[:200])
    assert cut(IN, OUT, BOTH).failed == 1
    assert all(outputs(OUT)[name] == before[name] for name in before.keys() - {"results.jsonl", "doubtful.jpg"})
    (IN / "a.png").write_bytes(whole)
    assert cut(IN, OUT, BOTH).ok == 1 and outputs(OUT) == before


def test_a_full_disk_leaves_the_earlier_outputs(seen, monkeypatch):
    def create(folder, name, real=storage.LocalFolder.create):
        if name.endswith(".webp"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(folder, name)

    cut(save(IN / "a.png"), OUT, TOP)
    monkeypatch.setattr(storage.LocalFolder, "create", create)
    with pytest.raises(OSError, match="No space"):
        cut(IN, OUT, Options(items="top", look=Look(type="webp")))
    assert pictures() == {"a.top.png"}


def test_a_products_picture_stays_until_its_new_photo_is_cut_and_for_good_if_retouched(seen):
    def run(image):
        Path("list.csv").write_text(f"id,image\nP,{image}\nQ,q{image}")
        return cut("list.csv", OUT, Options(items="top", name="{id}"))

    for prefix in ("", "q"):
        save(Path(f"{prefix}a.png")), Path(f"{prefix}b.png").write_text("half")
    run("a.png")
    first, retouched = (OUT / "P.png").read_bytes(), retouch(OUT / "Q.png")
    assert run("b.png").failed == 2 and (OUT / "P.png").read_bytes() == first
    save(Path("b.png"), figure()[1:]), save(Path("qb.png"), figure()[2:])
    assert run("b.png").kept == {"Q.png": "Q.new.png"} and run("b.png").unchanged == 2
    assert (OUT / "P.png").read_bytes() != first and (OUT / "Q.png").read_bytes() == retouched


def photos(folder, names="abcd"):
    return [save(folder / f"{name}.png", figure()[index:]) for index, name in enumerate(names)]


@pytest.mark.parametrize(
    ("old", "new", "source", "cuts"),
    [
        ("in", "photos", "photos", 0),
        ("out", "deep/out", "in", 0),
        ("in/a.png", "in/z.png", "in", 1),
        ("in", "up/in", "up", 4),
    ],
)
def test_renamed_photos_and_folders_are_recognised(seen, old, new, source, cuts):
    photos(IN)
    cut(IN, OUT, BOTH)
    seen.clear()
    os.renames(old, new)
    out = Path(new if old == "out" else OUT)
    assert cut(source, out, BOTH).unchanged == 4 - cuts and len(seen) == cuts
    cut(source, clean := out.with_name("clean"), BOTH)
    assert outputs(out) == outputs(clean)


def test_a_renamed_folder_may_also_have_changed_and_its_old_name_be_used_again(seen):
    photos(IN)
    cut(IN, OUT, TOP)
    IN.rename("photos")
    save(Path("photos/a.png"), figure()[9:]), Path("photos/b.png").unlink()
    cut("photos", OUT, TOP)
    assert [line["photo"] for line in records(OUT)] == ["photos/a.png", "photos/c.png", "photos/d.png"]
    save(IN / "c.png", figure()[8:])
    cut(IN, OUT, TOP)
    assert pictures() == {f"{stem}.top.png" for stem in ("a", "b", "c", "d", "c-in")} and len(records(OUT)) == 4


@pytest.mark.parametrize("moves", ["a>b", "a>t b>a t>b", "b>z a>b", "a>t b>a c>b t>c", "a>b c>a"])
def test_photos_that_take_each_others_names_are_recognised(seen, moves):
    photos(IN)
    cut(IN, OUT, BOTH)
    ids = {entry.digest: entry.id for entry in Ledger(storage.LocalFolder("out")).entries()}
    for old, new in (move.split(">") for move in moves.split()):
        (IN / f"{old}.png").replace(IN / f"{new}.png")
    cut(IN, OUT, BOTH), cut(IN, "clean", BOTH)
    assert outputs(OUT) == outputs(Path("clean")) and cut(IN, OUT, BOTH).unchanged == len([*IN.iterdir()])
    listed = [entry for entry in Ledger(storage.LocalFolder("out")).entries() if entry.listed]
    assert all(ids[entry.digest] == entry.id for entry in listed), "verdicts go by the id, and so follow their photos"


def test_a_copied_folder_doubles_nothing_and_takes_no_other_photos_outputs(seen):
    photos(IN)
    cut(IN, OUT, TOP)
    before = pictures()
    shutil.copytree(IN, "copy")
    assert [cut(folder, OUT, TOP).unchanged for folder in ("copy", IN)] == [4, 4]
    assert pictures() == before and len(records(OUT)) == len(seen) == 4
    save(Path("copy/a.png"), figure()[9:]), cut("copy", OUT, TOP)
    assert pictures() == {*before, "a-copy.top.png"}


def test_a_run_with_nothing_to_do_names_retouched_files_and_reads_no_others(seen, monkeypatch):
    photos(IN)
    cut(IN, OUT, BOTH)
    retouch(OUT / "a.top.png"), os.utime(OUT / "b.top.png", (1, 1))
    read, content = [], storage.LocalFolder.content
    monkeypatch.setattr(storage.LocalFolder, "content", lambda folder, name: read.append(name) or content(folder, name))
    for expected in ({"a.top.png", "b.top.png"}, {"a.top.png"}):
        read.clear()
        summary = cut(IN, OUT, BOTH, watcher=(notes := Notes()))
        assert (summary.unchanged, summary.kept, len(notes.lines)) == (4, {"a.top.png": None}, 1)
        assert {name for name in read if name.endswith(".png")} == expected
    assert cut(IN, OUT, Options("mask")).kept == {"a.top.png": None}
    for _ in range(2):
        assert cut(IN, OUT, WHITE).kept == {"a.top.png": "a.top.new.png"}


def test_a_second_use_of_a_picture_is_no_rename(seen):
    photos(Path("monday"))
    cut("monday", OUT, TOP)
    before = outputs(OUT)
    shutil.rmtree("monday")
    photos(Path("tuesday"), "axb")
    cut("tuesday", OUT, TOP)
    assert pictures() == {f"{stem}.top.png" for stem in ("a", "b", "c", "d", "x", "b-tuesday")}
    assert outputs(OUT)["b.top.png"] == before["b.top.png"]


def test_an_entry_has_the_options_that_give_its_files_and_where_its_photo_is(seen):
    look, ledger = Look("white", canvas=(30, 40)), Ledger(storage.LocalFolder("out"))
    cut(save(IN / "a.png"), OUT, Options(items="dress", expect="dress", look=look))
    cut(IN, OUT, Options("mask", "dress", expect="dress"))
    (entry,) = ledger.entries()
    stored = Options.from_record(entry.options, ledger.folder)
    assert stored == Options(["cutout", "mask"], "dress", expect="dress", look=look)
    assert Path(ledger.folder.locate(source_of(entry.key))).samefile(IN / "a.png")
    record = Options(models="hat.model").record(ledger.folder)
    assert record["models"] == ["../hat.model"]
    assert Options.from_record(record, ledger.folder).models == (os.path.realpath("hat.model"),)
    with pytest.raises(DresscutError, match="run dresscut cut there again"):
        Options.from_record({}, ledger.folder)


def test_unknown_fields_are_read_and_kept_and_a_later_version_is_refused(seen):
    cut(save(IN / "a.png").parent, OUT, TOP)
    paths = [next(OUT.rglob("*.entry")), OUT / ".dresscut/folder.json"]
    for path in paths:
        path.write_text(json.dumps({**json.loads(path.read_text()), "later": [1]}))
    assert cut(IN, OUT, TOP).unchanged == 1 and cut(IN, OUT).unchanged == 0
    assert [json.loads(path.read_text())["later"] for path in paths] == [[1], [1]]
    paths[0].write_text('{"version": 3}')
    with pytest.raises(DresscutError, match="later dresscut"):
        cut(IN, OUT)


@pytest.fixture
def version_1(seen, monkeypatch):
    """Folders that release 0.1.0 wrote, by version_1.py. The value replaces the model with one of another name."""
    with zipfile.ZipFile(Path(__file__).with_name("version-1.zip")) as archive:
        archive.extractall()
    return lambda name: monkeypatch.setattr("dresscut.batch.run.model_identity", lambda method, model: name)


def test_version_1_keeps_files_of_another_size_and_sets_the_rest_aside(version_1):
    version_1("second")
    (OUT / "a.top.png").write_text("retouched")
    retouch(OUT / "b.top.png"), retouch(OUT / "coco.json"), retouch(OUT / "yolo/data.yaml")
    before, options = outputs(OUT), Options(["cutout", "coco", "yolo"], "top", look=Look("white"))
    assert all(OUT / name in Outputs() for name in before)
    summary = cut(IN, OUT, options, watcher=(notes := Notes()))
    assert summary.kept == {"a.top.png": "a.top.new.png"} and (OUT / "a.top.png").read_text() == "retouched"
    assert summary.moved.keys() >= {"b.top.png", "c.top.png", "coco.json", "yolo/data.yaml", "results.jsonl"}
    assert outputs(OUT / ".dresscut/earlier") == {name: before[name] for name in summary.moved}
    assert "out/.dresscut/earlier" in notes.lines[-1]
    (OUT / "a.top.png").unlink()
    assert not cut(IN, OUT, Options(options.formats, "top")).moved
    cut(IN, "clean", Options(options.formats, "top"))
    assert outputs(OUT) == outputs(Path("clean"))


def test_version_1_files_that_no_longer_apply_are_not_deleted(version_1):
    version_1("second")
    (OUT / "a.top.png").write_text("retouched")
    retouched = retouch(OUT / "b.top.png")
    cut(IN, OUT, Options(items="skirt"))
    assert pictures() == {"a.top.png", "a.skirt.png", "b.skirt.png", "c.skirt.png"}
    assert (OUT / ".dresscut/earlier/b.top.png").read_bytes() == retouched


def test_version_1_gains_its_options_and_its_verdicts(version_1, seen):
    version_1("first")
    retouched = retouch(Path("masks/a.top-mask.png"))
    IN.rename("photos")
    options = Options(["mask", "coco"], "top")
    assert cut("photos", "masks", options).ok == 3 and all("review" in line for line in records(Path("masks")))
    ledger = Ledger(storage.LocalFolder("masks"))
    assert [Options.from_record(entry.options, ledger.folder) for entry in ledger.entries()] == [options] * 3
    assert Path("masks/.dresscut/earlier/a.top-mask.png").read_bytes() == retouched


def test_what_a_killed_run_of_version_1_left_is_not_replaced(version_1):
    before = Path("killed/a.top.png").read_bytes()
    assert cut(IN / "a.png", "killed", WHITE).kept == {"a.top.png": "a.top.new.png"}
    assert Path("killed/a.top.png").read_bytes() == before
