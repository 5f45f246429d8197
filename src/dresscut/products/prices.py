"""Prices as shops write them."""

import math
import re
import unicodedata
from functools import lru_cache

_LONGEST = 60  # characters; what is longer is not a price, and slow to search
_BARE = re.compile(r"[\d\s.,'\u2019\u2013-]+")
_PLAIN = re.compile(r"\d+(\.\d\d?)?")
_NUMBER = re.compile(r"\d(?:[\d.,]*\d)?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_IN_THOUSANDTHS = re.compile("BHD|IQD|JOD|KWD|LYD|OMR|TND")


def parse_price(price: str | float | None, mark: str | None = None) -> float | None:
    """The amount of a price such as "1.299,00 €", "USD 59" or "59,-", or None. A range gives its first amount.

    mark: the decimal mark, for a price such as 12.345. Without it, those three digits are thousands.
    """
    if not isinstance(price, str):
        return float(price) if price is not None and math.isfinite(price) else None
    return _amount(price, mark) if len(price) <= _LONGEST else None


@lru_cache(maxsize=4096)
def _amount(price: str, mark: str | None) -> float | None:
    if _PLAIN.fullmatch(price):
        return float(price)
    from price_parser import Price

    price = _narrow(price)
    return Price.fromstring(price, decimal_separator=decimal_mark(price) or mark).amount_float


def decimal_mark(price: str) -> str | None:
    """The point or the comma, if a price by itself shows which of them is its decimal mark."""
    number = _first_number(price)
    if not (marks := re.findall("[.,]", number)):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "," if marks[0] == "." else "."
    return None if is_ambiguous(price) else marks[-1]


@lru_cache(maxsize=4096)
def is_ambiguous(price: str) -> bool:
    """Whether a price's last three digits could be thousands or thousandths."""
    return bool(_AMBIGUOUS.fullmatch(_first_number(price))) and not _IN_THOUSANDTHS.search(price)


def unit_of(price: str) -> str:
    """What a price has besides its number."""
    return _BARE.sub("", _narrow(price))


def _narrow(price: str) -> str:
    """Without full-width digits and marks, or typographic apostrophes."""
    return unicodedata.normalize("NFKC", price[:_LONGEST]).replace("\u2019", "'")


def _first_number(price: str) -> str:
    return found[0] if (found := _NUMBER.search(_narrow(price))) else ""


def is_bare(price: str) -> bool:
    """Whether a price is a number without a currency."""
    return bool(_BARE.fullmatch(price))


def with_currency(price: str, currency: str | None) -> str:
    """A bare number with its currency, as in "59 EUR", "59 €" or "$59". Any other price stays as it is."""
    if not currency or not is_bare(price):
        return price
    return f"{currency}{price}" if currency[-1] in "$£¥₹₩" else f"{price} {currency}"
