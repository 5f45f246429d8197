"""The answers of the API, for its OpenAPI document."""

from typing import Any, Literal

from pydantic import BaseModel, Field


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
    attributes: dict[str, str]
    thumbnail: str | None = None


class _Garment(BaseModel):
    label: str
    score: float
    quality: float = Field(description="From 0 to 1: the expected IoU of its outline")
    person: int | None
    box: tuple[int, int, int, int] = Field(description="x0, y0, x1, y1 in the upright photo, far edges excluded")
    attributes: dict[str, str] = Field(description="Of colour, pattern, length, sleeves and shape, those that show")


class SegmentedGarment(_Garment):
    segmentation: Rle | None = Field(None, description="Left out if `masks` is false")
    id: int | None = Field(None, description="In a kept result: a number that edits do not change")
    outline: str | None = Field(None, description="In a kept result: an SVG path, to be filled by the even-odd rule")


class SuggestedGarment(_Garment):
    point: tuple[int, int] = Field(description="A pixel well inside the garment, for a mark")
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
    tidies: bool | None = Field(None, description="In a kept result: whether its listing is tidied until it is edited")
    changed: bool | None = Field(None, description="After edits: whether the last one changed anything")
    edited: int | None = Field(None, description="After edits: the `id` of the garment that the last one was made on")


class Suggested(_Record):
    garments: list[SuggestedGarment]


class Review(BaseModel):
    review: list[str] = Field(description="Short codes, the gravest first. An empty list means fit to publish")
    texts: dict[str, str] = Field(description="A sentence for each of them")


class Found(BaseModel):
    matches: list[Product]


class Options(BaseModel):
    classes: list[str] = Field(description="The names that a garment can have")
    look: dict[str, Any] = Field(description="The options of a cut-out, with their defaults")
    presets: dict[str, dict[str, Any]] = Field(description="Those options as each preset sets them")
    types: list[str] = Field(description="The file types of cut-outs")
    filters: dict[str, list[str]] = Field(description="The attributes that `where` takes, with their values")
    max_upload: int = Field(description="The most bytes in one request")


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    catalog: bool = Field(description="Whether the service has a catalogue to suggest from")
    rebuilding: int | None = Field(description="While the catalogue is being rebuilt, the percentage that is done")


class Failure(BaseModel):
    status: Literal["failed"]
    error: str = Field(description="One line that names the cause")
