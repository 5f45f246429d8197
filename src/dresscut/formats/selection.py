"""Which parts of a result are written, and which go into one picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dresscut.names import NOT_GARMENTS
from dresscut.result import Garment, Item, Segmentation

GROUPS = ("garments", "person")


class Piece(NamedTuple):
    """What one cut-out shows: the union of `result.mask(item, person)` over `parts`."""

    label: str
    garments: tuple[Garment, ...]
    parts: tuple[tuple[Item, int | None], ...]

    def mask(self, result: Segmentation) -> np.ndarray:
        """Bool, the photo's height x width."""
        mask = result.mask(*self.parts[0]) if self.parts else result.mask([])
        for part in self.parts[1:]:
            mask |= result.mask(*part)
        return mask


def select(
    result: Segmentation, items: Sequence[str] = (), person: int | None = None, largest_of: Sequence[str] = ()
) -> list[Piece]:
    """A piece for each garment of the classes in `items`, or of any class if there are none.

    "garments" gives one piece with them all, "person" one for each wearer, and "hair" or "skin" one with that class.
    A class in `largest_of` gives only its largest garment.
    """
    if person is not None and person >= len(result.people):
        return []
    garments = [garment for garment in result.garments if person in (None, garment.person)]
    largest = [max((g for g in garments if g.label == n), key=lambda g: g.area, default=None) for n in largest_of]
    wanted = (g for g in garments if not items or g.label in items)
    pieces = [Piece(g.label, (g,), ((g, None),)) for g in wanted if g.label not in largest_of or g in largest]
    for item in dict.fromkeys(items):
        if item == "garments" and garments:
            pieces.append(Piece(item, tuple(garments), ((item, person),)))
        elif item == "person":
            for index in range(len(result.people)) if person is None else [person]:
                pieces.append(Piece(item, tuple(g for g in garments if g.person == index), ((item, index),)))
        elif item in NOT_GARMENTS and result.mask(item, person).any():
            pieces.append(Piece(item, (), ((item, person),)))
    return pieces


def merge(pieces: Sequence[Piece], items: Sequence[str] = ()) -> Piece:
    """Several pieces as one, named for the items that were asked for."""
    garments = tuple(dict.fromkeys(garment for piece in pieces for garment in piece.garments))
    parts = tuple(part for piece in pieces for part in piece.parts)
    return Piece("+".join(dict.fromkeys(items)) or "garments", garments, parts)
