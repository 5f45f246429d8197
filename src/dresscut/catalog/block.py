"""Some rows of a catalogue as arrays, which a search scans."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from dresscut.attributes.values import SLOTS, WIDTH
from dresscut.catalog.currencies import currencies
from dresscut.catalog.product import VECTOR_TYPE
from dresscut.catalog.rows import damaged
from dresscut.catalog.vocabulary import AGE_GROUPS

Shelf = tuple[str, bool]
"""A kind, and whether its products are surely of that kind."""

# An attribute's digit is 0 where it is left out, and otherwise 1 more than its likeliest value's index.
_DIGITS = {name: slot.stop - slot.start + 1 for name, slot in SLOTS.items()} | {"age_group": len(AGE_GROUPS) + 1}
_AGE_DIGITS = {None: len(AGE_GROUPS)} | {group: digit for digit, group in enumerate(AGE_GROUPS, 1)}


class Block(NamedTuple):
    """A row for each photo. All but the first three columns are its product's.

    squares: each vector's squared length. amounts: prices, or NaN. present: false once a row is known to be gone.
    currencies: those that a price may be in, as bits.
    codes: the attributes' values and the age group as one number, an index into a `code_table`.
    """

    numbers: np.ndarray
    vectors: np.ndarray
    squares: np.ndarray
    products: np.ndarray
    attributes: np.ndarray
    codes: np.ndarray
    amounts: np.ndarray
    currencies: np.ndarray
    present: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[tuple], width: int) -> "Block":
        """From rows of number, product, vector of `width` values, attributes, amount, price and age group."""
        numbers, products, packed, attributes, amounts, prices, ages = zip(*rows, strict=True)
        try:
            vectors = np.frombuffer(b"".join(packed), VECTOR_TYPE).reshape(len(rows), width).astype(np.float32)
            shares = np.frombuffer(b"".join(attributes), np.uint8).reshape(len(rows), WIDTH)
            digits = [(shares[:, slot].argmax(axis=1) + 1) * shares[:, slot].any(axis=1) for slot in SLOTS.values()]
            codes = np.ravel_multi_index([*digits, np.array([_AGE_DIGITS[age] for age in ages])], [*_DIGITS.values()])
            money = np.array(amounts, float), np.fromiter(map(currencies, prices), np.int64)
        except (TypeError, ValueError, KeyError) as error:
            raise damaged("a product's description") from error
        if not np.isfinite(squares := np.einsum("ij,ij->i", vectors, vectors)).all():
            raise damaged("a product's description")
        present = np.ones(len(rows), bool)
        return cls(np.array(numbers), vectors, squares, np.array(products), shares, codes, *money, present)


def code_table(terms: Mapping[str, np.ndarray]) -> np.ndarray:
    """For every code, the sum of a number for each of its values. A value that is left out adds nothing.

    terms: by attribute or "age_group", a number for each of its values.
    """
    axes = [np.append(0, terms[name]) if name in terms else np.zeros(count) for name, count in _DIGITS.items()]
    return reduce(lambda later, axis: np.add.outer(axis, later).ravel(), axes[::-1]).astype(np.float32)
