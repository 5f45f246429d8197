import pytest
from list_samples import MAGENTO, SHOPIFY, WOOCOMMERCE, files

FILES = files()
SHOP = "https://x.test"


def names(product):
    return [image.rpartition("/")[2].removesuffix(".jpg") for image in product.images]


@pytest.mark.parametrize("new_names", [False, True])
def test_shopify_rows_are_gathered_by_handle(read, new_names):
    text = SHOPIFY
    renamed = {"Handle": "URL handle", "Image Src": "Product image URL", "Variant Image": "Variant image URL"}
    renamed |= {"Variant Inventory Qty": "Inventory quantity", "Variant Price": "Price", "Variant Inv": "Inv"}
    for old, new in renamed.items() if new_names else ():
        text = text.replace(old, new, 1)
    found = read(text, shop_url=f"{SHOP}/")
    luna, sol = found.products
    assert names(luna) == ["r", "back", "b"]
    assert (luna.id, luna.expect, luna.price, luna.in_stock, luna.size) == ("luna", "dress", "55.00", True, "S, M")
    assert luna.link == f"{SHOP}/products/luna"
    assert (sol.row, sol.expect, sol.in_stock) == (7, "skirt", False)
    assert [str(bad) for bad in found.bad_rows] == ["row 6 (gift): it has no image"]
    red, blue, _ = read(text, by_colour=True).products
    assert (red.id, red.group, names(red), red.in_stock) == ("luna/Red", "luna", ["r"], True)
    assert (blue.colour, blue.title, blue.in_stock) == ("Blue", "Luna", False)


def test_a_shopify_product_needs_no_category(read):
    found = read("Handle,Title,Product Category,Type,Image Src\nwrap,Wrap,,,a.jpg\ntea,Tea,,Dresses,b.jpg")
    assert [(p.id, p.expect) for p in found.products] == [("wrap", None), ("tea", "dress")]


@pytest.mark.parametrize(
    ("cells", "in_stock"),
    [
        ("shopify,0,continue,true,active", True),
        (",0,deny,true,active", True),
        ("shopify,,deny,,", True),  # a shop with several locations exports no quantity
        ("shopify,-1,deny,true,active", False),
        (",,deny,false,active", False),
        (",,deny,true,unlisted", False),
    ],
)
def test_shopifys_stock(read, cells, in_stock):
    head = "URL handle,Product image URL,Price,Inventory tracker,Inventory quantity,Continue selling when out of stock"
    assert read(f"{head},Published on online store,Status\na,a.jpg,5,{cells}").products[0].in_stock == in_stock


def test_shopifys_metafields_give_colour_pattern_and_age(read):
    head = "Farbe (product.metafields.shopify.color-pattern),Grupo de edad (product.metafields.shopify.age-group)"
    (p,) = read(f"Handle,Image Src,{head}\na,a.jpg,navy; floral; white,kids").products
    assert (p.colour, p.pattern, p.age_group) == ("navy, white", "floral", "kids")


@pytest.mark.parametrize(("main", "green"), [("r.jpg", []), ("g.jpg", [("g.jpg",)])])
def test_a_colour_never_gets_a_photo_that_may_be_anothers(read, main, green):
    rows = [f"a,Color,Red,{main},r.jpg", "a,,Blue,back.jpg,b.jpg", "a,,Green,,"]
    found = read("\n".join(["Handle,Option1 Name,Option1 Value,Image Src,Variant Image", *rows]), by_colour=True)
    assert [product.images for product in found.products] == [("r.jpg",), ("b.jpg",), *green]
    assert [bad.id for bad in found.bad_rows] == ([] if green else ["a/Green"])


GERMAN = (
    'ID,Typ,Artikelnummer,Name,Veröffentlicht,Sichtbarkeit im Katalog,"Datum, an dem Angebotspreis endet",Vorrätig?,'
    "Bestand,Angebotspreis,Regulärer Preis,Kategorien,Bilder,Übergeordnetes Produkt,Attribut 1 Name,Attribut 1 Wert(e),"
    "Attribut 2 Name,Attribut 2 Wert(e)\n"
)


@pytest.mark.parametrize("text", [WOOCOMMERCE, GERMAN + WOOCOMMERCE.partition("\n")[2]], ids=["English", "German"])
def test_woocommerce_variations_join_their_parent(read, text):
    found = read(text, shop_url=SHOP)
    tea, draft, old = found.products
    assert (tea.id, tea.title, tea.expect, tea.price, tea.in_stock) == ("40", "Tea & garden dress", "dress", "59", True)
    assert (names(tea), tea.rows, tea.link) == (["r", "back", "b"], (2, 3, 4), f"{SHOP}/?post_type=product&p=40")
    assert (draft.expect, draft.in_stock, old.price, old.expect) == ("skirt", False, "30", None)
    assert [(bad.id, "parent 'gone'" in bad.reason) for bad in found.bad_rows] == [("45", True)]
    colours = read(text, by_colour=True).products[:2]
    assert {(p.id, *names(p), p.pattern, p.in_stock) for p in colours} == {
        ("40/Red", "r", "Floral", False),
        ("40/Blue", "b", "Floral", True),
    }


@pytest.mark.parametrize("cells", ["0,visible", "2,visible", "2.0,visible", "-1,visible", "1,hidden"])
def test_woocommerces_unpublished_products_are_hidden(read, cells):
    text = f"Type,SKU,Regular price,Images,Published,Visibility in catalog\nsimple,a,5,a.jpg,{cells}"
    assert not read(text).products[0].in_stock


def test_a_plain_list_may_have_woocommerces_column_names(read):
    found = read("SKU,Type,Parent,Regular price,Images\na,Dresses,g,5,a.jpg\nb,Skirts,g,6,b.jpg")
    assert [(p.expect, p.group, p.price) for p in found.products] == [("dress", "g", "5"), ("skirt", "g", "6")]


def test_magento_children_join_their_parent(read):
    found = read(MAGENTO, shop_url=SHOP)
    tea, disabled = found.products
    assert (tea.id, tea.title, tea.expect, tea.price, tea.in_stock) == ("D1", "Tea dress", "dress", "59.00", True)
    assert (names(tea), tea.pattern, tea.link) == (["red", "back", "blue"], "Floral, Lace", f"{SHOP}/tea-dress.html")
    assert (disabled.expect, disabled.in_stock, found.bad_rows) == ("skirt", False, [])
    colours = read(MAGENTO, by_colour=True).products[:2]
    assert [(p.id, names(p), p.in_stock) for p in colours] == [("D1/Red", ["red"], False), ("D1/Blue", ["blue"], True)]


@pytest.mark.parametrize(
    ("cells", "in_stock"),
    [("4,0,0,1,", False), ("0,1,0,1,", False), ("0,1,2,1,", True), ("0,0,0,0,", True), ("4,1,0,1,Not Visible", False)],
)
def test_magentos_stock(read, cells, in_stock):
    text = f"sku,base_image,qty,is_in_stock,allow_backorders,manage_stock,visibility\na,/a.jpg,{cells}"
    assert read(text).products[0].in_stock == in_stock


@pytest.mark.parametrize("name", ["rss.xml", "rss.XML.gz", "feed.atom", "google.txt"])
def test_google_feeds(read, name):
    found = read(FILES[name], name)
    (p,) = found.products
    assert (p.id, p.group, p.title, p.link, p.price) == ("1", "g", "Tom & Co", f"{SHOP}/p", "20 USD")
    assert (names(p), p.in_stock, p.expect) == (["1", "2"], False, "dress")
    assert (p.colour, p.pattern, p.age_group) == ("Red/White", "striped", "kids")
    assert [bad.id for bad in found.bad_rows] == ["2"]
