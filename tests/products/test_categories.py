import pytest

from dresscut.products import Categories


@pytest.mark.parametrize(
    ("category", "expected"),
    [
        ("Shirt Dresses", "dress"),
        ("Dress Shirts", "top"),
        ("women's t-shirts", "top"),
        ("Dresses > Maxi", "dress"),
        ("Summer Dresses 2027", "dress"),
        ("Coats &amp; Jackets for men", "outerwear"),
        ("Shoes > High Tops", "shoes"),
        ("Dresses > T-Shirt", "dress"),
        ("Dresses > Sweaters", "dress"),
        ("Shoes > Dress", "shoes"),
        ("Jeans > Boot", "pants"),
        ("Bags > Belt", "bag"),
        ("Dresses & Jumpsuits > Shirt", None),
        ("Dresses > Jumpsuit", "jumpsuit"),
        ("Tops > Cardigan", "outerwear"),
        ("Knitwear > Dress", "dress"),
        ("Accessories > Scarf", "scarf"),
        ("Shoes > Socks", "legwear"),
        ("Dresses & Skirts > Skirt", "skirt"),
        ("Clothing, Shoes & Jewelry > Women > Dress", "dress"),
        ("Dresses & Skirts", None),
        ("Bags > Wallets", None),
        ("Bags & Luggage > Trolleys", None),
        ("Women > 100", None),
        ("2271.0", "dress"),
        ("2,271", "dress"),
        ("", None),
    ],
)
def test_built_in_categories(category, expected):
    assert Categories().expect(category) == expected


@pytest.mark.parametrize(
    ("number", "path", "expected"),
    [
        (1604, "Clothing", None),
        (2271, "Clothing > Dresses", "dress"),
        (5424, "Clothing > Baby & Toddler Clothing > Baby & Toddler Dresses", "dress"),
        (5514, "Clothing > Outerwear > Rain Pants", "pants"),
        (1831, "Clothing > Outerwear > Vests", "outerwear"),
        (3066, "Clothing > Outerwear > Rain Suits", None),
        (213, "Clothing > Underwear & Socks", None),
        (214, "Clothing > Underwear & Socks > Bras", None),
        (1578, "Clothing > Underwear & Socks > Shapewear", None),
        (209, "Clothing > Underwear & Socks > Socks", "legwear"),
        (3913, "Clothing Accessories > Belt Buckles", None),
        (5939, "Clothing Accessories > Headwear > Turbans", "hat"),
        (3032, "Handbags, Wallets & Cases > Handbags", "bag"),
        (2668, "Handbags, Wallets & Cases > Wallets & Money Clips", None),
        (191, "Jewelry > Bracelets", "accessory"),
        (194, "Jewelry > Earrings", "accessory"),
        (196, "Jewelry > Necklaces", "accessory"),
        (200, "Jewelry > Rings", "accessory"),
        (201, "Jewelry > Watches", "accessory"),
        (192, "Jewelry > Charms & Pendants", "accessory"),
        (6463, "Jewelry > Jewelry Sets", "accessory"),
    ],
)
def test_googles_numbers_agree_with_their_paths(number, path, expected):
    path = f"Apparel & Accessories > {path}"
    assert {Categories().expect(text) for text in (str(number), path, f"{number} - {path}")} == {expected}


def test_a_title_chooses_among_categories_that_disagree():
    assert Categories().choose(["Tops", "Sale", "Dresses"], "Shirt dress") == (True, "dress")
    assert Categories().choose(["Tops", "Dresses"], "Luna") == (False, None)


def test_a_users_table_overrides(read, tmp_path):
    (tmp_path / "table.csv").write_text("Category;Class\nkleider;Dress\nSale > Dresses;\n")
    text = "id,image,category\n1,a.jpg,Damen > Kleider > Lang\n2,b.jpg,Sale>Dresses\n3,c.jpg,Dresses"
    found = read(text, categories=tmp_path / "table.csv")
    assert [p.expect for p in found.products] == ["dress", None, "dress"] and not found.unmapped
