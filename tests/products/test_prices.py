import pytest
from hypothesis import given
from hypothesis import strategies as st

from dresscut.products import parse_price, read_products


@pytest.mark.parametrize(
    ("price", "amount"),
    [
        ("1.299,00 €", 1299),
        ("USD 59", 59),
        ("59,-", 59),
        ("$1,299.50", 1299.5),
        ("1.299", 1299),
        ("1\u202f299,50\xa0kr", 1299.5),
        ("CHF 1\u2019299.\u2013", 1299),
        ("Rs. 1,29,999", 129999),
        ("59.000000", 59),
        ("0.500", 0.5),
        ("12.500 KWD", 12.5),
        ("from 49 to 79", 49),
        (59, 59),
        ("on request", None),
        ("", None),
        (None, None),
        (float("nan"), None),
        ("9" * 400, None),
    ],
)
def test_prices_as_shops_write_them(price, amount):
    assert parse_price(price) == amount


@given(
    st.integers(0, 10**9),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "{} €", "${}", "EUR {}", "{} kr."]),
)
def test_any_amount_survives_its_spelling(cents, marks, form):
    number = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_price(form.format(number)) == cents / 100


@pytest.mark.parametrize(
    ("currency", "prices"),
    [
        (None, ["59", "5 USD", "7 SEK", None]),
        ("EUR", ["59 EUR", "5 USD", "7 SEK", None]),
        ("$", ["$59", "5 USD", "7 SEK", None]),
    ],
)
def test_only_bare_prices_get_the_currency(tmp_path, currency, prices):
    (tmp_path / "a.csv").write_text("id,image,price,currency\na,a.jpg,59,\nb,b.jpg,5 USD,\nc,c.jpg,7,SEK\nd,d.jpg,,")
    assert [product.price for product in read_products(tmp_path / "a.csv", currency=currency).products] == prices
