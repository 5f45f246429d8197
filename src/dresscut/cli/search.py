"""`dresscut search`: the products that some words describe."""

import json
from pathlib import Path
from typing import Annotated

import typer

from dresscut._util.files import check_output
from dresscut.cli._matches import COLUMNS, Count, Exclude, MaxPrice, MinScore, Where, table_row, write_sheet
from dresscut.cli._options import AsJson, CatalogFile, Models
from dresscut.cli._terminal import print_table, run_all

_SHEET_COLUMNS = 8


def register(app: typer.Typer) -> None:
    app.command()(search)


def search(
    catalog: CatalogFile,
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="Such as: red maxi dress.")],
    k: Count = 5,
    min_score: MinScore = None,
    where: Where = None,
    max_price: MaxPrice = None,
    exclude: Exclude = None,
    as_json: AsJson = False,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the products.")] = None,
    model: Models = None,
) -> None:
    """Find the catalogue's products by their class, their attributes and the words of their titles."""
    from dresscut._image.encoding import file_type
    from dresscut.catalog import Catalog
    from dresscut.catalog.filters import parse_where

    shop, conditions, query = Catalog(catalog, model, create=False), parse_where(where or ()), " ".join(words)
    if sheet:
        file_type(sheet)
        check_output(sheet, [catalog])
    shop.check(run_all)
    matches = shop.search(query, k, min_score=min_score, where=conditions, max_price=max_price, exclude=exclude)
    if as_json:
        print(json.dumps({"query": query, "matches": [match.record() for match in matches]}, indent=1))
    elif matches:
        print_table(COLUMNS, (table_row(match.record()) for match in matches))
    else:
        print("no match")
    if sheet:
        write_sheet(sheet, [match.cell() for match in matches], _SHEET_COLUMNS, "no match")
