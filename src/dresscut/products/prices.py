"""Prices as shops write them."""

import math
import re
from functools import lru_cache

_LONGEST = 60  # characters; what is longer is not a price, and slow to search
_BARE = re.compile(r"[\d\s.,'\u2019\u2013-]+")
_PLAIN = re.compile(r"\d+(\.\d\d?)?")
# Elsewhere three digits after a point or a comma are thousands.
_THOUSANDTHS = re.compile(r"(?:(?=.*(?:BHD|IQD|JOD|KWD|LYD|OMR|TND)).*\d|\D*0)([.,])\d{3}\D*")


def parse_price(price: str | float | None) -> float | None:
    """The amount of a price such as "1.299,00 €", "USD 59" or "59,-", or None. A range gives its first amount."""
    if not isinstance(price, str):
        return float(price) if price is not None and math.isfinite(price) else None
    return _amount(price) if len(price) <= _LONGEST else None


@lru_cache(maxsize=4096)
def _amount(price: str) -> float | None:
    if _PLAIN.fullmatch(price):
        return float(price)
    from price_parser import Price

    point = _THOUSANDTHS.fullmatch(price)
    return Price.fromstring(price.replace("\u2019", "'"), decimal_separator=point[1] if point else None).amount_float


def is_bare(price: str) -> bool:
    """Whether a price is a number without a currency."""
    return bool(_BARE.fullmatch(price))


def with_currency(price: str, currency: str | None) -> str:
    """A bare number with its currency, as in "59 EUR", "59 €" or "$59". Any other price stays as it is."""
    if not currency or not is_bare(price):
        return price
    return f"{currency}{price}" if currency[-1] in "$£¥₹₩" else f"{price} {currency}"
