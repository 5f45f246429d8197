"""`dresscut suggest`: the products that resemble what a photo shows."""

import json
from collections import Counter
from pathlib import Path, PurePath
from typing import Annotated, Any

import typer

from dresscut._util.files import check_output
from dresscut.cli._matches import COLUMNS, Count, Exclude, MaxPrice, MinScore, Where, table_row, write_sheet
from dresscut.cli._options import AsJson, CatalogFile, Expect, Models
from dresscut.cli._terminal import print_table, run_all, say
from dresscut.errors import DresscutError

_SHEET_ROWS = 40


def register(app: typer.Typer) -> None:
    app.command()(suggest)


def suggest(
    catalog: CatalogFile,
    source: Annotated[Path, typer.Argument(metavar="PHOTO_OR_FOLDER")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Write a JSON file per photo, the widget and an example page. A folder's default: suggestions.",
        ),
    ] = None,
    expect: Expect = None,
    item: Annotated[list[str] | None, typer.Option(metavar="CLASS", help="Only this class. May be repeated.")] = None,
    k: Count = 5,
    min_score: MinScore = None,
    where: Where = None,
    max_price: MaxPrice = None,
    exclude: Exclude = None,
    as_json: AsJson = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"Draw the first {_SHEET_ROWS} garments with their matches.")
    ] = None,
    model: Models = None,
) -> None:
    """Find the catalogue's products that look like each garment in a photo, or in every photo of a folder."""
    from dresscut._image.encoding import file_type
    from dresscut.catalog import Catalog
    from dresscut.catalog.filters import Filters, parse_where
    from dresscut.catalog.publishing import EXAMPLE_PHOTOS, Site
    from dresscut.catalog.suggesting import Outcome, Suggester

    shop, many = Catalog(catalog, model, create=False), source.is_dir()
    filters = Filters(parse_where(where or ()), max_price, exclude)
    shop.describer.check_classes(expect, *(item or ()))
    site = Site(output or Path("suggestions")) if many or output else None
    photos = site.photos_in(source) if many and site else [source]
    if not photos:
        raise DresscutError(f"{source} holds no photos")
    if sheet:
        file_type(sheet)
        check_output(sheet, [catalog, *photos])
    shop.check(run_all)
    suggester = Suggester(shop, site, expect, item or None, k, min_score, filters)
    home = source if many else source.parent
    if site and source.exists():
        site.follow(home, (photo.relative_to(home) for photo in photos), whole=many)
    cells: list = []
    most_cells = _SHEET_ROWS * (k + 1) if sheet else 0

    def work(photo: Path) -> Outcome:
        return suggester(photo, photo.relative_to(home), len(cells) < most_cells)

    counts: Counter[str] = Counter()
    examples: list[tuple[PurePath, Path]] = []
    for outcome in run_all(work, photos):
        if outcome.error and not many:
            raise outcome.error
        record = {"photo": str(outcome.photo), **outcome.record}
        counts.update([record["status"], *["known"] * outcome.known])
        cells += outcome.cells
        if len(examples) < EXAMPLE_PHOTOS and any(garment["matches"] for garment in record["garments"]):
            examples.append((outcome.name, outcome.photo))
        if as_json:
            print(json.dumps(record, indent=None if many else 1))
        elif not many:
            _print_matches(record)
        if record["error"]:
            say(f"{record['photo']}: {record['error']}")
    if sheet:
        write_sheet(sheet, cells[:most_cells], k + 1, "no garment found")
    if site:
        site.write_widget(examples)
        for note in site.notes:
            say(note)
    if many and site:
        summary = f"{counts['ok']} done, {counts['nothing']} with nothing found, {counts['failed']} failed"
        say(f"{summary}; {counts['known']} photos were unchanged; written to {site.folder}")
    if counts["failed"]:
        raise typer.Exit(1)


def _print_matches(record: dict[str, Any]) -> None:
    rows: list[tuple] = []
    several = len({garment["person"] for garment in record["garments"]} - {None}) > 1
    for garment in record["garments"]:
        name = garment["label"] + (
            f" (person {garment['person']})" if several and garment["person"] is not None else ""
        )
        found = [(name, *table_row(match)) for match in garment["matches"]]
        rows += found or [(name, "", "nothing similar", "", "", "")]
    if rows:
        print_table(("garment", *COLUMNS), rows)
    else:
        print("no garment found")
