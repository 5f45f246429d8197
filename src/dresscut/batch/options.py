"""What a run is asked to do."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dresscut.batch.file_names import DEFAULT_TEMPLATE, Template
from dresscut.batch.storage import Folder
from dresscut.errors import DresscutError
from dresscut.formats.publish import Look
from dresscut.formats.selection import EXPECTED, GROUPS, Piece, choose
from dresscut.formats.writers import FORMATS
from dresscut.names import CLASSES, METHODS, NOT_GARMENTS, check_name
from dresscut.paper import model_classes
from dresscut.products.categories import CategoryTable
from dresscut.products.images import check_url
from dresscut.result import Segmentation
from dresscut.segmenter import parent_classes


@dataclass(frozen=True)
class Options:
    """The options of `dresscut cut` that decide the outputs. `formats`, `items` and `models` are its repeated ones."""

    formats: Sequence[str] = ("cutout",)
    items: Sequence[str] = ()
    merge: bool = False
    person: int | None = None
    expect: str | None = None
    method: str = "network"
    models: Sequence[str | os.PathLike[str]] = ()
    look: Look = field(default_factory=Look)
    name: str = DEFAULT_TEMPLATE

    def __post_init__(self) -> None:
        for name in ("formats", "items", "models"):
            values = getattr(self, name)
            values = [values] if isinstance(values, str | os.PathLike) else values
            object.__setattr__(self, name, tuple(dict.fromkeys(values)))
        for format in self.formats:
            check_name(format, list(FORMATS), "format")
        check_name(self.method, METHODS, "method")
        if self.person is not None and self.person < 0:
            raise DresscutError(f"people are counted from 0, got {self.person}")
        Template(self.name)

    def record(self, folder: Folder) -> dict[str, Any]:
        """The options as plain data for the records of an output folder, from which the models' paths then start."""
        models = [folder.path_to(os.path.realpath(model)) for model in self.models]
        return json.loads(json.dumps({**asdict(self), "models": models}))

    @classmethod
    def from_record(cls, record: Mapping[str, Any], folder: Folder) -> "Options":
        """The inverse of `record`."""
        try:
            look = {**record["look"]}
            look.update((name, tuple(value)) for name, value in record["look"].items() if isinstance(value, list))
            return cls(**{**record, "look": Look(**look), "models": [*map(folder.locate, record["models"])]})
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise DresscutError(f"{folder.place} lacks the options of a photo; run dresscut cut there again") from error

    @property
    def listing(self) -> bool:
        """Whether each photo gives one listing, in place of named items."""
        return self.look.listing and not self.items

    def pieces(self, result: Segmentation, expect: str | None, tidy: bool = True) -> list[Piece]:
        """What these options choose of a photo's result."""
        return choose(result, self.items, self.person, expect, merged=self.merge, listing=self.listing, tidy=tidy)

    def classes(self) -> list[str]:
        """The classes of this run's results, after checking the names in the options against them."""
        classes = [*CLASSES, *parent_classes(self.models)] if self.method == "network" else model_classes(self.models)
        for item in self.items:
            check_name(item, [*classes[1:], *GROUPS, EXPECTED])
        if self.expect is not None:
            check_name(self.expect, self.expectable(classes))
        return classes

    def expectable(self, classes: Sequence[str]) -> Sequence[str]:
        """The classes that the method can be told to expect."""
        if self.method == "network":
            return classes[len(NOT_GARMENTS) :]
        from dresscut.paper.model import load_model

        return [load_model(self.models).item]


@dataclass(frozen=True)
class ListOptions:
    """How product lists are read and written back. `cache` is the folder for downloads.

    base_url: the address at which the output folder will be served, for the list that is written back.
    """

    images: Path | None = None
    download: bool = False
    cache: Path | None = None
    categories: CategoryTable = None
    encoding: str | None = None
    base_url: str | None = None

    def __post_init__(self) -> None:
        if self.base_url is not None:
            check_url(self.base_url, "the pictures' address")
