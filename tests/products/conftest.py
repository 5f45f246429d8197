import pytest

from dresscut.products import read_products


@pytest.fixture
def read(tmp_path):
    """Reads a list's text or bytes, and checks that no row is lost and that a reading without details agrees."""

    def read(text, name="list.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        found = read_products(tmp_path / name, **options)
        used = {row for product in found.products for row in product.rows}
        assert len(used) + len(found.bad_rows) == found.rows_read
        brief = read_products(tmp_path / name, **options, details=False)
        assert [(p.id, p.images, p.rows) for p in brief.products] == [(p.id, p.images, p.rows) for p in found.products]
        return found

    return read
