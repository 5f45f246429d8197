"""Whether a row says that its product can be bought."""

import re
from functools import lru_cache

from dresscut.products.columns import Fields, first

# Spreadsheets translate TRUE and FALSE.
_NO = re.compile(
    r"(no|n|f|false|falsch|faux|falso|onwaar|nein|non|nee|none|out|oos|off)$|(no|not|nicht|niet|non) "
    r"|.*(out ?of ?stock|sold ?out|discontinued|unavailable|notavailable|notinstock|nostock|ausverkauft|épuisé|rupture"
    r"|indisponible|agotado|esaurito|uitverkocht)"
)
_YES = re.compile(
    r"(yes|y|t|x|true|wahr|vrai|verdadero|vero|waar|ja|oui|s[ií]|on)$|.*(stock|availab|left|auf lager|disponib|only)"
)
_NEEDS_NO_STOCK = re.compile(r".*(back ?order|pre ?order|pre ?sale|to order|not tracked|unlimited)")
_UNLISTED = re.compile(r"draft|archived|unlisted|hidden|disabled|inactive|private|pending|unpublished|deleted|trash")
_AMOUNT = re.compile(r"'?([-\u2212]?)([0-9][0-9.,]*)(?: |$)")


@lru_cache(maxsize=4096)
def says_yes(text: str) -> bool | None:
    """Whether a cell means yes, in stock or more than none. None if it is empty or not understood."""
    if amount := _AMOUNT.match(text):
        return not amount[1] and bool(amount[2].strip("0.,"))
    words = _words(text)
    if _NEEDS_NO_STOCK.match(words):
        return True
    return False if _NO.match(words) else True if _YES.match(words) else None


def is_listed(fields: Fields) -> bool:
    """False for a draft, and for a product that is disabled or hidden in its shop."""
    for text in (*fields.get("status", ()), *fields.get("published", ())):
        if says_yes(text) is False or _UNLISTED.fullmatch(text.casefold()):
            return False
    return True


def in_stock(fields: Fields) -> bool:
    """False if the availability or the quantity says so. What can be ordered ahead needs no quantity."""
    if says_yes(availability := first(fields, "availability")) is False:
        return False
    if says_yes(first(fields, "quantity")) is not False:
        return True
    backorders = first(fields, "backorders")
    return backorders.casefold() == "continue" or bool(
        says_yes(backorders) or _NEEDS_NO_STOCK.match(_words(availability))
    )


def _words(text: str) -> str:
    """A schema.org address counts by its last part."""
    return " ".join(re.split(r"[\s_-]+", text[:100].casefold().rpartition("schema.org/")[2]))
