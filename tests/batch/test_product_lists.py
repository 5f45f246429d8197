import time
from pathlib import Path

import pytest
from shop_scenes import encoded, figure, outputs, records, save, web_server

from dresscut import DresscutError
from dresscut.batch import ListOptions, Options, cut

OUT, LIST = Path("out"), Path("list.csv")
BY_ID = Options(items="expected", name="{id}_{n}")


def listed(*rows):
    LIST.write_text("\n".join(["id,category,image", *rows]))
    return LIST


def pictures():
    return {name for name in outputs(OUT) if name.endswith(".png")}


def test_a_rows_category_and_id_reach_its_record_and_bad_rows_are_numbered(seen):
    save(Path("photos/a.png")), save(Path("photos/b.png"))
    rows = ["../A 1,Dresses,https://x.test/a.png?v=1", "B,Mugs,b.png", "C,Dresses,gone.png", "D,Dresses,"]
    summary = cut(listed(*rows), OUT, BY_ID, ListOptions(images=Path("photos")))
    assert (summary.ok, summary.failed) == (2, 2) and pictures() == {"_._A 1_1.png", "B_1.png"}
    a, b, *failed = records(OUT)
    assert (a["photo"], a["id"], a["row"], a["garments"][0]["label"]) == ("photos/a.png", "../A 1", 2, "dress")
    assert b["expect"] is None
    assert all(f"row {line['row']} ({line['id']})" in line["error"] for line in failed)
    assert {line["row"] for line in failed} == {4, 5}


def test_sizes_share_a_photo_unless_outputs_are_named_by_id(seen):
    save(Path("a.png"))
    listed("S,Dresses,a.png", "M,Dresses,a.png", "K,Coats,a.png")
    cut(LIST, OUT, Options(items="expected"))
    assert [line["ids"] for line in records(OUT)] == [["S", "M"], ["K"]] and len(seen) == 2
    cut(LIST, OUT, BY_ID)
    assert pictures() == {"S_1.png", "M_1.png", "K_1.png"} and len(records(OUT)) == 3


def test_a_product_keeps_its_names_when_its_photos_are_replaced_or_reordered(seen):
    for people, name in enumerate("abc", 1):
        save(Path(f"{name}.png"), figure()[: 100 + people])
    for images, heights in (("a.png;b.png", [101, 102]), ("b.png;a.png", [102, 101]), ("c.png;a.png", [103, 101])):
        cut(listed(f"P,Tops,{images}"), OUT, BY_ID)
        assert pictures() == {"P_1.png", "P_2.png"}
        assert [(line["files"], line["height"]) for line in records(OUT)] == [
            (["P_1.png"], heights[0]),
            (["P_2.png"], heights[1]),
        ]
    seen.clear()
    cut(listed(",,", "P,Tops,c.png;a.png"), OUT, BY_ID)
    assert not seen and records(OUT)[0]["row"] == 3


def test_downloads_happen_once_and_only_when_asked(seen):
    with web_server(lambda request: encoded(figure()) if "a" in request.path else 404) as (address, requests):
        listed(f"A,Tops,{address}/a", f"B,Tops,{address}/b.jpg")
        assert cut(LIST, OUT, BY_ID).failed == 2 and not requests
        for options in (BY_ID, Options(items="top", name="{id}/{label}")):
            assert cut(LIST, OUT, options, ListOptions(download=True)).ok == 1
        assert requests.count("/a") == 1 and pictures() == {"A/top.png"}
    assert records(OUT)[1]["error"].startswith("row 3 (B): cannot download")


def test_an_unknown_class_in_the_users_table_stops_the_run(seen):
    with pytest.raises(DresscutError, match="'frock'"):
        cut(listed("A,Kleider,a.png"), OUT, lists=ListOptions(categories={"Kleider": "frock"}))


@pytest.mark.parametrize("name", ["{sku}", "../{id}", "/tmp/{id}", "{id.__class__}", "{label}", "{id", "same", "{n:q}"])
def test_a_bad_template_is_refused(name):
    with pytest.raises(DresscutError, match="name template"):
        Options(name=name)


def test_a_product_is_one_file_even_with_a_second_garment_of_its_class(seen):
    save(Path("a.png"), figure(2))
    cut(listed("P,Tops,a.png"), OUT, BY_ID)
    assert pictures() == {"P_1.png"} and [garment["person"] for garment in records(OUT)[0]["garments"]] == [0]


def test_a_picture_that_changed_behind_its_url_is_cut_again_on_another_day(seen, monkeypatch):
    heights = [101]
    with web_server(lambda request: encoded(figure()[: heights[-1]])) as (address, _):
        listed(f"A,Tops,{address}/a")
        for days, height in ((0, 101), (1, 101), (2, 102)):
            heights.append(height)
            monkeypatch.setattr("time.time", lambda days=days: time.time_ns() / 1e9 + 86400 * days)
            cut(LIST, OUT, BY_ID, ListOptions(download=True))
            assert records(OUT)[0]["height"] == height
    assert len(seen) == 2
