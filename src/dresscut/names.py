"""The built-in classes, joints and methods."""

from collections.abc import Sequence

from dresscut.errors import DresscutError

CLASSES = (
    *("background", "hair", "skin", "top", "outerwear", "dress", "jumpsuit", "skirt", "pants"),
    *("legwear", "shoes", "bag", "hat", "glasses", "scarf", "belt", "accessory"),
)
NOT_GARMENTS = CLASSES[:3]
GARMENTS = CLASSES[3:]
CLOTHES = CLASSES[3:9]

# Left and right are the person's own.
SIDES = ("left", "right")
BODY_PARTS = ("face", "neck", "torso", *(f"{side} {part}" for part in ("arm", "hand", "leg", "foot") for side in SIDES))
JOINTS = (
    *("right_ankle", "right_knee", "right_hip", "left_hip", "left_knee", "left_ankle"),
    *("right_wrist", "right_elbow", "right_shoulder", "left_shoulder", "left_elbow", "left_wrist"),
    *("neck", "head_top"),
)
MIRRORED_JOINTS = (5, 4, 3, 2, 1, 0, 11, 10, 9, 8, 7, 6, 12, 13)

METHODS = ("network", "paper", "grabcut")


def check_name(name: str, known: Sequence[str], kind: str = "class") -> None:
    """Raise an error that lists the choices unless `name` is one of them."""
    if name not in known:
        raise DresscutError(f"unknown {kind} {name!r}; choose from {', '.join(known)}")


def check_garment(name: str, classes: Sequence[str]) -> None:
    """Raise an error unless `name` is among `classes` and can name a garment."""
    check_name(name, [known for known in classes if known not in NOT_GARMENTS], "garment class")
