"""From a shop's category to the class that its photos show."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from dresscut.errors import DresscutError
from dresscut.table import read_table

CategoryTable = Mapping[str, str | None] | str | os.PathLike[str] | None

# Nouns, singular unless the singular means something else, and the numbers of Google's product taxonomy.
_BUILT_IN = {
    "top": "top, shirt, tshirt, tee, blouse, sweater, jumper, pullover, sweatshirt, hoodie, tank, camisole, cami, polo,"
    " vest, tunic, bodysuit, knitwear, turtleneck, undershirt, 212, 2745, 5410",
    "outerwear": "outerwear, coat, jacket, blazer, cardigan, parka, raincoat, overcoat, trench, anorak, windbreaker,"
    " gilet, waistcoat, puffer vest, cape, poncho, 203, 1831, 5425, 5598, 6006",
    "dress": "dress, gown, sundress, shirtdress, minidress, nightdress, nightgown, kaftan, dirndl,"
    " 2271, 5329, 5330, 5424, 5441, 5513, 6031, 8149",
    "jumpsuit": "jumpsuit, romper, playsuit, overalls, dungaree, boilersuit, 5250, 7132",
    "skirt": "skirt, miniskirt, skort, 1581, 2331, 5344, 6228, 6229",
    "pants": "pant, trouser, jeans, shorts, chino, jogger, sweatpant, culotte, slacks, capri, legging, 204, 207, 5514",
    "legwear": "legwear, tights, sock, stocking, hosiery, pantyhose, leg warmer, 209, 215, 5423, 5941",
    "shoes": "shoe, footwear, boot, bootie, sneaker, trainer, sandal, heel, pump, loafer, flats, slipper, mule, clog,"
    " espadrille, high top, low top, flip flop, 187",
    "bag": "bag, handbag, backpack, tote, clutch, purse, satchel, 100, 3032",
    "hat": "hat, cap, beanie, beret, headwear, fedora, 173, 2020, 5625",
    "glasses": "glasses, sunglasses, eyeglasses, eyewear, 178",
    "scarf": "scarf, scarves, shawl, snood, 177, 543673, 543674",
    "belt": "belt, 169, 5623",
    "accessory": "accessory, jewelry, jewellery, necklace, bracelet, earring, watch, tie, necktie, glove, mitten,"
    " 170, 176, 188",
}
_CLASS_OF = {noun: name for name, nouns in _BUILT_IN.items() for noun in nouns.split(", ")}
_FILLER = re.compile(r"\b(for|with) .*|\(.*?\)|\b((wo)?men|ladie|girl|boy|kid)'?s?\b|\b(sale|new|collection)\b")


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
        paths = [_levels(category) for category in categories]
        for levels in paths:
            for end in range(len(levels), 0, -1):
                for start in range(end):
                    if levels[start:end] in self.own:
                        return True, self.own[levels[start:end]]
        name = next(filter(None, map(_built_in, paths)), None)
        return name is not None, name

    def expect(self, category: str) -> str | None:
        """The class for a category such as "Women > Maxi Dresses", or None."""
        return self.look_up([category])[1]


def _read(path: str | os.PathLike[str]) -> dict[str, str]:
    table: dict[str, str] = {}
    for number, cells, problem in read_table(path, ["category", "class"]).rows:
        name = cells["class"].lower() if cells["class"].lower() in _BUILT_IN else cells["class"]
        if problem or table.setdefault(cells["category"].casefold(), name) != name:
            raise DresscutError(
                f"{path}, row {number}: {problem or 'an earlier row gives this category another class'}"
            )
    return table


def _levels(category: str) -> tuple[str, ...]:
    levels = (" ".join(level.split()) for level in re.split(r"[>/|]| - ", category.casefold().replace("&amp;", "&")))
    return tuple(filter(None, levels))


@lru_cache(maxsize=4096)
def _built_in(levels: tuple[str, ...]) -> str | None:
    """The deepest level that names a class decides. One that names two, as "Dresses & Skirts" does, gives none."""
    if levels[-2:] == ("outerwear", "vests"):  # elsewhere a vest is a top
        return "outerwear"
    for level in reversed(levels):
        if names := {name for phrase in re.split(r"[&,;+]|\band\b", level) if (name := _phrase_class(phrase))}:
            return names.pop() if len(names) == 1 else None
    return None


def _phrase_class(phrase: str) -> str | None:
    """English puts the noun last: a shirt dress is a dress, a dress shirt a top and a belt buckle neither."""
    words = re.findall(r"[^\W_]+", _FILLER.sub("", phrase))
    if len(words) > 1 and words[-1].isdigit():  # a year or a size, not one of Google's numbers
        words = [word for word in words if not word.isdigit()]
    for noun in (" ".join(words[-2:]), "".join(words[-1:])):
        for singular in (noun, noun.removesuffix("s"), noun.removesuffix("es")):
            if singular in _CLASS_OF:
                return _CLASS_OF[singular]
    return None
