import io
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from list_samples import MAGENTO, RSS, SHOPIFY, files, rows_of, saved, workbook

from dresscut import DresscutError
from dresscut.products import read_products, rewrite_list

FILES = files()
BASE = "https://cdn.test/new"


@pytest.fixture
def rewrite(tmp_path):
    def rewrite(text, pictures, name="list.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return rewrite_list(tmp_path / name, pictures, **options)

    return rewrite


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("rejected", [None, 0, -1])
def test_a_copy_reads_as_the_list_with_its_new_pictures(read, rewrite, name, rejected):
    before = read(FILES[name], name).products
    images = dict.fromkeys(image for product in before for image in product.images)
    pictures = {image: f"a b/{number}.png" for number, image in enumerate(images)}
    if rejected is not None:
        pictures[before[0].images[rejected]] = None
    copy = rewrite(FILES[name], pictures, name, base_url=f"{BASE}/")
    after = {product.id: product for product in read(copy.data, name).products}
    for product in before:
        urls = tuple(f"{BASE}/a%20b/{pictures[image][4:]}" for image in product.images if pictures[image])
        if urls:
            assert replace(after[product.id], row=product.row, rows=product.rows) == replace(product, images=urls)
        assert (product.id in copy.bare) == (not urls)
    assert not copy.unchanged and copy == rewrite(FILES[name], pictures, name, base_url=BASE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("stated", [None, True])
def test_every_other_byte_stays(rewrite, encoding, stated):
    text = 'Été\r\n\r\nid;title;image; x\r\n"1"; "a;\nb";"@"; =1+1\r\n2;"Mira;@;\r\n3;too;many;cells;a.jpg\r\n4;;b.jpg'
    copy = rewrite(text.replace("@", "a.jpg").encode(encoding), {"a.jpg": "new/é.png"}, encoding=stated and encoding)
    assert copy.data == text.replace("@", "new/é.png").encode(encoding) and copy.unchanged == ["b.jpg"]


def test_a_feed_keeps_its_markup(rewrite):
    data = rewrite(RSS, {"https://x.test/1.jpg": "a&b.png"}, "feed.xml").data.decode()
    assert data.partition("?>")[2].strip() == RSS.partition("?>")[2].replace("https://x.test/1.jpg", "a&amp;b.png")


def test_products_that_share_a_photo_get_their_own_pictures(rewrite):
    copy = rewrite("id,image\ntop,a.jpg\nskirt,a.jpg\n", {"a.jpg": "top.png", ("skirt", "a.jpg"): "skirt.png"})
    assert copy.data == b"id,image\ntop,top.png\nskirt,skirt.png\n"


def test_shopifys_row_for_a_rejected_photo_goes(rewrite):
    rows = rows_of(rewrite(SHOPIFY, {"https://x.test/b.jpg": None}).data.decode())
    expected = rows_of(SHOPIFY)
    expected[3][-2] = ""
    assert rows == expected[:4] + expected[5:]


def test_magentos_roles_and_labels_follow_a_rejection(rewrite):
    head, *rows = rows_of(rewrite(MAGENTO, {"/r/e/red.jpg": None, "/b/a/back.jpg": "b.png"}).data.decode())
    row = dict(zip(head, rows[3], strict=True))
    assert (row["base_image"], row["small_image"]) == ("b.png", "b.png")
    assert (row["additional_images"], row["additional_image_labels"]) == ("b.png,/o/l/old.jpg", "Back,Old")


def test_a_workbook_keeps_its_formulas_with_their_values(rewrite):
    book = workbook([["id", "price", "image"], *([id, "=40+19", f"={id}"] for id in "ab"), ["c", 5, "c.jpg"]])
    book.active["C4"].hyperlink = "https://x.test/c.jpg"
    book.active["C4"].font = openpyxl.styles.Font(bold=True)
    book.create_sheet("Notes")["A1"] = "kept"
    computed = {  # as Excel saves them: with values, and with the second image filled down from the first
        b"<f>40+19</f><v></v>": b"<f>40+19</f><v>59</v>",
        b'<c r="C2"><f>a</f><v></v>': b'<c r="C2" t="str"><f t="shared" ref="C2:C3" si="0">A2</f><v>a.jpg</v>',
        b'<c r="C3"><f>b</f><v></v>': b'<c r="C3" t="str"><f t="shared" si="0"/><v>b.jpg</v>',
    }
    with zipfile.ZipFile(io.BytesIO(saved(book))) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            data = old.read(name)
            for empty, filled in computed.items():
                data = data.replace(empty, filled)
            new.writestr(name, data)
    data = rewrite(file.getvalue(), {"a.jpg": "=a.png", "c.jpg": "c.png"}, "list.xlsx").data
    formulas, values = (openpyxl.load_workbook(io.BytesIO(data), data_only=only) for only in (False, True))
    assert [*formulas.active.values][1:] == [("a", "=40+19", "./=a.png"), ("b", "=40+19", "b.jpg"), ("c", 5, "c.png")]
    assert values.active["B2"].value == 59 and formulas["Notes"]["A1"].value == "kept"
    assert formulas.active["C4"].font.bold and formulas.active["C4"].hyperlink is None


def test_what_a_rejection_uncovers_is_no_formula(rewrite):
    assert rewrite("id,image\n1,a.jpg|=b.jpg", {"a.jpg": None}).data == b"id,image\n1,./=b.jpg"


@given(st.text("=+-@'\",; |aé", max_size=6), st.sampled_from(["plain.csv", "plain.txt", "plain.xlsx"]))
def test_no_name_becomes_a_formula_or_shifts_a_cell(tmp_path_factory, stem, name):
    (path := tmp_path_factory.mktemp("list") / name).write_bytes(FILES[name])
    path.write_bytes(rewrite_list(path, {"a.jpg": f"{stem}.png"}).data)
    product = read_products(path).products[0]
    assert product.price == "59.00" and product.images[0].endswith(f"{stem.lstrip(',;| ')}.png")
    assert not stem.lstrip().startswith(tuple("=+-@")) or product.images[0].startswith("./")


@pytest.mark.parametrize(
    ("picture", "options", "message"),
    [("a.png", {"base_url": "cdn.test"}, "must be like"), ("я.png", {}, "save it as UTF-8"), ("\1", {}, "cannot hold")],
)
def test_what_cannot_be_written_names_the_cause(rewrite, picture, options, message):
    with pytest.raises(DresscutError, match=message):
        rewrite(FILES["plain.csv.gz"], {"a.jpg": picture}, "list.csv.gz", **options)
