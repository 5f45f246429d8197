"""What a photo's tags, boxes and verdicts say about the classes in it."""

from dataclasses import dataclass

from dresscut.dataset import Example
from dresscut.names import CLOTHES, GARMENTS

ONE_PIECES = {"dress", "jumpsuit"}
# For each verdict of the `checked` column: the classes that it proves, allows and rules out.
_CHECKED: dict[str, tuple[set[str], set[str], set[str]]] = {
    "dress": ({"dress"}, set(), {"top", "skirt", "jumpsuit"}),
    "layered-dress": ({"dress"}, {"outerwear"}, {"skirt", "jumpsuit"}),
    "skirt": ({"skirt"}, {"top"}, ONE_PIECES),
    "jumpsuit": ({"jumpsuit"}, set(), {"dress", "skirt", "pants"}),
    "other": (set(), {"top", "outerwear", "pants"}, {*ONE_PIECES, "skirt"}),
}


@dataclass(frozen=True)
class Clues:
    """present: garments that the photo shows. possible: those and any that it may show.

    unclear: nobody could tell whether it is a dress.
    """

    present: frozenset[str]
    possible: frozenset[str]
    unclear: bool = False


def read_clues(example: Example) -> Clues:
    """Boxes are taken to be complete. Tags often leave out small things, so they rule out only clothes."""
    present = {*example.tags, *(name for name, _ in example.boxes)} & {*GARMENTS}
    if example.boxes:
        possible = {*present, "accessory"}  # the sources that give boxes leave out jewellery
    elif present:
        possible = present | {*GARMENTS} - {*CLOTHES}
    else:
        subject = "dress" if example.subject == "layered-dress" else example.subject
        present = {subject} & {*GARMENTS} if subject else set()
        possible = {*GARMENTS} - (set() if subject == "unclear" else ONE_PIECES) | present
        if present & ONE_PIECES:
            possible -= {"top", "skirt"}
    if example.checked in _CHECKED:
        proved, allowed, excluded = _CHECKED[example.checked]
        present, possible = present - excluded | proved, possible - excluded | proved | allowed
    # Tags with shoes and a top but nothing below it mostly stand for a dress.
    bottomless = not example.boxes and {"top", "shoes"} <= present and not present & {*ONE_PIECES, "skirt", "pants"}
    return Clues(frozenset(present), frozenset(possible), bottomless or "unclear" in (example.subject, example.checked))
