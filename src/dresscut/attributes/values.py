"""The attributes, their values, and the classes that they apply to."""

from itertools import accumulate

import numpy as np

VALUES = {
    "colour": (
        *("black", "white", "grey", "beige", "brown", "red", "pink", "orange"),
        *("yellow", "green", "blue", "purple", "gold", "silver", "multi"),
    ),
    "pattern": ("plain", "floral", "stripes", "dots", "checks", "animal", "lace", "sequins", "blocks", "print"),
    "length": ("mini", "knee", "midi", "maxi"),
    "sleeves": ("strapless", "sleeveless", "short", "long"),
    "shape": ("fitted", "straight", "flared"),
}

WIDTH = sum(map(len, VALUES.values()))
SLOTS = {
    name: slice(end - len(VALUES[name]), end)
    for name, end in zip(VALUES, accumulate(map(len, VALUES.values())), strict=True)
}
"""A garment's probabilities are `WIDTH` numbers, and these are each attribute's. One that is left out has zeros."""

_CLOTH = ("colour", "pattern")
_APPLYING = {
    "dress": tuple(VALUES),
    "skirt": (*_CLOTH, "length", "shape"),
    "pants": (*_CLOTH, "length"),
    "jumpsuit": (*_CLOTH, "length", "sleeves"),
    **dict.fromkeys(("top", "outerwear"), (*_CLOTH, "sleeves")),
    **dict.fromkeys(("shoes", "hat", "glasses", "belt", "accessory"), ("colour",)),
}


def applying(kind: str) -> tuple[str, ...]:
    """The attributes that a garment of a class can have."""
    return _APPLYING.get(kind, _CLOTH)


def likeliest(probabilities: np.ndarray) -> dict[str, str]:
    """The likeliest value of each attribute that is not left out."""
    parts = ((name, probabilities[slot]) for name, slot in SLOTS.items())
    return {name: VALUES[name][part.argmax()] for name, part in parts if part.any()}


def slot_of(name: str, value: str) -> int:
    """Where a value's probability is."""
    return SLOTS[name].start + VALUES[name].index(value)
