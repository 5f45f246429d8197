"""Which parts of a result are written, and which go into one picture."""

from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from dresscut.formats.foreground import Foreground, listing_foreground, on_sale
from dresscut.names import CLOTHES, NOT_GARMENTS
from dresscut.result import Garment, Item, Segmentation

GROUPS = ("garments", "person")
EXPECTED = "expected"
LISTING = "listing"


class Piece(NamedTuple):
    """What one cut-out shows: the union of the masks that its `parts` give. `worn` if that includes a wearer."""

    label: str
    garments: tuple[Garment, ...]
    parts: tuple[Callable[[Segmentation], np.ndarray], ...]
    worn: bool = False

    def mask(self, result: Segmentation) -> np.ndarray:
        """Bool, the photo's height x width."""
        mask = self.parts[0](result) if self.parts else result.mask([])
        for part in self.parts[1:]:
            mask |= part(result)
        return mask

    def has_clothes(self, result: Segmentation) -> bool:
        """Whether it shows more than shoes, bags and the like."""
        return any(result.kind(garment.label) in CLOTHES for garment in self.garments)


def choose(
    result: Segmentation,
    items: Sequence[str | Garment] = (),
    person: int | None = None,
    expect: str | None = None,
    *,
    merged: bool = False,
    listing: bool = False,
    tidy: bool = True,
) -> list[Piece]:
    """The pieces that the options of `dresscut cut` ask for.

    items: a class gives each garment of it, "garments" one piece with them all, "person" one for each wearer, "hair"
        or "skin" one with that class, and "expected" the garment on sale. With none, each garment is a piece.
    listing: with no items, give one piece: the wearer, or the lone garment.
    tidy: rid a listing and the garment on sale of scraps and holes. A result that a person has mended needs none of it.
    """
    if person is not None and person >= len(result.people):
        return []
    if listing and not items:
        foreground = listing_foreground(result, person, expect, tidy)
        return [_foreground_piece(LISTING, foreground)] if foreground else []
    garments = [garment for garment in result.garments if person in (None, garment.person)]
    names = [expect or "garments" if item == EXPECTED else item for item in items if isinstance(item, str)]
    largest = max((g for g in garments if g.label == expect), key=lambda g: g.area, default=None)
    pieces = []
    for garment in garments:
        if EXPECTED in items and garment is largest:
            pieces.append(_foreground_piece(garment.label, on_sale(result, garment, tidy)))
        elif not items or garment.label in items or garment in items:
            pieces.append(_piece(garment.label, [garment], garment))
    for name in dict.fromkeys(names):
        if name == "garments" and garments:
            pieces.append(_piece(name, garments, name, person))
        elif name == "person":
            for index in range(len(result.people)) if person is None else [person]:
                pieces.append(_piece(name, [g for g in garments if g.person == index], name, index))
        elif name in NOT_GARMENTS and result.mask(name, person).any():
            pieces.append(_piece(name, [], name, person))
    return [merge(pieces, names)] if merged and pieces else pieces


def merge(pieces: Sequence[Piece], items: Sequence[str] = ()) -> Piece:
    """Several pieces as one, named for the items that were asked for."""
    garments = tuple(dict.fromkeys(garment for piece in pieces for garment in piece.garments))
    parts = tuple(part for piece in pieces for part in piece.parts)
    return Piece("+".join(dict.fromkeys(items)) or "garments", garments, parts, any(piece.worn for piece in pieces))


def _piece(label: str, garments: Sequence[Garment], item: Item, person: int | None = None) -> Piece:
    return Piece(label, tuple(garments), (methodcaller("mask", item, person),), worn=item == "person")


def _foreground_piece(label: str, foreground: Foreground) -> Piece:
    return Piece(label, foreground.garments, (foreground.mask,), foreground.worn)
