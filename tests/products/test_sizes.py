import pytest

from dresscut.products.sizes import by_size


@pytest.mark.parametrize(
    ("column", "rows", "count"),
    [
        ("group", ["Women,Red,,,Luna dress,,a.jpg", "Women,Red,,,Mira dress,,b.jpg"], 2),
        ("group", ["Women,Red,,S,Luna dress,,a.jpg", "Women,Red,,M,Mira dress,,b.jpg"], 2),
        ("group_id", ["7,Red,,S,,,a.jpg", "7,Red,,M,,,b.jpg"], 2),
        ("group", ["Women,,,,Luna top,,a.jpg", "Women,,,,Luna skirt,,a.jpg"], 2),
        ("group", ["Women,Red,,38,Luna dress (38),,a.jpg", "Women,red,,40,Luna dress size 40,,b.jpg"], 1),
        ("group", ["luna,Red,,,Luna S,,a.jpg", "luna,Red,,,Luna XL,,a.jpg"], 1),
        ("item_group_id", ["luna,Red,,,One,,a.jpg", "luna,Red,,,Two,Dresses,b.jpg"], 1),
        ("item_group_id", ["luna,Red,Striped,S,Luna,,a.jpg", "luna,Red,Floral,S,Luna,,b.jpg"], 2),
        ("group", [",Red,,S,,Tops,a.jpg", ",Red,,M,,,a.jpg", ",Red,,S,,Skirts,a.jpg"], 2),
    ],
)
def test_only_sizes_of_one_product_are_joined(read, column, rows, count):
    lines = [f"id,{column},colour,pattern,size,title,category,image", *(f"p{n},{row}" for n, row in enumerate(rows))]
    assert len(by_size(read("\n".join(lines)).products)) == count
