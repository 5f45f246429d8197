"""The measures of a set whose truth is a box for each garment of one outfit."""

from collections import defaultdict

import numpy as np

from dresscut._util.boxes import box_iou, union_box
from dresscut.names import GARMENTS

NAMES = [name for name in GARMENTS if name != "accessory"]


def by_class(boxes):
    boxes = [(name, box) for name, box in boxes if name in NAMES]
    return {name: union_box(box for other, box in boxes if other == name) for name, _ in boxes}


def compare(example, result):
    """The classes that are true, reported and found, in the outfit whose box fits the true one best."""
    truth, outfits = by_class(example.boxes), defaultdict(list)
    for garment in result.garments:
        outfits[garment.person].append((garment.label, garment.box))
    whole = union_box(truth.values() or [(0, 0, 1, 1)])
    outfits = filter(None, map(by_class, outfits.values()))
    ours = max(outfits, key=lambda outfit: box_iou(union_box(outfit.values()), whole), default={})
    return {*truth}, {*ours}, {name for name in ours if name in truth and box_iou(ours[name], truth[name]) >= 0.5}


def summarise(examples, compared):
    """Dress found, false dress and garment F."""
    rows = [(example.subject, *row) for example, row in zip(examples, compared, strict=True)]
    true, reported, found = (np.array([sum(name in row[n] for row in compared) for name in NAMES]) for n in range(3))
    shown = true + reported > 0
    return {
        "dress found": np.mean(["dress" in hits for subject, _, _, hits in rows if subject == "dress"]),
        "false dress": np.mean(["dress" in ours for subject, _, ours, _ in rows if subject == "no-dress"]),
        "garment F": np.mean(2 * found[shown] / (true + reported)[shown]),
    }
