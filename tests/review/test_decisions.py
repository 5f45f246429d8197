"""Verdicts and mends, and what becomes of them."""

import json
import random
import shutil
import threading
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from shop_scenes import JOINT_PLACES, PAINT, TAUGHT, figure, outputs, records, save, stand_in
from typer.main import get_command
from typer.testing import CliRunner

from dresscut import DresscutError, Stroke, correct
from dresscut.batch import Look, Options, Watcher, cut
from dresscut.batch.roster import INDEX
from dresscut.batch.storage import Busy
from dresscut.cli import app
from dresscut.correction import rename
from dresscut.dataset import read_examples
from dresscut.review import Conflict, Filter, ReviewFolder, export_labels
from dresscut.review.writer import Writer

IN, OUT = Path("in"), Path("out")
TOP = Options(["cutout", "mask", "coco", "yolo"], "top")
X, Y = 60, 60  # in the middle of the top


@pytest.fixture
def review(seen):
    for number, name in enumerate("abc"):
        save(IN / f"{name}.png", np.pad(figure(), [(0, number), (0, 0), (0, 0)], "edge"))
    cut(IN, OUT, TOP)
    return ReviewFolder(OUT)


def record(review, name):
    return review.listing(Filter(product=name))["records"][0]


def decide(review, name, verdict):
    found = record(review, name)
    review.decide(found["key"], verdict, found["version"])


def mend(review, name, x=X, y=Y):
    """Erases a hole in the top."""
    opened = review.open(key := record(review, name)["key"])
    review.mend(key, correct(opened.result, "top", Stroke([(x, y)], 6, add=False)), opened.version)


def shows(name):
    """Whether a cut-out or a mask has the middle of the top."""
    picture = Image.open(OUT / name)
    return (picture.getchannel("A") if picture.mode == "RGBA" else picture.convert("L")).getpixel((X, Y)) > 127


def new_weights(monkeypatch, **changes):
    stand_in(monkeypatch, **changes)
    monkeypatch.setattr("dresscut.network.network_identity", lambda model=None: "retrained")


def test_a_mend_reaches_every_format_and_no_other_photo(review, seen):
    before, area = outputs(OUT), COCO(OUT / "coco.json").anns[1]["area"]
    mend(review, "a.png")
    assert review.write() == []
    changed = {name for name, data in outputs(OUT).items() if data != before[name]}
    assert changed == {"a.top.png", "a.top-mask.png", "yolo/labels/a.txt", "coco.json", "results.jsonl", "doubtful.jpg"}
    assert not shows("a.top.png") and not shows("a.top-mask.png") and shows("b.top.png")
    assert area - 130 < COCO(OUT / "coco.json").anns[1]["area"] < area - 90
    assert [line.get("verdict") for line in records(OUT)] == ["mended", None, None] and records(OUT)[0]["review"] == []
    after = outputs(OUT)
    seen.clear()
    assert cut(IN, OUT, TOP).fit == 1 and not seen and outputs(OUT) == after


def test_a_mend_is_written_without_segmenting_again_and_gives_the_same_files(tmp_path, monkeypatch):
    def files(reopened):
        cut(
            Path(__file__).parents[2] / "examples/officer.jpg",
            out := tmp_path / str(reopened),
            Options(["cutout", "lip"]),
        )
        opened = (review := ReviewFolder(out)).open(key := review.listing()["records"][0]["key"])
        stroke = Stroke([(250, 500)], 20, add=False)
        review.mend(key, correct(opened.result, opened.result.garments[0], stroke), opened.version)
        if not reopened:
            monkeypatch.setattr("dresscut.batch.worker.segment", None)
        assert (ReviewFolder(out) if reopened else review).write() == []
        return outputs(out)

    assert files(reopened=True) == files(reopened=False)


def test_decisions_outlast_new_weights_options_and_names(review, monkeypatch):
    mend(review, "a.png"), decide(review, "b.png", "accepted"), decide(review, "c.png", "rejected")
    new_weights(monkeypatch, rename={"top": "dress"})
    IN.rename("moved")
    summary = cut("moved", OUT, Options(items=["top", "dress"], look=Look(type="webp"), name="new/{stem}.{label}"))
    assert [line["files"] for line in records(OUT)] == [["new/a.top.webp"], ["new/b.top.webp"], ["new/c.dress.webp"]]
    assert not shows("new/a.top.webp") and shows("new/b.top.webp")
    assert [line["verdict"] for line in records(OUT)] == ["mended", "accepted", "rejected"]
    assert (summary.fit, summary.flagged, summary.rejected) == (2, 0, 1)
    decide(review, "b.png", None), review.write()
    assert records(OUT)[1]["files"] == ["new/b.dress.webp"]


def test_a_taught_class_falls_back_to_its_parent_and_returns(seen, monkeypatch):
    stand_in(monkeypatch, rename={"skirt": TAUGHT})
    save(IN / "a.png"), cut(IN, OUT)
    mend(ReviewFolder(OUT), "a.png")
    new_weights(monkeypatch), cut(IN, OUT)
    assert records(OUT)[0]["garments"][1]["label"] == "skirt" and not shows("a.top.png")
    stand_in(monkeypatch, rename={"skirt": TAUGHT}), cut(IN, OUT)
    assert records(OUT)[0]["garments"][1]["label"] == TAUGHT


def test_a_new_name_renames_the_file_and_a_retouched_one_stays(review):
    (OUT / "a.top.png").write_text("retouched")
    mend(review, "a.png")
    assert "the new result is a.top.new.png" in review.write()[0] and not shows("a.top.new.png")
    assert (OUT / "a.top.png").read_text() == "retouched"
    cut(IN, OUT, Options())
    opened = review.open(key := record(review, "b.png")["key"])
    review.mend(key, rename(opened.result, "skirt", "pants"), opened.version), review.write()
    assert (OUT / "b.pants.png").exists() and not (OUT / "b.skirt.png").exists()


def test_a_mend_survives_a_rejection_until_it_is_dropped(review):
    mend(review, "a.png"), decide(review, "a.png", "rejected"), decide(review, "a.png", None), review.write()
    assert not shows("a.top.png") and record(review, "a.png")["state"] == "flagged"
    review.revert(*(record(review, "a.png")[field] for field in ("key", "version"))), review.write()
    assert shows("a.top.png")


def test_mending_starts_from_the_tidied_listing(seen):
    photo = figure()
    photo[150:153, 8:11] = PAINT["top"]  # a scrap
    save(IN / "a.png", photo), cut(IN, OUT, Options("mask", look=Look(listing=True)))
    before, review = np.asarray(Image.open(OUT / "a.listing-mask.png")), ReviewFolder(OUT)
    mend(review, "a.png"), review.write()
    rows, columns = np.nonzero(np.asarray(Image.open(OUT / "a.listing-mask.png")) != before)
    assert not before[151, 9] and np.hypot(columns - X, rows - Y).max() < 8


def test_a_stale_decision_is_refused(review, monkeypatch):
    first, second = record(review, "a.png"), record(review, "b.png")
    mend(ReviewFolder(OUT), "a.png")
    new_weights(monkeypatch, rename={"skirt": "pants"}), cut(IN, OUT, TOP)
    for stale in (first, second):
        with pytest.raises(Conflict):
            review.decide(stale["key"], "accepted", stale["version"])
    assert review.listing()["states"]["mended"] == 1


def test_a_run_takes_up_what_is_decided_while_it_runs(review):
    class Reviewer(Watcher):
        def advance(self, line):
            if line["photo"].endswith("c.png"):
                mend(review, "a.png"), decide(review, "b.png", "rejected")
                with pytest.raises(Busy):
                    review.write()

    cut(IN, OUT, Options(items="top", look=Look(type="webp")), workers=1, watcher=Reviewer())
    assert not shows("a.top.webp") and not shows("a.top-mask.png") and review.listing()["waiting"] == 0
    assert [line.get("verdict") for line in records(OUT)] == ["mended", "rejected", None]
    assert (
        len(COCO(OUT / "coco.json").imgs)
        == len({annotation["area"] for annotation in COCO(OUT / "coco.json").anns.values()})
        == 2
    )


def test_a_run_waits_for_a_save(review):
    summaries = []
    run = threading.Thread(target=lambda: summaries.append(cut(IN, OUT, TOP)))
    with review.folder.claimed(briefly=True):
        run.start(), run.join(0.3)
        assert run.is_alive()
    run.join()
    assert summaries[0].ok == 3


@pytest.mark.parametrize("writes", range(0, 14, 2))
def test_a_kill_at_any_write_loses_nothing(review, monkeypatch, writes):
    mend(review, "a.png")
    shutil.copytree(OUT, "whole"), ReviewFolder("whole").write()
    left, create = iter(range(writes)), type(review.folder).create

    def dying(folder, name):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return create(folder, name)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(review.folder), "create", dying)
        review.write()
    assert record(ReviewFolder(OUT), "a.png")["state"] == "mended"
    ReviewFolder(OUT).write()
    assert outputs(OUT) == outputs(Path("whole"))


def test_a_moved_or_changed_photo_gets_a_message(review):
    mend(review, "a.png")
    (IN / "a.png").rename("a.png"), save(IN / "b.png", figure()[5:])
    for name, message in [("a.png", "no longer at"), ("b.png", "has changed")]:
        with pytest.raises(DresscutError, match=message):
            review.open(record(review, name)["key"])
    assert "no longer at" in review.write()[0] and record(review, "a.png")["waiting"]
    assert records(OUT)[0]["review"], "its files are not yet fit"
    Path("a.png").rename(IN / "a.png")
    assert review.write() == [] and not shows("a.top.png")
    save(IN / "a.png", figure()[1:]), cut(IN, OUT, TOP)
    assert shows("a.top.png") and record(review, "a.png")["state"] == "flagged"


def test_a_rejected_photo_leaves_the_list(seen):
    save(Path("a.png")), save(Path("b.png"), figure()[1:])
    Path("list.csv").write_text("id,category,image\nA,Tops,a.png;b.png;gone.png\nB,Tops,b.png\n")
    cut("list.csv", OUT, Options(items="expected"))
    review = ReviewFolder(OUT)
    assert [line["photo"] for line in review.listing(Filter(product="B", label="top"))["records"]] == ["b.png"]
    decide(review, "a.png", "rejected"), decide(review, "gone.png", "rejected"), review.write()
    assert (OUT / "list.csv").read_text().splitlines()[1] == "A,Tops,b.top.png"
    cut("list.csv", OUT, Options(items="expected", look=Look(type="webp")))
    assert (OUT / "list.csv").read_text().splitlines()[1] == "A,Tops,b.top.webp"
    with pytest.raises(DresscutError, match="failed"):
        decide(review, "gone.png", "accepted")


def test_a_rejected_photo_leaves_every_data_set_until_that_is_taken_back(review):
    options = Options([*TOP.formats, "cvat", "label-studio", "labels"], "top")
    cut(IN, OUT, options)
    before = outputs(OUT)
    decide(review, "b.png", "rejected"), review.write()
    after = outputs(OUT)
    assert [image["file_name"] for image in COCO(OUT / "coco.json").imgs.values()] == ["../in/a.png", "../in/c.png"]
    assert zipfile.ZipFile(OUT / "cvat.zip").read("ImageSets/Segmentation/default.txt") == b"a\nc\n"
    assert len(json.loads(after["label-studio/tasks.json"])) == 2
    assert before.keys() - after.keys() == {"yolo/labels/b.txt", "yolo/images/b.jpg", "labels/b.png"}
    listed = after["yolo/train-images.txt"] + after["yolo/val-images.txt"]
    assert sorted(listed.split()) == [b"./images/a.jpg", b"./images/c.jpg"]
    cut(IN, OUT, options)
    assert outputs(OUT) == after
    decide(review, "b.png", None), review.write()
    assert outputs(OUT) == before


def test_slow_shared_files_wait_for_more_verdicts_while_a_mend_is_written_at_once(review, monkeypatch):
    monkeypatch.setattr("dresscut.review.writer._QUICK", 0)
    monkeypatch.setattr("dresscut.review.writer._REST", 10**6)
    writer = Writer(review)

    def wait_for(condition):
        writer.wake()
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    decide(review, "b.png", "accepted"), wait_for(lambda: not writer.active)
    decide(review, "c.png", "rejected"), mend(review, "a.png"), wait_for(lambda: not shows("a.top.png"))
    assert writer.active and [line.get("verdict") for line in records(OUT)] == [None, "accepted", None]
    assert review.listing()["states"]["mended"] == 1
    writer.close()
    assert [line.get("verdict") for line in records(OUT)] == ["mended", "accepted", "rejected"]
    assert len({annotation["area"] for annotation in COCO(OUT / "coco.json").anns.values()}) == 2


def test_pages_miss_nothing_while_verdicts_are_given(seen):
    rng = random.Random(0)
    for number in range(12):
        save(IN / f"{number}.png", figure(scale=1 + number % 2)[number:] if number % 5 else figure()[:, :9])
    cut(IN, OUT, Options("mask", "top"))
    review = ReviewFolder(OUT)
    whole = review.listing()
    assert [line["state"] for line in whole["records"]] == sorted(line["state"] for line in whole["records"])
    assert [line["status"] for line in whole["records"][:3]] == ["nothing"] * 3
    (OUT / INDEX).unlink()
    assert ReviewFolder(OUT).listing() == whole
    met, after = [], ""
    while after is not None:
        page = review.listing(after=after, limit=rng.randint(1, 4))
        for line in page["records"]:
            if line["key"] not in met:
                met.append(line["key"])
                review.decide(line["key"], rng.choice(["accepted", "rejected", None]), line["version"])
        after = page["next"]
    assert met == [line["key"] for line in whole["records"]]


def test_version_1_opens_for_viewing_and_mends_after_a_rerun(seen):
    with zipfile.ZipFile(Path(__file__).parents[1] / "batch/version-1.zip") as archive:
        archive.extractall()
    before, review = outputs(OUT), ReviewFolder(OUT)
    assert [line["pictures"] for line in review.listing()["records"]] == [[f"{name}.top.png"] for name in "abc"]
    with pytest.raises(DresscutError, match="cut once more"):
        mend(review, "a.png")
    decide(review, "b.png", "rejected"), review.write()
    assert outputs(OUT) == before
    cut(IN, OUT, TOP), mend(review, "a.png"), review.write()
    assert [line.get("verdict") for line in records(OUT)] == ["mended", "rejected", None] and not shows("a.top.png")


def test_a_damaged_mend_never_gives_way_to_the_networks_result(review, monkeypatch):
    mend(review, "a.png"), review.write()
    next(OUT.glob(".dresscut/decisions/*/*.npz")).write_text("damaged")
    new_weights(monkeypatch)
    assert cut(IN, OUT, TOP).failed == 1 and "damaged" in records(OUT)[0]["error"] and not shows("a.top.png")


def test_the_export_is_a_label_folder_that_follows_the_verdicts(review):
    mend(review, "a.png"), decide(review, "b.png", "accepted"), decide(review, "c.png", "rejected")
    assert CliRunner().invoke(app, ["review", "out", "--export", "lessons"]).stdout == "2 exported, 0 left out\n"
    a, b = read_examples("lessons")
    assert a.image.read_bytes() == (IN / "a.png").read_bytes()
    assert [example.classes[example.labels()[Y, X]] for example in (a, b)] == ["background", "top"]
    report = CliRunner().invoke(app, ["evaluate", "lessons", "--json", "report.json"])
    assert report.exit_code == 0 and "top" in json.dumps(json.loads(Path("report.json").read_text()))
    decide(review, "b.png", "rejected")
    (label_map,) = Path("lessons/labels").glob("a-*")
    label_map.write_bytes(b"improved")
    assert "not as dresscut wrote it" in export_labels(OUT, "lessons").skipped[0]
    assert [example.id for example in read_examples("lessons")] == [a.id] and label_map.read_bytes() == b"improved"


def test_exports_of_several_folders_share_their_tables(review):
    save(Path("more/=group.png"), figure(2)), save(Path("more/wall.png"), figure()[:, :9])
    cut("more", "other", Options(expect="dress"))
    for name in ("group", "wall"):
        decide(ReviewFolder("other"), name, "accepted")
    mend(review, "a.png"), export_labels(OUT, "lessons"), export_labels("other", "lessons")
    group, a, wall = read_examples("lessons")
    assert [example.subject for example in (group, a, wall)] == ["dress", None, "nothing"]
    assert set(a.tags) == {"top", "skirt", "shoes"} and np.array_equal(a.joints, JOINT_PLACES)
    assert group.id.startswith("_group") and group.joints is None
    Path("lessons/index.csv").write_text(edited := f"id,subject\n{a.id},skirt\n")
    assert "index.new.csv" in export_labels(OUT, "lessons").notes[0] and Path("lessons/index.csv").read_text() == edited


def test_review_and_serve_can_run_side_by_side():
    commands = get_command(app).commands
    assert len({p.default for name in ("review", "serve") for p in commands[name].params if p.name == "port"}) == 2


@pytest.mark.parametrize(("place", "cause"), [("in", "not a folder that"), ("s3://bucket/out", "on this machine")])
def test_other_places_are_refused(review, place, cause):
    with pytest.raises(DresscutError, match=cause):
        ReviewFolder(place)
    assert not (IN / ".dresscut").exists()
