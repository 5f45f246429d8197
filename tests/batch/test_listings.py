"""Listings, verdicts and the list that is written back, through a whole run."""

import csv
import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shop_scenes import figure, outputs, read_figure, records, save

from dresscut import DresscutError
from dresscut.batch import PRESETS, ListOptions, Look, Options, cut

IN, OUT, LIST = Path("in"), Path("out"), Path("list.csv")
LISTING = Options(look=replace(PRESETS["marketplace"], canvas=(500, 500)))


def rows(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_a_listing_is_one_picture_of_the_wearer_until_an_item_is_named(seen):
    save(IN / "a.png")
    cut(IN, OUT, Options(look=Look(listing=True)))
    assert records(OUT)[0]["files"] == ["a.listing.png"]
    shown, result = np.asarray(Image.open(OUT / "a.listing.png"))[..., 3] > 127, read_figure(figure())
    assert shown[result.mask(["hair", "top", "skirt", "shoes"])].mean() > 0.99 and shown[20, 60]
    cut(IN, OUT, Options(look=Look()))
    assert records(OUT)[0]["files"] == ["a.top.png", "a.skirt.png", "a.shoes.png"]
    cut(IN, OUT, replace(LISTING, items="top"))
    assert records(OUT)[0]["files"] == ["a.top.jpg"]


def test_the_summary_counts_the_records_reasons(seen):
    save(IN / "large.png", figure(scale=2)), save(IN / "small.png"), save(IN / "wall.png", figure()[:, :9])
    (IN / "broken.jpg").write_text("no photo")
    for _ in range(2):
        summary = cut(IN, OUT, LISTING)
        broken, large, small, wall = reviews = [line["review"] for line in records(OUT)]
        assert (broken, wall) == (["failed"], ["nothing-found"]) and {*small} - {*large} == {"low-resolution"}
        assert (summary.fit, summary.flagged) == (reviews.count([]), 4 - reviews.count([]))
        assert summary.reasons["low-resolution"] == summary.reasons["failed"] == 1


def test_a_verdict_stays_with_its_cut_outs_when_another_format_is_added(seen):
    save(IN / "a.png")
    cut(IN, OUT, LISTING), cut(IN, OUT, replace(LISTING, formats="coco"))
    assert "low-resolution" in records(OUT)[0]["review"]
    cut(IN, OUT, replace(LISTING, formats=["cutout", "coco"]))
    assert records(OUT)[0]["files"] == ["a.listing.jpg"]


def test_the_list_is_written_back_with_its_new_pictures(seen):
    save(Path("a b.png")), save(Path("wall.png"), figure()[:, :9])
    LIST.write_text('id,title,category,image\nA,=1+1,Tops,a b.png\nB,"x, y",Coats,a b.png;wall.png\nC,,Tops,gone.png\n')
    summary = cut(LIST, OUT, Options(name="{id}_{n}.{label}"), ListOptions(base_url="https://shop.test/new/"))
    assert summary.lists == ["list.csv"]
    assert rows(OUT / LIST) == [
        ["id", "title", "category", "image"],
        ["A", "=1+1", "Tops", "https://shop.test/new/A_1.top.png"],
        ["B", "x, y", "Coats", "https://shop.test/new/B_1.outerwear.png;../wall.png"],
        ["C", "", "Tops", "gone.png"],
    ]
    seen.clear()
    cut(LIST, OUT, Options(name="{id}_{n}.{label}"))
    assert rows(OUT / LIST)[1][3] == "A_1.top.png" and not seen


def test_an_image_without_a_picture_is_still_found_from_the_copy(seen):
    for name in ("photos/wall.png", "photos/w/a/wall2.png", "photos/web.png"):
        save(Path(name), figure()[:, :9])
    images = ["wall.png", "/w/a/wall2.png", "https://shop.test/web.png"]
    LIST.write_text("id,image\n" + "".join(f"{n},{image}\n" for n, image in enumerate(images)))
    cut(LIST, "deep/out", LISTING, ListOptions(Path("photos")))
    assert [row[1] for row in rows(Path("deep/out") / LIST)[1:]] == ["../../photos/wall.png", *images[1:]]
    cut(LIST, "deep/out", LISTING, ListOptions(Path("photos"), base_url="https://shop.test/new"))
    assert [row[1] for row in rows(Path("deep/out") / LIST)[1:]] == images, "the shop knows them by these names"


@pytest.mark.parametrize(("name", "copy"), [("list.csv", "list.pictures.csv"), ("a.b.tsv.gz", "a.b.pictures.tsv.gz")])
def test_the_copy_never_replaces_the_list_itself(seen, name, copy):
    save(Path("a.png"))
    Path(name).write_bytes(data := (gzip.compress if name.endswith("gz") else bytes)(b"id\timage\nA\ta.png\n"))
    assert [cut(name, ".", LISTING).lists for _ in range(2)] == [[copy]] * 2
    assert Path(name).read_bytes() == data != Path(copy).read_bytes()


def test_an_edited_copy_stays_and_two_lists_of_one_name_get_one_each(seen):
    for folder in "xy":
        save(Path(folder, f"{folder}.png"))
        Path(folder, LIST).write_text(f"id,image\n{folder},{folder}.png\n")
    assert cut(["x/list.csv", "y/list.csv"], OUT, LISTING).lists == ["list.csv", "list.pictures.csv"]
    (OUT / LIST).write_text("mine")
    assert cut("x/list.csv", OUT, Options(items="top")).lists == ["list.new.csv"]
    assert outputs(OUT)["list.csv"] == b"mine"


def test_an_address_without_a_scheme_is_refused():
    with pytest.raises(DresscutError, match="address"):
        ListOptions(base_url="shop.test/new")


def test_a_bad_rows_photos_are_still_found_from_the_copy(seen):
    save(Path("a.png")), save(Path("b/b.png"))
    LIST.write_text("id,title,image\nA,One,a.png\nA,Two,a.png;b/b.png\n,Three,b/b.png\n,Four,https://shop.test/a.png\n")
    assert cut(LIST, "deep/out", LISTING).failed == 3
    images = [row[2] for row in rows(Path("deep/out") / LIST)[1:]]
    assert images == ["a.listing.jpg", "../../a.png;../../b/b.png", "../../b/b.png", "https://shop.test/a.png"]
