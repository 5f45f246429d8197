"""`dresscut suggest`: the products that resemble what a photo shows."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from dresscut.cli._options import AsJson, CatalogFile, Expect, Models
from dresscut.cli._terminal import print_table, run_all, say
from dresscut.errors import DresscutError
from dresscut.files import check_output, write_atomic

_SHEET_ROWS = 40


def register(app: typer.Typer) -> None:
    app.command()(suggest)


def suggest(
    catalog: CatalogFile,
    source: Annotated[Path, typer.Argument(metavar="PHOTO_OR_FOLDER")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Write a JSON file per photo. A folder's default: suggestions."
        ),
    ] = None,
    expect: Expect = None,
    item: Annotated[list[str] | None, typer.Option(metavar="CLASS", help="Only this class. May be repeated.")] = None,
    k: Annotated[int, typer.Option("-k", "--k", min=1, max=100, help="The most products for each garment.")] = 5,
    min_score: Annotated[float, typer.Option(min=0, max=1, help="Leave out matches that score less.")] = 0,
    as_json: AsJson = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"Draw the first {_SHEET_ROWS} garments with their matches.")
    ] = None,
    model: Models = None,
) -> None:
    """Find the catalogue's products that look like each garment in a photo, or in every photo of a folder."""
    from dresscut.catalog import Catalog
    from dresscut.catalog.core import chosen_garments
    from dresscut.catalog.matches import sheet_rows, suggestion_record
    from dresscut.catalog.publishing import THUMBNAILS, Site
    from dresscut.encoding import encode, file_type
    from dresscut.photo import UnreadablePhoto, find_photos
    from dresscut.result import failure_record
    from dresscut.segmenter import segment
    from dresscut.sheet import picture_sheet

    shop = Catalog(catalog, model, create=False)
    shop.check()
    shop.describer.check_classes(expect, *(item or ()))
    many = source.is_dir()
    site = Site(output or Path("suggestions")) if many or output else None
    photos = list(find_photos(source, [site.folder, site.folder / THUMBNAILS])) if many and site else [source]
    if not photos:
        raise DresscutError(f"{source} holds no photos")
    if sheet:
        file_type(sheet)
        check_output(sheet, [catalog, *photos])
    cells: list = []

    def work(photo: Path) -> tuple[dict[str, Any], list]:
        name = photo.relative_to(source if many else source.parent)
        record: dict[str, Any]
        pictures = []
        try:
            result = segment(photo, expect=expect, model=model)
        except UnreadablePhoto as error:
            if not many:
                raise
            record = failure_record(error.reason)
        else:
            garments = chosen_garments(result, expect, item or None)
            matches = shop.search(result, garments, k, min_score, expect)
            record = suggestion_record(result, garments, matches, partial(site.thumbnail_url, name) if site else None)
            if sheet and len(cells) < _SHEET_ROWS * (k + 1):
                pictures = list(sheet_rows(result, garments, matches, k))
        if site:
            site.write(name, record)
        return {"photo": str(photo), **record}, pictures

    counts: Counter[str] = Counter()
    for record, pictures in run_all(work, photos):
        counts[record["status"]] += 1
        cells += pictures
        if as_json:
            print(json.dumps(record, indent=None if many else 1))
        elif not many:
            _print_matches(record)
        if record["error"]:
            say(f"{record['photo']}: {record['error']}")
    if sheet:
        picture = picture_sheet(cells[: _SHEET_ROWS * (k + 1)], k + 1, (160, 200), "no garment found")
        write_atomic(sheet, encode(picture, file_type(sheet)))
    if many and site:
        summary = f"{counts['ok']} done, {counts['nothing']} with nothing found, {counts['failed']} failed"
        say(f"{summary}; written to {site.folder}")
    if counts["failed"]:
        raise typer.Exit(1)


def _print_matches(record: dict[str, Any]) -> None:
    rows: list[tuple] = []
    several = len({garment["person"] for garment in record["garments"]} - {None}) > 1
    for garment in record["garments"]:
        name = garment["label"] + (
            f" (person {garment['person']})" if several and garment["person"] is not None else ""
        )
        found = [(name, f"{m['score']:.2f}", m["id"], m["price"], m["title"], m["link"]) for m in garment["matches"]]
        rows += found or [(name, "", "no match", "", "", "")]
    if rows:
        print_table(("garment", "score", "id", "price", "title", "link"), rows)
    else:
        print("no garment found")
