"""`dresscut catalog`: keep a shop's products in a file."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dresscut.cli._options import AsJson, CatalogFile, CategoryFile, Download, Encoding, Expect, Images, Models
from dresscut.cli._terminal import print_table, run_all, say
from dresscut.errors import DresscutError

if TYPE_CHECKING:
    from dresscut.catalog.offers import Stock

_SOURCES = typer.Argument(metavar="SOURCE...", help="Folders, photos or product lists.")
ShopUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="The shop's address, for a Shopify export's links.", rich_help_panel="Product lists"
    ),
]
Currency = Annotated[
    str | None,
    typer.Option(
        metavar="CODE",
        help="The currency of a list's prices that name none, such as EUR or $.",
        rich_help_panel="Product lists",
    ),
]
_ONE = "One product"


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Keep a shop's products in a file, for suggest and serve.")
    for command in (add, sync, remove, rebuild):
        group.command()(command)
    group.command("list")(list_products)
    app.add_typer(group, name="catalog")


def add(
    catalog: CatalogFile,
    sources: Annotated[list[Path] | None, _SOURCES] = None,
    expect: Expect = None,
    model: Models = None,
    images: Images = None,
    download: Download = False,
    categories: CategoryFile = None,
    shop_url: ShopUrl = None,
    encoding: Encoding = None,
    currency: Currency = None,
    id: Annotated[str | None, typer.Option(help="All the photos show this product.", rich_help_panel=_ONE)] = None,
    title: Annotated[str | None, typer.Option(help="Its title.", rich_help_panel=_ONE)] = None,
    link: Annotated[str | None, typer.Option(help="Its page.", rich_help_panel=_ONE)] = None,
    price: Annotated[str | None, typer.Option(help="Its price, as it is to be shown.", rich_help_panel=_ONE)] = None,
    colour: Annotated[str | None, typer.Option(help="Its colour, such as Navy.", rich_help_panel=_ONE)] = None,
    pattern: Annotated[str | None, typer.Option(help="Its pattern, such as Striped.", rich_help_panel=_ONE)] = None,
    age_group: Annotated[str | None, typer.Option(help="Such as kids or adult.", rich_help_panel=_ONE)] = None,
) -> None:
    """Add products, or change those that have the same id. Details that are not given stay; an empty one is cleared."""
    from dresscut.catalog import Catalog
    from dresscut.catalog.core import described
    from dresscut.catalog.offers import Offer, Sources, Stock, source_of
    from dresscut.products import is_product_list

    details = {
        "title": title,
        "link": link,
        "price": price,
        "colour": colour,
        "pattern": pattern,
        "age_group": age_group,
    }
    if not sources:
        if id is None:
            raise DresscutError("give folders, photos or product lists; or --id, to change one product's details")
        shop = Catalog(catalog, model, create=False)
        shop.check(run_all)
        shop.add(None, id, expect=expect, **details)
        print("1 updated")
        return
    if id is None and all(detail is None for detail in details.values()):
        stock = Sources(expect, images, download, categories, shop_url, encoding, currency).read(sources)
    elif any(path.is_dir() or is_product_list(path) for path in sources) or (len(sources) > 1 and not id):
        raise DresscutError("--id, --title, --price and the like describe one product: give its photos and its --id")
    else:
        product = described(id or sources[0].stem, expect, **details)
        stock = Stock([Offer(product._replace(source=None if id else source_of(sources[0])), [*map(str, sources)])])
    _store(catalog, model, expect, stock, sync=False)


def sync(
    catalog: CatalogFile,
    sources: Annotated[list[Path], _SOURCES],
    expect: Expect = None,
    model: Models = None,
    images: Images = None,
    download: Download = False,
    categories: CategoryFile = None,
    shop_url: ShopUrl = None,
    encoding: Encoding = None,
    currency: Currency = None,
) -> None:
    """Make the catalogue match the sources: add, update, and hide every product that they do not have in stock."""
    from dresscut.catalog.offers import Sources

    stock = Sources(expect, images, download, categories, shop_url, encoding, currency).read(sources)
    _store(catalog, model, expect, stock, sync=True)


def remove(catalog: CatalogFile, ids: Annotated[list[str], typer.Argument(metavar="ID...")]) -> None:
    """Delete products and their pictures."""
    from dresscut.catalog.store import Store

    Store(catalog, create=False).remove(ids)
    print(f"{len(set(ids))} removed")


def rebuild(catalog: CatalogFile, model: Models = None) -> None:
    """Describe the stored pictures again, after the model has changed."""
    from dresscut.catalog import Catalog

    shop = Catalog(catalog, model, create=False)
    for id in shop.rebuild(run_all):
        say(f"{id}: this model finds no garment in one of its photos")
    print(f"{len(shop)} products are ready")


def list_products(
    catalog: CatalogFile,
    hidden: Annotated[bool, typer.Option("--hidden", help="List the hidden products in place of the others.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the products that can be suggested."""
    from dresscut.catalog.store import Store

    columns = ("id", "kind", "price", "title", "link")
    products = (product for product in Store(catalog, create=False).products() if product.hidden == hidden)
    rows = ([getattr(product, column) for column in columns] for product in products)
    if as_json:
        print(json.dumps([dict(zip(columns, row, strict=True)) for row in rows], indent=1))
    else:
        print_table(columns, rows)


def _store(path: Path, model: list[Path] | None, expect: str | None, stock: "Stock", sync: bool) -> None:
    from dresscut.catalog import Catalog
    from dresscut.catalog.describer import Describer
    from dresscut.catalog.importing import import_stock

    Describer(model).check_classes(expect)
    report = import_stock(Catalog(path, model), stock, sync, run_all)
    for line in (*stock.notes, *report.problems):
        say(line)
    print(", ".join(f"{report.counts[word]} {word}" for word in ("added", "updated", "unchanged", "hidden", "failed")))
    if report.problems:
        raise typer.Exit(1)
