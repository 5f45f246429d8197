"""Which of a row's prices holds today."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from dresscut.products.columns import Fields, first, is_nothing
from dresscut.products.prices import parse_price

PRICE_FIELDS = ("price", "regular_price", "sale_price", "sale_dates", "sale_start", "sale_end", "currency")

# Magento and spreadsheets write dates as their language does.
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%y", "%m/%d/%Y", "%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y")
_SURPLUS_ZEROS = re.compile(r"(?<=\.\d\d)00+$")  # Magento's 59.000000


def current_price(fields: Fields) -> str:
    """The sale price if it is the lower one and its sale is on, or else the regular one. Zero is no price."""
    price, sale = first(fields, "price", "regular_price"), first(fields, "sale_price")
    amount = parse_price(price) if price else None
    if sale and (reduced := parse_price(sale)) and (not amount or reduced < amount) and sale_is_on(fields):
        price = sale
    elif amount == 0 or is_nothing(price):
        return ""
    return _SURPLUS_ZEROS.sub("", price[:200])


def sale_is_on(fields: Fields) -> bool | None:
    """Whether today is within a sale's dates. None if they cannot be read, or day and month could be either way."""
    start, _, end = first(fields, "sale_dates").partition("/")
    start, end, today = start or first(fields, "sale_start"), end or first(fields, "sale_end"), date.today()
    begun = {day <= today for day in _readings(start)} if start else {True}
    lasts = {today <= day for day in _readings(end)} if end else {True}
    if {False} in (begun, lasts):
        return False
    return True if begun == lasts == {True} else None


@lru_cache(maxsize=4096)
def _readings(text: str) -> frozenset[date]:
    days = set()
    for form in _DATES:
        with suppress(ValueError):
            days.add(datetime.strptime(re.split("[T, ]", text.strip()[:20])[0], form).date())
    return frozenset(days)
