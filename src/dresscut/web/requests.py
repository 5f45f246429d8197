"""What clients may ask of the API. Every example is one that the docs' forms can send as it is."""

import dataclasses
import math
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_type_hints

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, create_model

from dresscut.catalog.filters import FILTERS, parse_where
from dresscut.correction.marks import MOST_POINTS
from dresscut.errors import DresscutError
from dresscut.formats.look_options import chosen_look
from dresscut.formats.publish import PRESETS, Look

MOST_EDITS = 2000


def _optional(description: str | None, **limits: Any) -> Any:
    """Without an empty example, a form of the docs would open with "string" or 0 in the field."""
    return Field(None, description=description, examples=[""], **limits)


def _names(description: str) -> Any:
    return Field([], description=description, examples=[[]])


def _example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


def _look_fields() -> dict[str, Any]:
    """A field for each of `Look`'s, described by its line in that class's docstring."""
    lines, types = dict(re.findall(r"^ *(\w+): (.+)", Look.__doc__ or "", re.M)), get_type_hints(Look)
    types["canvas"] = str  # as on the command line
    return {
        field.name: (types[field.name] | None, _optional(lines.get(field.name))) for field in dataclasses.fields(Look)
    }


if TYPE_CHECKING:
    _LookFields = _Request
else:
    _LookFields = create_model("_LookFields", __base__=_Request, **_look_fields())


class CutoutOptions(_LookFields):
    preset: str | None = _optional(f"{' or '.join(PRESETS)}; the other options change it")
    item: list[str] = _names('Classes, "garments", "person" or "expected". Default: `expect`, or else "garments"')
    person: int | None = _optional("Keep only what this person wears, counted from 0", ge=0)

    def look(self, most_pixels: int) -> Look:
        """How the cut-out is to be finished. A canvas is held to the service's limit on photos."""
        look = chosen_look(self.preset, **{name: getattr(self, name) for name in _LookFields.model_fields})
        if "canvas" in self.model_fields_set and look.canvas and math.prod(look.canvas) > most_pixels:
            raise DresscutError(f"the canvas is over the service's limit of {most_pixels / 1e6:g} megapixels")
        return look


class UploadForm(_Request):
    file: UploadFile = Field(description="The photo")
    expect: str | None = _optional("A class that the photo is known to show")


class SearchOptions(_Request):
    k: int = Field(5, ge=1, le=100, description="The most products for each garment")
    min_score: float | None = _optional("Leave out matches that score less. 0 gives the nearest", ge=0, le=1)
    where: list[str] = _names(f"Such as length=maxi or colour=red,pink. The attributes: {', '.join(FILTERS)}")
    max_price: str | float | None = _optional("Only products that have a price, and none above this")
    exclude: list[str] = _names("The ids of products to leave out")
    thumbnails: bool = Field(False, description="Give each match's thumbnail as a data: URL")

    def arguments(self) -> dict[str, Any]:
        """As `Catalog.suggest` takes them. The docs' forms send a repeated field as one value, with commas."""
        where = parse_where(part for value in self.where for part in re.split(r",(?=\s*\w+=)", value))
        exclude = [*self.exclude, *(id for value in self.exclude for id in value.split(",") if id.strip())]
        limits = {"k": self.k, "min_score": self.min_score, "max_price": self.max_price}
        return limits | {"where": where, "exclude": exclude}


class _Words(_Request):
    q: str = Field(description="Some words", json_schema_extra={"example": "red maxi dress"})


class SearchQuery(SearchOptions, _Words):
    pass


class _RecordOptions(_Request):
    masks: bool = Field(True, description="Give each garment's `segmentation`")


class SegmentForm(_RecordOptions, UploadForm):
    keep: bool = Field(False, description="Hold the result in memory for /api/results, and give its `id`")


class CutoutForm(CutoutOptions, UploadForm):
    pass


class SuggestForm(SearchOptions, UploadForm):
    item: list[str] = _names("Suggest only for these classes")


class _Edit(_Request):
    tidy: bool = Field(False, description="First make a listing's tidying part of the result, since edits end it")


class _GarmentEdit(_Edit):
    garment: int = Field(description="The garment's `id`")


class ClickEdit(_GarmentEdit):
    """Adds to a garment at a pixel of the upright photo, or removes from it."""

    action: Literal["add", "remove"]
    x: float
    y: float


class StrokeEdit(_GarmentEdit):
    """Adds to a garment with a round brush, or removes from it."""

    action: Literal["stroke"]
    points: list[tuple[float, float]] = Field(min_length=1, max_length=MOST_POINTS, description="Each x, y")
    radius: float = Field(gt=0, description="In pixels of the photo")
    add: bool = True
    follow_edges: bool = Field(False, description="Change only what looks like the middle of the stroke")
    wearer: bool = Field(False, description="Mend the outline of the garment's wearer as a whole")


class NewEdit(_Edit):
    """Starts a garment that was missed, at a pixel. If the wearer has one of that class, it adds to that."""

    action: Literal["new"]
    label: str
    x: float
    y: float


class RenameEdit(_GarmentEdit):
    """Gives a garment another class."""

    action: Literal["rename"]
    label: str


class MergeEdit(_GarmentEdit):
    """Makes another garment part of this one."""

    action: Literal["merge"]
    other: int


class DiscardEdit(_GarmentEdit):
    """Drops a garment."""

    action: Literal["discard"]


Edit = Annotated[ClickEdit | StrokeEdit | NewEdit | RenameEdit | MergeEdit | DiscardEdit, Field(discriminator="action")]


class Edits(_Request):
    edits: list[Edit] = Field([], max_length=MOST_EDITS, description="Every edit so far. To undo, leave out the last")


class KeptRecord(_RecordOptions, Edits):
    model_config = _example(edits=[{"action": "new", "label": "bag", "x": 10, "y": 10}])


class KeptView(_Request):
    box: list[int] = Field([], max_length=4, description="x0, y0, x1, y1: only this part of the photo")
    longest: int | None = Field(None, ge=16, description="Shrink until neither side is longer")


class KeptCutout(KeptView, CutoutOptions, Edits):
    model_config = _example(edits=[], item=["garments"], preset=next(iter(PRESETS)))
    garment: int | None = Field(None, description="A garment's `id`, in place of `item`")


class KeptSuggest(SearchOptions, Edits):
    model_config = _example(edits=[], k=5)
    garment: int | None = Field(None, description="A garment's `id`. Default: each garment, or that of `expect`")
