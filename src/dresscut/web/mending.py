"""A result on its way through the API's edits."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from dresscut.correction import Click, Stroke, correct, discard, merge, rename
from dresscut.correction.edits import apply_mark, namesakes, with_new_garment
from dresscut.correction.marks import Mark, checked_marks
from dresscut.correction.tidied import tidied
from dresscut.errors import DresscutError
from dresscut.formats.coco import garment_rle
from dresscut.formats.selection import choose
from dresscut.result import Garment, Segmentation
from dresscut.web.requests import ClickEdit, DiscardEdit, Edit, MergeEdit, NewEdit, RenameEdit, StrokeEdit


class Trail(NamedTuple):
    """What edits leave behind: each mark with its garment's id, and the last edit's garment and whether it changed."""

    marks: tuple[tuple[int, Mark], ...] = ()
    edited: int | None = None
    changed: bool | None = None


class Mending:
    """A result after some edits. A garment's mask and outline are encoded once, and handed on until it changes."""

    def __init__(self, result: Segmentation, trail: Trail | None = None) -> None:
        self.result, self.trail = result, trail or Trail()
        self._shapes: dict[tuple[int, int], dict[str, Any]] = {}

    def after(self, edit: Edit) -> "Mending":
        """The state after one more edit."""
        result = start = _with_tidying(self.result, edit) if edit.tidy else self.result
        marks = self.trail.marks
        if isinstance(edit, NewEdit):
            mark: Mark = Click(edit.x, edit.y)
            result, region = with_new_garment(result, edit.label, [mark])
            result = self._marked(result, region, mark)
            for older in namesakes(result, region)[:1]:
                result = merge(result, older, garment_with_id(result, region))
                (region,) = older.ids
            marks += ((region, mark),)
        else:
            garment, region = garment_with_id(result, edit.garment), edit.garment
            if isinstance(edit, RenameEdit):
                result = rename(result, garment, edit.label)
            elif isinstance(edit, MergeEdit):
                result = merge(result, garment, garment_with_id(result, edit.other))
            elif isinstance(edit, DiscardEdit):
                result = discard(result, garment)
            elif isinstance(edit, StrokeEdit) and edit.wearer and garment.person is not None:
                result = correct(result, result.people[garment.person], _mark(edit))
            else:
                result = self._marked(result, region, mark := _mark(edit))
                marks += ((region, mark),)
        following = Mending(result, Trail(marks, region, result is not start))
        # An edit moves a garment's pixels one way only, so one that keeps its area is as it was.
        known = {} if edit.tidy else self._shapes
        following._shapes = {key: known[key] for key in map(_key, result.garments) if key in known}
        return following

    def record(self, masks: bool = True, kept: bool = True) -> dict[str, Any]:
        """The result's record, with masks if wanted, and if it is `kept` with what an editor needs."""
        record = self.result.record()
        for entry, garment in zip(record["garments"], self.result.garments, strict=True):
            shapes = self._shapes.setdefault(_key(garment), {})
            if masks:
                entry["segmentation"] = shapes["rle"] = shapes.get("rle") or garment_rle(self.result, garment)
            if kept:
                shapes["outline"] = shapes.get("outline") or _outline(garment)
                entry |= {"id": garment.ids[0], "outline": shapes["outline"]}
        if self.trail.changed is None:
            return record
        return record | {"changed": self.trail.changed, "edited": self.trail.edited}

    def _marked(self, result: Segmentation, region: int, mark: Mark) -> Segmentation:
        earlier = [other for marked, other in self.trail.marks if marked == region]
        return apply_mark(result, region, checked_marks(mark, result.region_map.shape)[0], earlier)


def garment_with_id(result: Segmentation, id: int) -> Garment:
    """The garment that the API knows by this number."""
    for garment in result.garments:
        if garment.ids == (id,):
            return garment
    raise DresscutError(f"the result has no garment with id {id}")


def _with_tidying(result: Segmentation, edit: Edit) -> Segmentation:
    """That of the listing which shows the edit's garment."""
    person = None if isinstance(edit, NewEdit) else garment_with_id(result, edit.garment).person
    return tidied(result, *(choose(result, person=person, listing=True, tidy=tidy) for tidy in (False, True)))


def _mark(edit: ClickEdit | StrokeEdit) -> Mark:
    if isinstance(edit, StrokeEdit):
        return Stroke(edit.points, edit.radius, edit.add, edit.follow_edges)
    return Click(edit.x, edit.y, edit.action == "add")


def _key(garment: Garment) -> tuple[int, int]:
    return garment.ids[0], garment.area


def _outline(garment: Garment) -> str:
    """An SVG path through the centres of the garment's rim pixels, true to within a pixel."""
    rings, _ = cv2.findContours(garment.crop.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    polygons = (cv2.approxPolyDP(ring, 0.7, True).reshape(-1, 2) + garment.box[:2] + 0.5 for ring in rings)
    return "".join("M" + " ".join(map(str, polygon.ravel().tolist())) + "Z" for polygon in polygons)
