"""What a run is asked to do."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dresscut.batch.naming import DEFAULT_TEMPLATE, Template
from dresscut.errors import DresscutError
from dresscut.formats.publish import Look
from dresscut.formats.selection import GROUPS
from dresscut.formats.writers import FORMATS
from dresscut.names import CLASSES, METHODS, NOT_GARMENTS, check_name
from dresscut.paper import model_classes
from dresscut.products.categories import CategoryTable
from dresscut.segmenter import parent_classes

EXPECTED = "expected"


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
    """How product lists are read. `cache` is the folder for downloads."""

    images: Path | None = None
    download: bool = False
    cache: Path | None = None
    categories: CategoryTable = None
    encoding: str | None = None
