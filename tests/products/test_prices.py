import pytest
from hypothesis import given
from hypothesis import strategies as st
from list_samples import saved, workbook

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
        ("\uff15\uff19\uff0e\uff15\uff10", 59.5),
        ("1234.567", 1234.567),
        ("1.234.567 Ft", 1234567),
        ("1.234,567", 1234.567),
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


@pytest.mark.parametrize(
    ("prices", "amount", "doubted"),
    [
        (["12.345", "9.5"], 12.345, False),
        (["12,345 €", "1.299,00 €"], 12.345, False),
        (["12.345", "59.0"], 12.345, False),
        (["12.345", "9,50"], 12345, False),
        (["12.345", "1.250.000"], 12345, False),
        (["12,345", "9.50"], 12345, False),
        (["12.345", "80"], 12345, False),
        (["12.345 CLP", "9.50 USD"], 12345, False),
        (["12.345", "9.50", "9,50"], 12345, True),
    ],
)
def test_three_digits_after_a_mark_are_read_as_the_lists_other_prices_are_written(read, prices, amount, doubted):
    found = read("id;image;price\n" + "".join(f"{n};a.jpg;{price}\n" for n, price in enumerate(prices)))
    assert (found.products[0].price, found.products[0].amount) == (prices[0], amount)
    assert any("decimal marks" in note for note in found.notes()) == doubted


def test_so_are_a_sale_price_a_workbooks_number_and_a_currency_with_thousandths(read):
    assert read("id,image,price,sale_price\na,a.jpg,15.00,12.345").products[0].price == "12.345"
    assert (
        read(saved(workbook([["id", "image", "price"], ["a", "a.jpg", 12.345]])), "a.xlsx").products[0].amount == 12.345
    )
    assert read("id,image,price\na,a.jpg,12.345", currency="KWD").products[0].amount == 12.345
