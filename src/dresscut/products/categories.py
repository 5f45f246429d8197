"""From a shop's category to the class that its photos show."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from dresscut._util.tables import read_table
from dresscut.errors import DresscutError

CategoryTable = Mapping[str, str | None] | str | os.PathLike[str] | None

# Nouns, singular unless the singular means something else.
_BUILT_IN = {
    "top": "top, shirt, tshirt, tee, blouse, sweater, jumper, pullover, sweatshirt, hoodie, tank, camisole, cami, polo,"
    " vest, tunic, bodysuit, knitwear, turtleneck, undershirt, jerseys",
    "outerwear": "outerwear, coat, jacket, blazer, cardigan, parka, raincoat, overcoat, trench, anorak, windbreaker,"
    " gilet, waistcoat, puffer vest, cape, poncho",
    "dress": "dress, gown, sundress, shirtdress, minidress, nightdress, nightgown, kaftan, dirndl",
    "jumpsuit": "jumpsuit, romper, playsuit, overalls, dungaree, boilersuit",
    "skirt": "skirt, miniskirt, skort",
    "pants": "pant, trouser, jeans, shorts, chino, jogger, sweatpant, culotte, slacks, capri, legging",
    "legwear": "legwear, tights, sock, stocking, hosiery, pantyhose, leg warmer",
    "shoes": "shoe, footwear, boot, bootie, sneaker, trainer, sandal, heel, pump, loafer, flats, slipper, mule, clog,"
    " espadrille, high top, low top, flip flop",
    "bag": "bag, handbag, backpack, tote, clutch, purse, satchel",
    "hat": "hat, cap, beanie, beret, headwear, fedora",
    "glasses": "glasses, sunglasses, eyeglasses, eyewear",
    "scarf": "scarf, scarves, shawl, snood",
    "belt": "belt",
    "accessory": "accessory, jewelry, jewellery, necklace, bracelet, earring, ring, anklet, watch, tie, necktie, glove,"
    " mitten",
}
# What is sold beside or below those, and has no one class.
_OTHER = (
    "accessories, underwear, lingerie, swimwear, bra, suit, set, costume, coverall, chaps, wallet, cases, holder,"
    " keychain, buckles, laces, shoelace, insole, shoe care, garter belt"
)
# Google's product taxonomy. A number has the class that its path gives.
_NUMBERS = {
    "top": "212 2745 5410 5461",
    "outerwear": "203 1831 2292 2396 5425 5598 5673 5677 5678 5907 6006",
    "dress": "2271 5329 5330 5424 5441 5513 6031 8149",
    "jumpsuit": "5250 7132",
    "skirt": "1581 2331 5344 6228 6229",
    "pants": "204 207 5378 5379 5514 5552 5674 7003 7236 7281",
    "legwear": "209 215 3729 5423 5685 5941",
    "shoes": "187 5387",
    "bag": "100 3032",
    "hat": "173 1922 2020 5426 5625 5939 7054 7237",
    "glasses": "178",
    "scarf": "177 543673 543674",
    "belt": "169 5623",
    "accessory": "170 176 188 189 190 191 192 194 196 197 200 201 5122 5123 5624 6463 6870 7471 8018 8200",
}
_CLASS_OF = {noun: name for name, nouns in (_BUILT_IN | {"": _OTHER}).items() for noun in nouns.split(", ")}
_CLASS_OF_NUMBER = {number: name for name, numbers in _NUMBERS.items() for number in numbers.split()}
_DEPARTMENTS = {"accessory", "knitwear", "outerwear"}  # they hold garments of other classes too
_LONGEST, _DEEPEST = 500, 12
_FILLER = re.compile(
    r"\b(for|with) .*|\(.*?\)|\b((wo)?men|ladie|girl|boy|kid|baby|toddler)'?s?\b|\b(sale|new|collection)\b"
)


class Categories:
    """The built-in table under a user's own: a mapping, or a CSV file with the columns `category` and `class`.

    A user's entry matches a whole category or one level of it, in any letter case. An empty class expects nothing.
    """

    def __init__(self, table: CategoryTable = None) -> None:
        if isinstance(table, str | os.PathLike):
            table = _read(table)
        self.own = {_levels(category): name or None for category, name in (table or {}).items()}

    def look_up(self, categories: Sequence[str]) -> tuple[bool, str | None]:
        """Whether any of one product's categories is known, and the class to expect."""
        if (stated := self._stated(categories))[0]:
            return stated
        name = next(filter(None, (_built_in(_levels(category)) for category in categories)), None)
        return name is not None, name

    def choose(self, categories: Sequence[str], title: str) -> tuple[bool, str | None]:
        """The same for categories of equal rank. Where they give several classes, the title's last noun picks one."""
        if (stated := self._stated(categories))[0]:
            return stated
        names = {name for category in categories if (name := _built_in(_levels(category)))}
        if len(names) > 1:
            noun = _noun(title[:_LONGEST].casefold())
            names &= {noun.name} if noun else set()
        return bool(names), names.pop() if names else None

    def expect(self, category: str) -> str | None:
        """The class for a category such as "Women > Maxi Dresses", or None."""
        return self.look_up([category])[1]

    def _stated(self, categories: Sequence[str]) -> tuple[bool, str | None]:
        for levels in map(_levels, categories if self.own else ()):
            for end in range(len(levels), 0, -1):
                for start in range(end):
                    if levels[start:end] in self.own:
                        return True, self.own[levels[start:end]]
        return False, None


def _read(path: str | os.PathLike[str]) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, cells, problem in read_table(path, ["category", "class"]).rows:
        name = cells["class"].lower() if cells["class"].lower() in _BUILT_IN else cells["class"]
        if problem or table.setdefault(cells["category"].casefold(), name) != name:
            raise DresscutError(
                f"{path}, row {number}: {problem or 'an earlier row gives this category another class'}"
            )
    return table


@lru_cache(maxsize=4096)
def _levels(category: str) -> tuple[str, ...]:
    category = unicodedata.normalize("NFKC", category[:_LONGEST])
    if number := re.fullmatch(r"(\d{1,3})[ ,.]?(\d{3})?(?:[.,]0+)?", category):  # as spreadsheets write Google's
        category = number[1] + (number[2] or "")
    category = category.casefold().replace("&amp;", "&").replace("&gt;", ">").replace("\u2019", "'")
    levels = (" ".join(level.split()) for level in re.split(r"[>/|\u203a»]| - ", category))
    return tuple(filter(None, levels))[:_DEEPEST]


class _Noun(NamedTuple):
    """`name` is the class, empty for goods that have none."""

    name: str
    word: str
    plural: bool


@lru_cache(maxsize=4096)
def _built_in(levels: tuple[str, ...]) -> str | None:
    """The deepest level that names a garment decides, unless it only names a style of the garment above it."""
    if levels and levels[0] in _CLASS_OF_NUMBER:
        return _CLASS_OF_NUMBER[levels[0]]
    if levels[-2:] == ("outerwear", "vests"):  # elsewhere a vest is a top
        return "outerwear"
    above: list[_Noun] = []
    for depth, level in enumerate(levels, 1):
        phrases = [phrase for phrase in re.split(r"[&,;+]|\band\b", level) if _FILLER.sub("", phrase).strip()]
        nouns = [noun for phrase in phrases if (noun := _noun(phrase))]
        if nouns and not all(_is_style(noun, above) for noun in nouns):
            # What lies below "Bags & Luggage" may be luggage.
            above = nouns if depth == len(levels) or len(nouns) == len(phrases) else []
    names = {noun.name for noun in above}
    return names.pop() or None if len(names) == 1 else None


def _is_style(noun: _Noun, above: list[_Noun]) -> bool:
    """Whether the noun above is understood after this one, as in "Jeans > Boot" and "Dresses > T-Shirts"."""
    names = {parent.name for parent in above}
    if not above or "" in names or noun.name in names or any(parent.word in _DEPARTMENTS for parent in above):
        return False
    if names == {"accessory"} and not noun.name:  # "Jewelry > Sets"
        return True
    if noun.plural:
        return names == {"dress"} and noun.name == "top" and noun.word != "top"
    return noun.name != "jumpsuit" and (names, noun.name) != ({"top"}, "outerwear")


def _noun(phrase: str) -> _Noun | None:
    """English puts the noun last: a shirt dress is a dress, a dress shirt a top and a belt buckle neither."""
    words = [word for word in re.findall(r"[^\W_]+", _FILLER.sub("", phrase)) if not word.isdigit()]
    for noun in (" ".join(words[-2:]), "".join(words[-1:])):
        for singular in (noun, noun.removesuffix("s"), noun.removesuffix("es")):
            if singular in _CLASS_OF:
                return _Noun(_CLASS_OF[singular], singular, noun != "dress" and noun.endswith(("s", "wear", "care")))
    return None
