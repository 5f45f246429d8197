"""Which of a row's prices holds today, and what it amounts to."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property, lru_cache, partial

from dresscut._util.grids import Number
from dresscut._util.tables import Record
from dresscut.products.columns import Fields, first, is_nothing, laid_out
from dresscut.products.prices import decimal_mark, is_ambiguous, is_bare, parse_price, unit_of

_AMOUNTS = ("price", "regular_price", "sale_price")
PRICE_FIELDS = (*_AMOUNTS, "sale_dates", "sale_start", "sale_end", "currency")

# Magento and spreadsheets write dates as their language does.
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%y", "%m/%d/%Y", "%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y")
_SURPLUS_ZEROS = re.compile(r"(?<=\.\d\d)00+$")  # Magento's 59.000000


class Amounts:
    """Reads a price such as 12.345 as the list's other prices in its currency are written.

    `records` gives the list's rows once more, and is called only if there is such a price.
    """

    def __init__(self, records: Callable[[], Iterable[Record]]) -> None:
        self._records = records

    def of(self, price: str, currency: str) -> float | None:
        """The amount of a price. `currency` is its row's cell of that name."""
        marks = self._marks_for(price, currency)
        return parse_price(price, min(marks) if len(marks) == 1 else None)

    def is_open(self, price: str, currency: str) -> bool:
        """Whether the price needs the list's decimal mark, and the list has both."""
        return len(self._marks_for(price, currency)) > 1

    def _marks_for(self, price: str, currency: str) -> set[str]:
        return self._marks.get(_currency(price, currency), set()) if is_ambiguous(price) else set()

    @cached_property
    def _marks(self) -> dict[str, set[str]]:
        marks: dict[str, set[str]] = {}
        for record, layout in laid_out(self._records()):
            currency = next((record.cells[index].strip() for index, field in layout if field == "currency"), "")
            for price in (record.cells[index] for index, field in layout if field in _AMOUNTS):
                stated = "." if isinstance(price, Number) else decimal_mark(f"{price} {currency}")
                if stated and not record.problem:
                    marks.setdefault(_currency(price, currency), set()).add(stated)
        return marks


def _currency(price: str, currency: str) -> str:
    return currency if is_bare(price) else unit_of(price)


def current_price(fields: Fields, amounts: Amounts | None = None) -> str:
    """The sale price if it is the lower one and its sale is on, or else the regular one. Zero is no price."""
    price, sale = first(fields, "price", "regular_price"), first(fields, "sale_price")
    read = partial(amounts.of, currency=first(fields, "currency")) if amounts else parse_price
    amount = read(price) if price else None
    if sale and (reduced := read(sale)) and (not amount or reduced < amount) and sale_is_on(fields):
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
