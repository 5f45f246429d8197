import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image
from shop_scenes import records, web_server
from typer.testing import CliRunner
from wardrobe import BLACK, BLUE, GREEN, RED, YELLOW, draw, png, save

from dresscut import Catalog, DresscutError
from dresscut.cli import app

FEED = """id,item_group_id,color,size,title,link,price,availability,product_type,image_link
r-s,wrap,Red,S,Wrap S,https://shop.test/r-s,30 EUR,out_of_stock,Dresses,red.png
r-m,wrap,Red,M,Wrap M,https://shop.test/r-m,31 EUR,in_stock,Dresses,red.png
b-s,wrap,Blue,S,Wrap blue,https://shop.test/b-s,32 EUR,in_stock,Dresses,blue.png
tee,,,,[bold]Tee\x1b[2J,javascript:alert(1),9 EUR,in_stock,Tops,tee.png
"""


@pytest.fixture(autouse=True)
def folder(stand_in, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rgb in {"red": draw(dress=RED), "blue": draw(dress=BLUE), "tee": draw(top=GREEN)}.items():
        save(tmp_path / f"{name}.png", rgb)
    (tmp_path / "feed.csv").write_text(FEED)
    return tmp_path


def run(line, status=0):
    result = CliRunner().invoke(app, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def listed(options=""):
    return {row["id"]: row for row in json.loads(run(f"catalog list shop.db --json {options}").stdout)}


def sync(folder, text, status=0):
    (folder / "feed.csv").write_text(text)
    return run("catalog sync shop.db feed.csv", status)


def test_sizes_count_once_with_the_price_of_one_in_stock(stand_in):
    assert "3 added" in run("catalog add shop.db feed.csv").stdout
    assert {id: row["price"] for id, row in listed().items()} == {"r-s": "31 EUR", "b-s": "32 EUR", "tee": "9 EUR"}
    assert stand_in.calls == 3


def test_sync_describes_only_changed_photos(folder, stand_in):
    sync(folder, FEED)
    os.utime("blue.png", (1, 1))
    save(folder / "tee.png", draw(top=YELLOW))
    assert "2 updated, 1 unchanged" in sync(folder, FEED.replace("32 EUR", "20 EUR")).stdout
    assert stand_in.calls == 4 and listed()["b-s"]["price"] == "20 EUR"
    assert Catalog("shop.db").suggest(draw(top=YELLOW))[0].score > 0.9


def test_sync_hides_what_is_gone_or_sold_out_and_brings_it_back(folder, stand_in):
    sync(folder, FEED)
    reader = Catalog("shop.db")
    reader.load()
    assert "2 hidden" in sync(folder, FEED.replace("32 EUR,in_stock", "32 EUR,out of stock").split("tee,")[0]).stdout
    assert sorted(listed("--hidden")) == ["b-s", "tee"]
    assert [match.id for match in reader.suggest("blue.png", min_score=0)] == ["r-s"]
    calls = stand_in.calls
    sync(folder, FEED)
    assert stand_in.calls == calls and reader.suggest("blue.png")[0].id == "b-s"


def test_a_product_keeps_its_id_when_its_sizes_change_places(folder):
    sync(folder, FEED)
    header, small, medium, *rest = FEED.splitlines(keepends=True)
    assert "3 unchanged" in sync(folder, "".join([header, medium, small, *rest])).stdout


def test_a_bad_row_or_photo_is_reported_and_loses_nothing(folder):
    sync(folder, FEED)
    (folder / "red.png").write_bytes(b"broken")
    (folder / "blue.png").unlink()
    result = sync(folder, FEED.replace("32 EUR", "20 EUR").replace("tee.png", "a,b") + "x,,,,X,,,,Tops,absent.png\n", 1)
    assert all(cause in result.stderr for cause in ("row 5", "red.png", "blue.png", "absent.png"))
    assert sorted(listed()) == ["b-s", "r-s", "tee"]
    match = Catalog("shop.db").suggest(draw(dress=BLUE))[0]
    assert (match.id, match.price) == ("b-s", "20 EUR")


def test_a_product_that_loses_its_last_image_is_hidden_until_it_has_one(folder, stand_in):
    sync(folder, FEED)
    assert "no image" in sync(folder, FEED.replace("tee.png", ""), 1).stderr and list(listed("--hidden")) == ["tee"]
    sync(folder, FEED)
    assert "tee" in listed() and stand_in.calls == 3


def test_a_picture_that_is_gone_leaves_the_catalogue_and_one_out_of_reach_stays(folder, monkeypatch):
    monkeypatch.setattr("dresscut.products.download.user_cache_path", lambda *name, **more: folder / "cache")
    pictures = {"/red": png(draw(dress=RED)), "/blue": png(draw(dress=BLUE)), "/green": png(draw(dress=GREEN))}

    def colours_after(changes, status=1):
        pictures.update(changes)
        for path in folder.glob("cache/*/*/*"):
            os.utime(path, (0, 0))
        run("catalog sync shop.db feed.csv --download", status)
        return [match.attributes["colour"] for match in Catalog("shop.db").search("dress")]

    with web_server(lambda request: pictures[request.path]) as (address, _):
        (folder / "feed.csv").write_text(f"id,image\na,{'|'.join(address + name for name in pictures)}\n")
        assert colours_after({}, 0) == ["red"]
        assert colours_after({"/red": 410}) == ["blue"]
        shutil.rmtree("cache")
        assert colours_after({"/blue": 403}) == ["blue"]
        assert colours_after({"/green": 404}) == ["blue"] and len(Catalog("shop.db").store.find("a")[1]) == 1
        assert colours_after({"/blue": 404}) == colours_after({}) == [] and list(listed("--hidden")) == ["a"]
        assert colours_after({"/red": png(draw(dress=RED))}) == ["red"]


def test_a_price_keeps_the_amount_that_its_list_gave_it(folder):
    sync(folder, "id,price,image\na,12.345,red.png\nb,19.50,blue.png\n")
    run("catalog add shop.db --id a --title Wrap")
    assert [(match.id, match.price) for match in Catalog("shop.db").search("dress", max_price=13)] == [("a", "12.345")]
    run("catalog add shop.db --id a --price 14")
    assert not Catalog("shop.db").search("dress", max_price=13)


def test_a_sync_gives_a_namesake_the_id_only_in_a_new_version_of_the_folder(folder):
    def colour():
        return Catalog("shop.db").search("dress")[0].attributes["colour"]

    save(folder / "a/1.png", draw(dress=RED)), save(folder / "a/2.png", draw(top=RED))
    save(folder / "b/1.png", draw(dress=BLUE))
    run("catalog sync shop.db a")
    assert str(folder / "a/1.png") in run("catalog sync shop.db b", 1).stderr and colour() == "red"
    shutil.copy("a/2.png", "b")
    run("catalog sync shop.db b")
    assert colour() == "blue"

    shutil.rmtree("b"), save(folder / "c/1.png", draw(dress=GREEN))
    run("catalog add shop.db --id 1 --price 5"), run("catalog sync shop.db c", 1)
    assert colour() == "blue"
    run("catalog add shop.db --id 1 --price ''"), run("catalog sync shop.db c")
    assert colour() == "green"


def test_the_record_of_a_deleted_photo_goes_unless_it_was_edited_or_is_another_folders(folder):
    run("catalog add shop.db feed.csv")
    for name in ("blog/a.png", "blog/old/b.png", "blog/edited.png", "blog/shared.png", "news/shared.png", "news/c.png"):
        save(folder / name, draw(dress=RED))
    (
        run("suggest shop.db news -o site"),
        run("suggest shop.db blog -o site"),
        run("suggest shop.db news/shared.png -o site"),
    )
    (folder / "site/edited.png.json").write_text("mine")
    shutil.rmtree("news"), shutil.rmtree("blog"), save(folder / "blog/a.png", draw(dress=RED))
    assert "edited.png.json" in run("suggest shop.db blog -o site").stderr
    assert {path.name.partition(".")[0] for path in folder.glob("site/**/*.png.json")} == {"a", "edited", "shared", "c"}
    assert [path.name for path in folder.glob("site/thumbnails/example*")] == ["example-1.jpg"]


@pytest.mark.parametrize("source", ["empty", "absent", "header.csv"])
def test_an_empty_source_hides_nothing(folder, source):
    sync(folder, FEED)
    (folder / "empty").mkdir()
    (folder / "header.csv").write_text(FEED.splitlines()[0])
    with pytest.raises(DresscutError, match=source):
        run(f"catalog sync shop.db {source}")
    assert len(listed()) == 3


def test_a_folder_gives_ids_by_path_and_classes_by_subfolder(folder):
    for name in ("Jackets/1.png", "new/1.png", "new/.hidden.png"):
        save(folder / "stock" / name, draw(top=RED))
    run("catalog add shop.db stock")
    assert {id: row["kind"] for id, row in listed().items()} == {"Jackets/1": "outerwear", "new/1": "top"}
    assert "is taken" in run("catalog add shop.db stock/Jackets stock/new", 1).stderr


def test_one_product_can_be_added_and_removed_by_hand():
    run("catalog add shop.db red.png blue.png --id 007 --title Wrap --price '5 EUR'")
    assert run("catalog list shop.db").stdout.splitlines()[1].split() == ["007", "dress", "5", "EUR", "Wrap"]
    run("catalog remove shop.db 007")
    assert listed() == {}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("catalog list shop.db", "no catalogue"),
        ("suggest shop.db red.png", "no catalogue"),
        ("catalog add shop.db red.png --expect gown", "gown"),
        ("catalog add shop.db feed.csv --title T", "one product"),
        ("catalog add shop.db", "--id"),
        ("catalog add shop.db --id X --price 5", "no catalogue"),
        ("search shop.db red", "no catalogue"),
    ],
)
def test_a_mistake_makes_no_file(folder, line, cause):
    with pytest.raises(DresscutError, match=cause):
        run(line)
    assert not (folder / "shop.db").exists()


def test_two_folders_with_the_same_file_name_never_replace_each_others_product(folder):
    save(folder / "a/1.png", draw(dress=RED))
    save(folder / "b/1.png", draw(dress=BLUE))
    (folder / "b/list.csv").write_text("image,title\n1.png,Other\n")
    run("catalog add shop.db a")
    for source in ("b", "b/1.png", "b/1.png --title Other", "b/list.csv"):
        assert str(folder / "a/1.png") in run(f"catalog add shop.db {source}", 1).stderr
    assert [(m.title, m.attributes["colour"]) for m in Catalog("shop.db").search("dress")] == [("1", "red")]

    (folder / "a").rename(folder / "moved")
    assert "1 unchanged" in run("catalog add shop.db moved").stdout
    save(folder / "moved/1.png", draw(dress=GREEN))
    assert "1 updated" in run("catalog add shop.db moved").stdout
    assert "1 updated" in run("catalog add shop.db b/1.png --id 1").stdout
    assert Catalog("shop.db").search("dress")[0].attributes["colour"] == "blue"


def test_add_keeps_the_details_that_are_not_given_and_sync_takes_a_list_as_it_is(folder):
    run("catalog add shop.db red.png --title Wrap --link https://shop.test/1 --expect skirt")
    (folder / "less.csv").write_text("id,image,price\nred,red.png,7\n")
    for line, price in (("--id red --price 5", "5"), ("red.png --id red --price 6", "6"), ("red.png", "6")):
        run(f"catalog add shop.db {line}")
        assert [*listed()["red"].values()] == ["red", "skirt", price, "Wrap", "https://shop.test/1"]
    run("catalog add shop.db less.csv --currency EUR")
    run("catalog add shop.db --id red --link ''")
    assert [*listed()["red"].values()] == ["red", "skirt", "7 EUR", "Wrap", None]
    run("catalog sync shop.db less.csv")
    assert [*listed()["red"].values()] == ["red", "dress", "7", None, None]


def test_our_own_outputs_do_not_become_products(folder):
    save(folder / "stock/red.png", draw(dress=RED))
    run("catalog add shop.db stock")
    run("suggest shop.db stock -o stock/site --sheet stock/sheet.png")
    run("cut stock/red.png -o stock/cut")
    assert records(folder / "stock/cut")[0]["garments"][0]["attributes"]["colour"] == "red"
    result = run("catalog add shop.db stock")
    assert list(listed()) == ["red"] and "pictures that dresscut wrote" in result.stderr
    with pytest.raises(DresscutError, match="own outputs"):
        run("catalog add shop.db stock/cut")


def test_a_list_gives_colour_pattern_age_group_and_the_main_photo(folder):
    rows = "id,color,pattern,age_group,image_link,additional_image_link\n"
    sync(folder, rows + "a,Burgundy,Gingham,adult,blue.png,\nb,,,Toddlers,red.png,\nc,,,,blue.png,red.png\n")
    assert [match.id for match in Catalog("shop.db").suggest("red.png", min_score=0)] == ["c", "a"]
    found = json.loads(run("search shop.db red plaid dress --json -k 1").stdout)["matches"]
    assert [(match["id"], match["attributes"]["pattern"]) for match in found] == [("a", "checks")]
    assert "1 updated" in sync(folder, rows + "c,,,,red.png,blue.png\n").stdout
    assert Catalog("shop.db").search("dress")[0].attributes["colour"] == "red"


def test_both_commands_take_the_filters(folder):
    run("catalog add shop.db feed.csv")
    for command in ("search shop.db dress", "suggest shop.db red.png --min-score 0"):
        for filters, id in (
            ("--where colour=blue,green", "b-s"),
            ("--max-price 31,50", "r-s"),
            ("--exclude r-s", "b-s"),
        ):
            (line,) = run(f"{command} {filters}").stdout.splitlines()[1:]
            assert id in line.split()
        with pytest.raises(DresscutError, match="mini, knee, midi, maxi"):
            run(f"{command} --where length=long")
    assert run("search shop.db zeppelin --sheet found.png").stdout == "no match\n" and (folder / "found.png").exists()


def test_rebuild_moves_a_catalogue_to_another_model():
    run("catalog add shop.db feed.csv")
    with pytest.raises(DresscutError, match="rebuild"):
        run("suggest shop.db red.png --model other")
    assert "3 products" in run("catalog rebuild shop.db --model other").stdout
    assert "Wrap M" in run("suggest shop.db red.png --model other").stdout


def test_suggest_prints_a_table_json_and_a_sheet(folder):
    run("catalog add shop.db feed.csv")
    save(folder / "outfit.png", draw(top=GREEN, pants=BLACK))
    table = run("suggest shop.db outfit.png --sheet sheet.png -k 2").stdout
    assert "[bold]Tee" in table and "\x1b" not in table and "nothing similar" in table
    with Image.open("sheet.png") as sheet:
        assert any(
            max(abs(a - b) for a, b in zip(colour, GREEN, strict=True)) < 5 for _, colour in sheet.getcolors(10**6)
        )
    (garment,) = json.loads(run("suggest shop.db red.png --json --min-score 0").stdout)["garments"]
    assert garment["box"] == [25, 20, 136, 171] and [match["id"] for match in garment["matches"]] == ["r-s", "b-s"]
    with pytest.raises(DresscutError, match="overwrite"):
        run("suggest shop.db red.png --sheet red.png")


def test_a_folder_gives_a_static_file_for_each_photo(folder):
    run("catalog add shop.db feed.csv")
    for name, rgb in {"a.png": draw(top=GREEN), "a.jpg": draw(), "2026/a.png": draw(dress=RED)}.items():
        save(folder / "blog" / name, rgb)
    (folder / "blog/bad.jpg").write_bytes(b"broken")
    for _ in range(2):  # the thumbnails of the first run are not taken for photos
        assert "2 done, 1 with nothing found, 1 failed" in run("suggest shop.db blog -o blog", 1).stderr
    files = {path.relative_to(folder / "blog").as_posix(): path for path in folder.rglob("*.json")}
    assert sorted(files) == ["2026/a.png.json", "a.jpg.json", "a.png.json", "bad.jpg.json"]
    assert not any("blog" in path.read_text() for path in files.values())
    record = json.loads(files["2026/a.png.json"].read_text())
    assert (record["format"], record["width"], record["garments"][0]["box"]) == (1, 160, [25, 20, 136, 171])
    assert (folder / "blog/2026" / record["garments"][0]["matches"][0]["thumbnail"]).is_file()
    assert json.loads(files["a.png.json"].read_text())["garments"][0]["matches"][0]["link"] is None


def test_a_rerun_does_only_what_has_changed(folder, stand_in):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in folder.glob("site/[!.]*") if path.is_file()}

    run("catalog add shop.db feed.csv")
    for name, rgb in {"a.png": draw(top=GREEN), "b.png": draw(dress=RED)}.items():
        save(folder / "blog" / name, rgb)
    run("suggest shop.db blog -o site")
    calls, before = stand_in.calls, stamps()
    assert {path.name for path in before} == {"a.png.json", "b.png.json", "widget.js", "example.html"}
    assert "2 photos were unchanged" in run("suggest shop.db blog -o site").stderr and stamps() == before
    run("catalog add shop.db --id tee --price 1")
    run("suggest shop.db blog -o site")
    assert [path.name for path, stamp in stamps().items() if stamp != before[path]] == ["a.png.json"]
    assert stand_in.calls == calls
    save(folder / "blog/b.png", draw(dress=BLUE))
    run("suggest shop.db blog -o site")
    assert stand_in.calls == calls + 1 and '"b-s"' in (folder / "site/b.png.json").read_text()
    run("suggest shop.db blog -o site --item top")
    assert json.loads((folder / "site/b.png.json").read_text())["garments"] == []


def test_a_persons_files_stay_and_so_does_the_record_of_a_photo_that_fails(folder):
    run("catalog add shop.db feed.csv")
    for name in ("mine", "edited", "broken"):
        save(folder / f"blog/{name}.png", draw(dress=RED))
    (folder / "blog/mine.png.json").write_text('{"caption": "mine"}')
    assert "mine.png.json is not as dresscut wrote it" in run("suggest shop.db blog -o blog", 1).stderr
    for name in ("edited.png.json", "widget.js", "broken.png"):
        (folder / "blog" / name).write_text("changed")
    before = {path: path.read_bytes() for path in folder.glob("blog/*.js*")}
    assert "widget.new.js" in run("suggest shop.db blog -o blog -k 1", 1).stderr
    assert {path: path.read_bytes() for path in before} == before
    with pytest.raises(DresscutError, match="move it away"):
        run("suggest shop.db blog/mine.png -o blog")


def test_a_record_of_the_first_release_is_moved_aside_and_written_again(folder):
    run("catalog add shop.db feed.csv")
    old = (Path(__file__).parent / "format-1/look.jpg.json").read_bytes()
    save(folder / "blog/look.jpg", draw(dress=RED)).with_name("look.jpg.json").write_bytes(old)
    assert "earlier" in run("suggest shop.db blog -o blog").stderr
    assert (folder / "blog/.dresscut/earlier/look.jpg.json").read_bytes() == old
    assert '"r-s"' in (folder / "blog/look.jpg.json").read_text()


def test_a_kill_in_mid_import_loses_nothing_that_was_stored(folder, stand_in):
    for n in range(60):
        save(folder / f"stock/{n}.png", draw(dress=(3 * n, 100, 50)))
    script = "import pytest, wardrobe, dresscut.cli; wardrobe.StandIn(pytest.MonkeyPatch()); dresscut.cli.main()"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    reader = Catalog("shop.db")
    with subprocess.Popen(
        [sys.executable, "-c", script, "catalog", "sync", "shop.db", "stock"], env=environment
    ) as child:
        while (seen := len(reader)) < 3 and child.poll() is None:
            time.sleep(0.002)
        child.kill()
    stored = len(reader)
    assert 3 <= seen <= stored == len(reader.suggest(draw(dress=RED), k=100, min_score=0))
    assert f"{60 - stored} added, 0 updated, {stored} unchanged" in run("catalog sync shop.db stock").stdout
