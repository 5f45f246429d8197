import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dresscut import DresscutError, table
from dresscut.products import Categories, read_products

PLAIN = 'SKU,Name,Category,Image,Price\n007,"Robe d’été, longue",Dresses,a.jpg,59.00\nb2,Mug,Kitchen,b.jpg,5\n'  # noqa: RUF001
OLD_SHOPIFY = """\
Handle,Title,Body (HTML),Type,Published,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src,Image Position,\
Variant Image,Status
luna,Luna,"<p>Two
lines</p>",Maxi Dresses,TRUE,Color,Red,Size,S,L1,shopify,0,deny,50.00,https://x.test/back.jpg,2,https://x.test/r.jpg,active
luna,,,,,,Red,,M,L2,shopify,3,deny,55.00,https://x.test/r.jpg,1,https://x.test/r.jpg,
luna,,,,,,Blue,,S,L3,shopify,0,deny,50.00,,,https://x.test/b.jpg,
luna,,,,,,,,,,,,,,https://x.test/b.jpg,3,,
gift,Gift card,,,TRUE,Title,Default Title,,,,,,deny,10.00,,,,active
sol,Sol,,Skirts,TRUE,Title,Default Title,,,,,,deny,30.00,https://x.test/s.jpg,1,,draft
"""
FEED_ITEM = """<title>Shown</title>{link}<g:id>1</g:id><g:title><![CDATA[Tom & Co]]></g:title>
<g:shipping><g:price>4 USD</g:price></g:shipping><g:price>20 USD</g:price><g:availability>out_of_stock</g:availability>
<g:additional_image_link>https://x.test/2.jpg</g:additional_image_link><g:image_link>https://x.test/1.jpg</g:image_link>
<g:item_group_id>g</g:item_group_id><g:google_product_category>2271</g:google_product_category>"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="list.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_products(tmp_path / name, **options)

    return read


def respelled(text, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(csv.reader(io.StringIO(text)))
    return file.getvalue()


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
        "Photos\nSpring, 2027\n\n" + PLAIN,
        PLAIN.replace("SKU,Name,Category,Image", " sku , NAME ,category,Image URL"),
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


def test_another_encoding_is_pointed_out_and_can_be_given(read):
    text = "id,title,image\n1,Платье,a.jpg\n".encode("cp1251")
    assert "--encoding" in read(text).notes()[0]
    assert read(text, encoding="cp1251").products[0].title == "Платье"
    with pytest.raises(DresscutError, match="not in the encoding utf-8"):
        read(text, encoding="utf-8")


@pytest.mark.parametrize("new_names", [False, True])
def test_shopify_rows_are_gathered_by_handle(read, new_names):
    text = OLD_SHOPIFY
    renamed = {"Handle": "URL handle", "Image Src": "Product image URL", "Variant Image": "Variant image URL"}
    renamed |= {"Variant Inventory Qty": "Inventory quantity", "Variant Price": "Price", "Variant Inv": "Inv"}
    for old, new in renamed.items() if new_names else ():
        text = text.replace(old, new, 1)
    found = read(text, shop_url="https://x.test/")
    luna, sol = found.products
    assert [image[15:] for image in luna.images] == ["r.jpg", "back.jpg", "b.jpg"]
    assert (luna.id, luna.expect, luna.price, luna.in_stock, luna.size) == ("luna", "dress", "55.00", True, "S, M")
    assert luna.link == "https://x.test/products/luna"
    assert (sol.row, sol.expect, sol.in_stock) == (7, "skirt", False)
    assert [str(bad) for bad in found.bad_rows] == ["row 6 (gift): it has no image"]
    red, blue, _ = read(text, by_colour=True).products
    assert (red.id, red.group, red.images, red.in_stock) == ("luna/Red", "luna", ("https://x.test/r.jpg",), True)
    assert (blue.colour, blue.title, blue.in_stock) == ("Blue", "Luna", False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "feed.xml",
            '\n<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title><item>'
            + FEED_ITEM.format(link="<link>https://x.test/p</link>")
            + "</item><item><g:id>2</g:id></item></channel></rss>",
        ),
        (
            "feed.atom",
            '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0"><entry>'
            + FEED_ITEM.format(link='<link rel="self" href="/no"/><link href="https://x.test/p"/>')
            + "</entry><entry><g:id>2</g:id></entry></feed>",
        ),
        (
            "feed.txt",
            "id\ttitle\tlink\tprice\tavailability\tadditional image link\tBild [image_link]\titem_group_id\t"
            "google_product_category\n1\tTom & Co\thttps://x.test/p\t20 USD\tout of stock\thttps://x.test/2.jpg\t"
            "https://x.test/1.jpg\tg\t2271\n2\n",
        ),
    ],
)
def test_google_feeds(read, name, text):
    found = read(text, name)
    (p,) = found.products
    assert (p.id, p.group, p.title, p.link, p.price) == ("1", "g", "Tom & Co", "https://x.test/p", "20 USD")
    assert (p.images, p.in_stock, p.expect) == (("https://x.test/1.jpg", "https://x.test/2.jpg"), False, "dress")
    assert [bad.id for bad in found.bad_rows] == ["2"]


def test_bad_rows_are_numbered_and_the_rest_go_on(read):
    rows = ["1,A,a.jpg", '2,"Open,b.jpg', "3,Too,many,c.jpg", ",D,d.jpg", "1,Other,e.jpg", "4.00638E+12,F,f.jpg"]
    found = read("\n".join(["id,title,image", *rows, '5,"Luna" dress,g.jpg', "1,,h.jpg"]))
    assert [(p.id, p.images) for p in found.products] == [("1", ("a.jpg", "h.jpg")), ("5", ("g.jpg",))]
    assert [bad.row for bad in found.bad_rows] == [3, 4, 5, 6, 7]


def test_several_images_in_a_cell_or_in_numbered_columns(read):
    urls = "https://x.test/w_1,h_2/a.jpg?v=1, https://x.test/b"
    found = read(f'image 1,Image 2\n"{urls}","red, long.JPG;d.png"\n')
    assert found.products[0].images == (
        "https://x.test/w_1,h_2/a.jpg?v=1",
        "https://x.test/b",
        "red, long.JPG",
        "d.png",
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "id,title\n1,A", "header row that names image"),
        ("a.csv", "id,image\n", "no products"),
        ("a.xlsx", "PK", "save it as CSV"),
        ("a.xml", "<rss><item>", "line 1"),
        ("a.xml", '<!DOCTYPE r [<!ENTITY a "b">]><r>&a;</r>', "entities"),
        ("a.csv", "id,image\n" * 200, "over the limit"),
    ],
)
def test_an_unusable_list_names_the_cause(read, name, text, message, monkeypatch):
    monkeypatch.setattr(table, "MAX_BYTES", 1000)
    with pytest.raises(DresscutError, match=message):
        read(text, name)


@pytest.mark.parametrize(
    ("category", "expected"),
    [
        ("Apparel & Accessories > Clothing > Dresses", "dress"),
        ("Shirt Dresses", "dress"),
        ("Dress Shirts", "top"),
        ("women's t-shirts", "top"),
        ("Dresses > Maxi", "dress"),
        ("Summer Dresses 2027", "dress"),
        ("Outerwear > Rain Pants", "pants"),
        ("Clothing > Outerwear > Vests", "outerwear"),
        ("Coats &amp; Jackets for men", "outerwear"),
        ("Shoes > High Tops", "shoes"),
        ("1581", "skirt"),
        ("Dresses & Skirts", None),
        ("Belt Buckles", None),
        ("Apparel & Accessories > Clothing", None),
        ("", None),
    ],
)
def test_built_in_categories(category, expected):
    assert Categories().expect(category) == expected


def test_a_users_table_overrides(read, tmp_path):
    (tmp_path / "table.csv").write_text("Category;Class\nkleider;Dress\nSale > Dresses;\n")
    text = "id,image,category\n1,a.jpg,Damen > Kleider > Lang\n2,b.jpg,Sale>Dresses\n3,c.jpg,Dresses"
    found = read(text, categories=tmp_path / "table.csv")
    assert [p.expect for p in found.products] == ["dress", None, "dress"] and not found.unmapped


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=12), max_size=4), st.sampled_from(",;\t"))
def test_any_title_survives_a_spreadsheet(tmp_path_factory, titles, separator):
    path = tmp_path_factory.mktemp("list") / "list.csv"
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "title"), *enumerate(titles)])
    assert [row.cells["title"] for row in table.read_table(path, ["id"]).rows] == [title.strip() for title in titles]
