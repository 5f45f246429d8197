"""The words that shops and shoppers use for the attributes' values and for age groups."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from dresscut.attributes import VALUES

CHILDREN = ("newborn", "infant", "toddler", "kids")
AGE_GROUPS = (*CHILDREN, "adult")
"""As Google's product feeds have them. Teenagers count as adults."""

Meaning = tuple[str, tuple[str, ...]]
"""An attribute, and the values that some words stand for."""

_SYNONYMS = {
    "colour": {
        "black": "jet, onyx, ebony, noir",
        "white": "ivory, cream, off white, offwhite, ecru",
        "grey": "gray, charcoal, slate, anthracite, graphite",
        "beige": "nude, sand, taupe, camel, tan, stone, oatmeal, champagne",
        "brown": "chocolate, mocha, coffee, cognac, chestnut, espresso",
        "red": "burgundy, maroon, wine, crimson, scarlet, ruby, bordeaux, oxblood",
        "pink": "blush, fuchsia, magenta, rose, salmon, cerise",
        "orange": "rust, coral, peach, apricot, terracotta, tangerine",
        "yellow": "mustard, lemon, ochre",
        "green": "olive, emerald, sage, mint, lime, teal, jade",
        "beige green": "khaki",
        "blue": "navy, cobalt, indigo, turquoise, aqua, azure, sapphire",
        "purple": "violet, lilac, lavender, plum, mauve, aubergine",
        "gold": "golden",
        "multi": "multicolour, multicolor, multicoloured, multicolored, multi colour, multi color, multi coloured,"
        " multi colored, rainbow, colourful, colorful",
    },
    "pattern": {
        "plain": "solid, unpatterned",
        "floral": "florals, flower, flowers, flowered, flowery, ditsy",
        "stripes": "stripe, striped, stripy, stripey, pinstripe, pinstriped, breton",
        "dots": "dot, dotted, dotty, polka, polka dot, polka dots, polkadot, spot, spots, spotted, spotty",
        "checks": "check, checked, checkered, chequered, plaid, tartan, gingham, houndstooth",
        "animal": "leopard, zebra, snake, snakeskin, cheetah, tiger",
        "lace": "lacy, lacey, crochet",
        "sequins": "sequin, sequined, sequinned, sparkly, glitter, glittery, beaded",
        "blocks": "colour block, color block, colourblock, colorblock, colour blocked, color blocked, two tone",
        "print": "prints, printed, patterned, graphic, abstract, geometric, paisley, tie dye, camouflage, camo",
    },
    "length": {
        "mini": "short, mini length, above the knee",
        "knee": "knee length",
        "midi": "midi length, mid length, calf length, tea length",
        "maxi": "long, maxi length, floor length, full length, ankle length",
    },
    "sleeves": {
        "strapless": "bandeau",
        "sleeveless": "strappy, halter, halterneck, spaghetti strap, spaghetti straps, no sleeves, without sleeves",
        "short": "short sleeve, short sleeves, short sleeved, shortsleeve, cap sleeve, cap sleeves, cap sleeved",
        "long": "long sleeve, long sleeves, long sleeved, longsleeve",
        "short long": "sleeves, sleeved",
    },
    "shape": {
        "fitted": "bodycon, body con, tight, sheath, pencil, slim",
        "straight": "shift, column, loose",
        "flared": "flare, a line, aline, skater, swing, fit and flare",
    },
    "age_group": {
        "newborn": "newborns",
        "infant newborn": "infants, baby, babies",
        "toddler": "toddlers",
        "kids toddler infant newborn": "kid, kids, child, children, childrens, girl, girls, boy, boys, youth",
        "adult": "adults, women, womens, woman, ladies, men, mens, man, teen, teens",
    },
}
_MEANINGS: dict[str, Meaning] = {
    value: (name, (value,)) for name, values in (VALUES | {"age_group": AGE_GROUPS}).items() for value in values
} | {
    phrase: (name, tuple(values.split()))
    for name, table in _SYNONYMS.items()
    for values, phrases in table.items()
    for phrase in phrases.split(", ")
}
# A leopard print is no "print" besides being "animal".
_MEANINGS |= {f"{phrase} print": meaning for phrase, meaning in _MEANINGS.items() if meaning[0] == "pattern"}
_LONGEST_PHRASE = 3


def words_of(text: str) -> list[str]:
    """The runs of letters and digits in a text, in lower case. A possessive's s is dropped."""
    text = re.sub(r"['\u2019]s\b", "", unicodedata.normalize("NFKC", text).lower())
    return "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in text).split()


def phrases(words: Sequence[str]) -> Iterator[tuple[str, Meaning | None]]:
    """The words in order, with those that mean something together joined, and each one's meaning if it has any."""
    start = 0
    while start < len(words):
        runs = (" ".join(words[start : start + count]) for count in range(_LONGEST_PHRASE, 1, -1))
        phrase = next((run for run in runs if run in _MEANINGS), words[start])
        yield phrase, _MEANINGS.get(phrase)
        start += phrase.count(" ") + 1


def stated(colour: str | None, pattern: str | None) -> dict[str, str]:
    """The colour and the pattern that a shop's words state beyond doubt.

    "Blue Grey" is grey, and "Red/White" is red, since feeds put the main colour first. "Red, Blue" is a product that is
    sold in two colours, and "Khaki" may be either of two, so those state nothing.
    """

    def value(name: str, text: str | None) -> str | None:
        found: set[str] = set()
        for variant in (text or "").split(","):
            parts = (_values(name, part) for part in re.split(r"[/&+]|\band\b|\bwith\b", variant.lower()))
            found.update(next(filter(None, parts), [()])[-1])
        return found.pop() if len(found) == 1 else None

    values = {"colour": value("colour", colour), "pattern": value("pattern", pattern) or value("pattern", colour)}
    return {name: one for name, one in values.items() if one}


def age_group(text: str | None) -> str | None:
    """One of `AGE_GROUPS` for a shop's words, or None. What is sold for adults too counts as theirs."""
    groups = [values[0] for values in _values("age_group", text or "")]
    return max(groups, key=AGE_GROUPS.index, default=None)


def _values(name: str, text: str) -> list[tuple[str, ...]]:
    return [meaning[1] for _, meaning in phrases(words_of(text)) if meaning and meaning[0] == name]
