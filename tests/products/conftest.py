import pytest

from dresscut.products import read_products


@pytest.fixture
def read(tmp_path):
    """Reads a list's text or bytes, and checks that no row is lost."""

    def read(text, name="list.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        found = read_products(tmp_path / name, **options)
        used = {row for product in found.products for row in product.rows}
        assert len(used) + len(found.bad_rows) == found.rows_read
        return found

    return read
