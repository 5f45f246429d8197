"""What `suggest` and `search` have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from dresscut.cli._terminal import write_output

_FILTERS = "Filters"

Count = Annotated[int, typer.Option("-k", "--k", min=1, max=100, help="The most products for each garment or query.")]
MinScore = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Leave out what scores less. 0 gives the nearest, however unlike."),
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ATTRIBUTE=VALUE",
        help="Only such products, as in length=maxi or colour=red,pink. May be repeated.",
        rich_help_panel=_FILTERS,
    ),
]
MaxPrice = Annotated[
    str | None, typer.Option(metavar="AMOUNT", help="Only products that cost no more.", rich_help_panel=_FILTERS)
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Not this product. May be repeated.", rich_help_panel=_FILTERS)
]

COLUMNS = ("score", "id", "price", "title", "link")


def table_row(match: dict[str, Any]) -> tuple:
    """A match's record as the cells of `COLUMNS`."""
    return f"{match['score']:.2f}", *(match[column] for column in COLUMNS[1:])


def write_sheet(path: Path, cells: Sequence, columns: int, empty: str) -> None:
    """Write captioned pictures as a sheet."""
    from dresscut._image.encoding import encode, file_type
    from dresscut._image.sheet import picture_sheet

    write_output(path, encode(picture_sheet(cells, columns, (160, 200), empty), file_type(path)))
