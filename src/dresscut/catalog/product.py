"""A product and its photos, as a catalogue stores them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dresscut.attributes.values import SLOTS, WIDTH, slot_of
from dresscut.catalog.vocabulary import stated
from dresscut.products import parse_price

Price = str | int | float | None

VECTOR_TYPE = np.dtype("<f2")
CERTAIN = 255
"""Attributes are stored as a byte for each probability, and this stands for 1."""

_stated = lru_cache(maxsize=4096)(stated)


class Product(NamedTuple):
    """A stored product. `expect` is the class that the shop gave, if any, and `kind` the one it is searched under.

    `sure` is false where the kind is the network's doubtful guess. A hidden product is kept but never suggested.
    `colour` and `pattern` are the shop's own words, and `age_group` is one of `vocabulary.AGE_GROUPS`.
    `source` is the file whose name gave the id, if one did. `amount` is the price as a number.
    """

    id: str
    title: str | None = None
    link: str | None = None
    price: Price = None
    expect: str | None = None
    kind: str = ""
    sure: bool = True
    hidden: bool = False
    colour: str | None = None
    pattern: str | None = None
    age_group: str | None = None
    source: str | None = None
    amount: float | None = None

    def over(self, old: "Product | None") -> "Product":
        """This product with the old one's details where it gives none. An empty text clears a detail."""
        names = ("title", "link", "price", "expect", "colour", "pattern", "age_group")
        given = {name: getattr(old if old and getattr(self, name) is None else self, name) for name in names}
        details: dict[str, Any] = {name: None if value == "" else value for name, value in given.items()}
        priced = old if old and self.price is None else self
        return self._replace(**details, amount=priced.counted_amount())

    def counted_amount(self) -> float | None:
        """The amount that a list has given it, or else that of its price alone."""
        return parse_price(self.price) if self.amount is None else self.amount


class Description(NamedTuple):
    """What a model makes of one photo's garment, as it is stored: its vector, and its attributes' probabilities."""

    vector: bytes
    seen: bytes

    @classmethod
    def of(cls, vector: np.ndarray, probabilities: np.ndarray) -> "Description":
        """Pack a vector and the probabilities that `attributes.values.SLOTS` lays out."""
        return cls(vector.astype(VECTOR_TYPE).tobytes(), np.rint(probabilities * CERTAIN).astype(np.uint8).tobytes())


class Shot(NamedTuple):
    """One photo of a product. `picture` is the reduced copy from which it can be described again.

    With only a digest, it stands for a photo that is stored already or that shows no garment.
    """

    digest: str
    thumbnail: bytes | None = None
    picture: bytes | None = None
    description: Description | None = None


def product_attributes(product: Product, seen: Sequence[bytes]) -> bytes:
    """Each attribute as the shop states it, or else as the first of the product's photos that shows it has it."""
    merged = bytearray(WIDTH)
    for slot in SLOTS.values():
        merged[slot] = next((part for photo in seen if any(part := photo[slot])), merged[slot])
    for name, value in _stated(product.colour, product.pattern).items():
        merged[SLOTS[name]] = bytes(len(merged[SLOTS[name]]))
        merged[slot_of(name, value)] = CERTAIN
    return bytes(merged)
