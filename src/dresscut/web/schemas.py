"""The requests and answers of the API, from which its OpenAPI document is made."""

from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

MOST_EDITS = 200


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class UploadForm(_Request):
    file: UploadFile = Field(description="The photo")
    expect: str | None = Field(None, description="A class that the photo is known to show")


class SearchOptions(_Request):
    k: int = Field(5, ge=1, le=100, description="The most products for each garment")
    min_score: float = Field(0, ge=0, le=1, description="Leave out matches that score less")
    thumbnails: bool = Field(False, description="Give each match's thumbnail as a data: URL")


class SegmentForm(UploadForm):
    keep: bool = Field(False, description="Hold the result in memory for /api/results, and give its `id`")


class CutoutForm(UploadForm):
    item: list[str] = Field([], description='Classes, "garments" or "person". Default: `expect`, or else "garments"')
    person: int | None = Field(None, ge=0, description="Keep only what this person wears, counted from 0")
    crop: bool = Field(False, description="Crop to the cut-out")


class SuggestForm(UploadForm, SearchOptions):
    item: list[str] = Field([], description="Suggest only for these classes")


class ClickEdit(_Request):
    """Adds to a garment at a pixel of the upright photo, or removes from it."""

    action: Literal["add", "remove"]
    garment: int = Field(description="The garment's `id`")
    x: float
    y: float


class NewEdit(_Request):
    """Starts a garment that was missed, at a pixel."""

    action: Literal["new"]
    label: str
    x: float
    y: float


class RenameEdit(_Request):
    """Gives a garment another class."""

    action: Literal["rename"]
    garment: int
    label: str


Edit = Annotated[ClickEdit | NewEdit | RenameEdit, Field(discriminator="action")]


class Edits(_Request):
    edits: list[Edit] = Field([], max_length=MOST_EDITS, description="Every edit so far. To undo, leave out the last")


class KeptCutout(Edits):
    garment: int
    crop: bool = False
    longest: int | None = Field(None, ge=16, description="Shrink until neither side is longer")


class KeptSuggest(Edits, SearchOptions):
    garment: int


class Rle(BaseModel):
    """A mask in COCO's compressed run-length form. `size` is height, width."""

    size: tuple[int, int]
    counts: str


class Product(BaseModel):
    id: str
    score: float
    title: str | None
    link: str | None = Field(description="Null unless it is an http or https link")
    price: str | int | float | None
    thumbnail: str | None = None


class _Garment(BaseModel):
    label: str
    score: float
    person: int | None
    box: tuple[int, int, int, int] = Field(description="x0, y0, x1, y1 in the upright photo, far edges excluded")


class SegmentedGarment(_Garment):
    segmentation: Rle
    id: int | None = Field(None, description="In a kept result: a number that edits do not change")
    outline: str | None = Field(None, description="In a kept result: an SVG path, to be filled by the even-odd rule")


class SuggestedGarment(_Garment):
    matches: list[Product]


class _Record(BaseModel):
    photo: str = Field(description="The uploaded file's name")
    status: Literal["ok", "nothing"]
    error: None
    width: int
    height: int


class Segmented(_Record):
    garments: list[SegmentedGarment]
    id: str | None = Field(None, description="Of a kept result")
    classes: list[str] | None = Field(None, description="In a kept result: the names that a garment can have")


class Suggested(_Record):
    garments: list[SuggestedGarment]


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    catalog: bool = Field(description="Whether the service has a catalogue to suggest from")


class Failure(BaseModel):
    status: Literal["failed"]
    error: str = Field(description="One line that names the cause")
