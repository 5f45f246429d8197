"""Files as people save them, and plain tables."""

import csv
import gzip
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from list_samples import PLAIN, TABLES, files, respelled, saved, workbook

from dresscut import DresscutError
from dresscut._util import delimited, packing, tables
from dresscut.products import is_product_list

FILES = files()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("cp1252"),
        respelled(PLAIN, "\t").encode("utf-16"),
        "sep=;\n" + respelled(PLAIN, ";"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", ",,\n,,,,,,\n"),
        'Photos\n"Spring, 2027\n\n' + PLAIN,
        PLAIN.replace("SKU,Name,Category,Image", " sku , NAME ,category,Image URL"),
        PLAIN.replace("Image,Price", "Bild [image link],Price [EUR]"),
        PLAIN + PLAIN.splitlines()[0],
    ],
)
def test_a_plain_list_as_spreadsheets_save_it(read, text):
    found = read(text)
    assert [(p.id, p.title, p.expect, p.images, p.price) for p in found.products] == [
        ("007", "Robe d\u2019été, longue", "dress", ("a.jpg",), "59.00"),
        ("b2", "Mug", None, ("b.jpg",), "5"),
    ]
    assert not found.bad_rows and "'Kitchen' (1)" in found.notes()[-1]


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("suffix", [".txt", ".csv.gz", ".xlsx"])
def test_every_type_of_file_gives_the_same_products(read, kind, suffix):
    found, clean = read(FILES[kind + suffix], kind + suffix), read(TABLES[kind])
    assert is_product_list(kind + suffix) and (found.products, found.bad_rows) == (clean.products, clean.bad_rows)


def test_a_workbooks_cells_are_read_as_they_are_shown(read):
    head = ["SKU", "Price", "Sale price", "Date sale price ends", "In stock", "Category", "Image"]
    rows = [[7, 59.9, 20, datetime(2020, 1, 2), True, 2271.0, "a.jpg", "a remark"], [4006381333931, 0.1 + 0.2]]
    book = workbook([["Spring"], [], head, rows[0], [*rows[1], None, None, False, None, "b.jpg"]])
    book.active["A4"].number_format, book.active["B4"].number_format = "000", '#,##0.00 "€"'
    book.create_sheet("Read me", 0).append(["Every row needs an image."])
    book.create_sheet("Last year").append(["SKU", "Image"])
    found = read(saved(book), "list.xlsx")
    assert [(p.id, p.row, p.price, p.in_stock, p.expect) for p in found.products] == [
        ("007", 4, "59.90", True, "dress"),
        ("4006381333931", 5, "0.3", False, None),
    ]
    assert "not 'Last year'" in found.notes()[0]


def test_another_encoding_is_pointed_out_and_can_be_given(read):
    text = "id,title,image\n1,Платье,a.jpg\n".encode("cp1251")
    assert "--encoding" in read(text).notes()[0]
    assert read(text, encoding="cp1251").products[0].title == "Платье"
    with pytest.raises(DresscutError, match="not in the encoding utf-8"):
        read(text, encoding="utf-8")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("last", ['Midi 44"', 'Midi 44" long', "Midi", '"Midi'])
def test_a_stray_quotation_mark_swallows_no_rows(read, separator, last):
    titles = ['"Mira dress', "Plain dress", last]
    rows = ["id,title,image", *(f"t{n},{title},{n}.jpg" for n, title in enumerate(titles))]
    assert [p.title for p in read("\n".join(rows).replace(",", separator)).products] == titles


def test_a_cell_of_several_lines_stays_one(read):
    found = read('id,image,title\n0,z.jpg,"Open\n1,a.jpg,"Soft\nred, long, wide"\n2,b.jpg,B')
    assert [(p.row, p.title) for p in found.products] == [(2, '"Open'), (3, "Soft\nred, long, wide"), (4, "B")]


def test_bad_rows_are_numbered_and_the_rest_go_on(read):
    rows = ["1,A,a.jpg", '2,"Open, b,b.jpg', "3,Too,many,c.jpg", ",D,d.jpg", "1,Other,e.jpg", "4.00638E+12,F,f.jpg"]
    found = read("\n".join(["id,title,image", *rows, '5,"Luna" dress,g.jpg', "1,,h.jpg", "6,G,N/A"]))
    assert [(p.id, p.images) for p in found.products] == [("1", ("a.jpg", "h.jpg")), ("5", ("g.jpg",))]
    assert [bad.row for bad in found.bad_rows] == [3, 4, 5, 6, 7, 10]
    assert "of 9 rows, 3 used and 6 reported" in found.notes()[0]


@pytest.mark.parametrize(
    ("text", "images"),
    [
        (
            'image 1,Image 2\n"https://x.test/w_1,h_2/a.jpg?v=1, https://x.test/b","red, long.JPG;d.png"',
            ("https://x.test/w_1,h_2/a.jpg?v=1", "https://x.test/b", "red, long.JPG", "d.png"),
        ),
        ("Image 10,Image 2 URL,Main image\nc.jpg,b.jpg,a.jpg", ("a.jpg", "b.jpg", "c.jpg")),
        ("id,image,image position\n1,,\n1,b.jpg,2\n1,a.jpg,1", ("a.jpg", "b.jpg")),
    ],
)
def test_several_images_have_the_main_one_first(read, text, images):
    assert [product.images for product in read(text).products] == [images]


def test_images_that_differ_in_their_query_are_different_products(read):
    found = read("image\nhttps://x.test/get.php?id=1\nhttps://x.test/get.php?id=2\nhttps://x.test/a.jpg?v=3")
    assert [product.id for product in found.products] == ["x.test/get.php?id=1", "x.test/get.php?id=2", "x.test/a"]


def test_a_column_of_handles_does_not_make_a_shopify_export(read):
    found = read("sku,handle,title,image\nb1,leather,Tote,a.jpg\nb2,leather,Satchel,b.jpg")
    assert [(p.id, p.images) for p in found.products] == [("b1", ("a.jpg",)), ("b2", ("b.jpg",))]


@pytest.mark.parametrize(
    ("cells", "in_stock"),
    [
        *((f"{text},,", False) for text in ("Not in stock", "OutOfStock", "Temporarily sold out", "0 left", "FALSCH")),
        *((f",{text},", False) for text in ("0", "0.0000", "-2")),
        *((f"in stock,4,{text}", False) for text in ("Draft", "archived", "0")),
        *((f"{text},0,", True) for text in ("preorder", "https://schema.org/BackOrder")),
        *((f"{text},,", True) for text in ("", "In stock", "Only 2 left", "10", "Not tracked")),
        ("In stock,0,", False),
        (",0.5,Active", True),
    ],
)
def test_stock(read, cells, in_stock):
    found = read(f"id,image,availability,quantity,status\n1,a.jpg,{cells}")
    assert found.products[0].in_stock == in_stock and not found.notes()


def days(count, form="%Y-%m-%d"):
    return (date.today() + timedelta(count)).strftime(form)


@pytest.mark.parametrize(
    ("cells", "price"),
    [
        ("80.00,0.00,,", "80.00"),
        ("80,95,,", "80"),
        ("0.00,,,", None),
        (",59,,", "59"),
        ("8.05E+01,,,", "80.5"),
        ('"1.299,00 €","999,00 €",,', "999,00 €"),
        (f"80,59,{days(-2)}T13:00-0800/{days(2)}T15:30-0800,", "59"),
        (f"80,59,{days(2)}T13:00-0800/{days(9)}T15:30-0800,", "80"),
        (f"80,59,,{days(-2)} 23:59:59", "80"),
        (f"80,59,,{days(800, '%m/%d/%y')}", "59"),
        (f"80,59,,{days(2, '%d.%m.%Y')}", "59"),
        ("80,59,,soon", "80"),
    ],
)
def test_the_price_is_todays(read, cells, price):
    found = read(f"id,image,price,sale_price,sale_price_effective_date,special_price_to_date\n1,a.jpg,{cells}")
    assert found.products[0].price == price
    assert any("dates are unclear" in note for note in found.notes()) == cells.endswith("soon")


def test_what_a_page_could_not_show_is_reported(read):
    text = "id,image,link,price,availability\n1,a.jpg,shop.example/1,5 EUR,\n2,b.jpg,/p/2,5,perhaps"
    found = read(text, shop_url="https://shop.example/")
    assert found.products[1].link == "https://shop.example/p/2"
    stock, link, price = found.notes()
    assert "availability" in stock and "link" in link and link.endswith("(row 2)") and "--currency" in price
    assert not found.notes(selling=False)
    with pytest.raises(DresscutError, match="must be like https://"):
        read(text, shop_url="shop.example")


def test_a_placeholder_is_no_group(read):
    assert [p.group for p in read("id,image,parent_id\n1,a.jpg,0\n2,b.jpg,NULL\n3,c.jpg,9").products] == [
        None,
        None,
        "9",
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "\n\n", "empty"),
        ("a.csv", "id,title\n1,A", "header row that names image"),
        ("a.csv", "id,image\n", "no products"),
        ("a.xlsx", "PK", "not an Excel workbook"),
        ("a.xls", "", "save it as CSV or .xlsx"),
        ("a.zip", "", "unpack it"),
        ("a.xml", "<rss><item>", "line 1"),
        ("a.xml", '<!DOCTYPE r [<!ENTITY a "b">]><r><item>&a;</item></r>', "entities"),
        ("a.xml.gz", "<rss/>", "not a whole gzip file"),
        ("a.csv.gz", gzip.compress(PLAIN.encode(), mtime=0)[:-9], "not a whole gzip file"),
        ("a.csv", "id,image" * 2000, "over the limit"),
        ("a.csv", "\n" * 200, "over the limit of 100 lines"),
        ("a.csv.gz", gzip.compress(bytes(20000), mtime=0), "over the limit"),
        ("a.xlsx", FILES["plain.xlsx"], "over the limit"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "bytes",
)
def test_an_unusable_list_names_the_cause(read, name, text, message, monkeypatch):
    monkeypatch.setattr(packing, "MAX_BYTES", 10000)
    monkeypatch.setattr(delimited, "MAX_LINES", 100)
    with pytest.raises(DresscutError, match=message):
        read(text, name)


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=12), max_size=4), st.sampled_from(",;\t"))
def test_any_title_survives_a_spreadsheet(tmp_path_factory, titles, separator):
    path = tmp_path_factory.mktemp("list") / "list.csv"
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "title"), *enumerate(titles)])
    assert [row.cells["title"] for row in tables.read_table(path, ["id"]).rows] == [title.strip() for title in titles]
