"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

_LISTS = "Product lists"

CatalogFile = Annotated[Path, typer.Argument(metavar="CATALOG", help="The catalogue's file, such as shop.db.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")]
Method = Annotated[str, typer.Option(metavar="M", help="network, paper or grabcut.")]
Expect = Annotated[
    str | None, typer.Option(metavar="CLASS", help="Each photo shows one: the likeliest garment gets this name.")
]
Models = Annotated[
    list[Path] | None, typer.Option("--model", metavar="FILE", help="A trained or taught model. May be repeated.")
]
Images = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Local copies of the list's images.", rich_help_panel=_LISTS)
]
Download = Annotated[
    bool, typer.Option("--download", help="Fetch and cache URLs that have no local copy.", rich_help_panel=_LISTS)
]
CategoryFile = Annotated[
    Path | None,
    typer.Option(
        "--categories",
        metavar="FILE",
        help="A CSV file with the columns category and class, which overrides the built-in table.",
        rich_help_panel=_LISTS,
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252, such as cp1251.", rich_help_panel=_LISTS),
]
