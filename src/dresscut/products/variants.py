"""From an article and its sizes and colours, as shop systems export them, to products."""

from collections.abc import Iterator

from dresscut._util.tables import column_key
from dresscut.products.columns import Entry, Fields, field_of, first, split_images
from dresscut.products.lists import NO_IMAGE
from dresscut.products.sales import PRICE_FIELDS, current_price
from dresscut.products.stock import in_stock, is_listed

TRAITS = ("colour", "pattern", "age_group", "size")


def trait_of(option: str) -> str | None:
    """Which of `TRAITS` an option or attribute of this name gives."""
    field = field_of(column_key(option).removeprefix("pa_"))
    return field if field in TRAITS else None


def option_columns(fields: Fields) -> dict[str, str]:
    """For each trait that a row names among its options, the field that holds the value."""
    return {
        trait: field.replace("name", "value")
        for field, texts in fields.items()
        if field.startswith("option_name_") and (trait := trait_of(texts[0]))
    }


def fold(article: Entry, variants: list[Entry], by_colour: bool) -> Iterator[Entry]:
    """One product, or with `by_colour` one for each colour, if the colours' photos differ.

    The article has the fields of a plain list. Its variants have their own images, traits, price and stock.
    """
    images = split_images(article.fields.get("image", []))
    colours: dict[str, list[Entry]] = {}
    for variant in variants:
        colours.setdefault(first(variant.fields, "colour").casefold(), []).append(variant)
    own = {colour: _images(entries) for colour, entries in colours.items()}
    id = first(article.fields, "id")
    if not (by_colour and len({tuple(photos) for photos in own.values() if photos}) > 1):
        yield _product(article, article.rows, id, variants, images + _images(variants))
        return
    # No export says which colour the article's other photos show. Only its main one can be told by elimination.
    lacking = [colour for colour, photos in own.items() if not photos]
    if len(lacking) == 1 and images and images[0] not in _images(variants):
        own[lacking[0]] = images[:1]
    shared = tuple(set(article.rows).difference(row for variant in variants for row in variant.rows))
    for colour, entries in colours.items():
        name = first(entries[0].fields, "colour")
        if own[colour]:
            yield _product(article, shared, f"{id}/{name}", entries, own[colour])
            shared = ()
        else:
            rows = tuple(row for entry in entries for row in entry.rows)
            yield Entry(rows, {"id": [f"{id}/{name}"]}, f"{NO_IMAGE}, while the other colours have their own")


def _images(variants: list[Entry]) -> list[str]:
    return [*dict.fromkeys(split_images(cell for variant in variants for cell in variant.fields.get("image", [])))]


def _product(article: Entry, rows: tuple[int, ...], id: str, variants: list[Entry], images: list[str]) -> Entry:
    """The price is that of the first variant that can be bought."""
    choices = [variant.fields for variant in variants] or [article.fields]
    on_sale = [fields for fields in choices if is_listed(fields) and in_stock(fields)]
    priced = next((fields for fields in on_sale or choices if current_price(fields)), article.fields)
    fields = {name: texts for name, texts in article.fields.items() if name not in (*PRICE_FIELDS, "quantity")}
    fields |= {name: priced[name] for name in PRICE_FIELDS if name in priced}
    fields |= {"id": [id], "image": images, "availability": ["yes" if on_sale else "no"]}
    if variants:
        fields["group"] = [first(article.fields, "id")]
    for trait in TRAITS:
        if values := dict.fromkeys(filter(None, (first(choice, trait) for choice in choices))):
            fields[trait] = [", ".join(values)]
    return Entry(tuple(sorted({*rows, *(row for variant in variants for row in variant.rows)})), fields)
