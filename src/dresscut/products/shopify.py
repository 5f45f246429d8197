"""Shopify's product CSV, in which the rows after a handle's first add variants and images."""

from collections.abc import Iterator

from dresscut.products.columns import Fields, first, is_available, split_images

_OPTIONS = {"colour": ("color", "colour", "farbe", "couleur", "colore", "kleur", "cor"), "size": ("size",)}


def shopify_products(rows: list[Fields], by_colour: bool, shop_url: str | None) -> Iterator[Fields]:
    """One handle's rows as the fields of a plain list: one product, or one for each colour with a photo of its own."""
    head = next((row for row in rows if "title" in row), rows[0])
    handle = first(head, "handle")
    pictured = sorted((row for row in rows if "image" in row), key=_position)
    images = split_images(cell for row in pictured for cell in row["image"])
    variants = [row for row in rows if row.keys() & {"price", "id", "option1_value", "variant_image"}] or [head]
    listed = first(head, "status").casefold() not in ("draft", "archived") and is_available(first(head, "published"))

    def option(row: Fields, name: str) -> str:
        numbers = (n for n in "123" if first(head, f"option{n}_name").casefold() in _OPTIONS[name])
        return first(row, f"option{next(numbers, '')}_value")

    def product(id: str, rows: list[Fields], images: list[str]) -> Fields:
        on_sale = [row for row in rows if _in_stock(row)]
        colours, sizes = ([*dict.fromkeys(filter(None, (option(row, name) for row in rows)))] for name in _OPTIONS)
        return {
            "id": [id],
            "group": [handle],
            "title": [first(head, "title")],
            "link": [f"{shop_url.rstrip('/')}/products/{handle}" if shop_url else first(head, "link")],
            "price": [first((on_sale or rows)[0], "price")],
            "availability": ["yes" if listed and on_sale else "no"],
            "colour": [", ".join(colours)],
            "size": [", ".join(sizes)],
            "category": head.get("category", []),
            "image": images,
        }

    colours: dict[str, list[Fields]] = {}
    for row in variants:
        colours.setdefault(option(row, "colour"), []).append(row)
    own = {colour: _variant_images(rows) for colour, rows in colours.items()}
    if by_colour and len({tuple(images) for images in own.values() if images}) > 1:
        # The export does not say which colour its other photos show, so only a colour without its own gets them.
        taken = set(_variant_images(variants))
        spare = [image for image in images if image not in taken]
        for colour, rows in colours.items():
            if photos := own[colour] or spare:
                yield product(f"{handle}/{colour}", rows, photos)
    else:
        yield product(handle, variants, images + _variant_images(variants))


def _variant_images(rows: list[Fields]) -> list[str]:
    return [*dict.fromkeys(split_images(first(row, "variant_image") for row in rows))]


def _position(row: Fields) -> float:
    return float(text) if (text := first(row, "position")).isdecimal() else float("inf")


def _in_stock(row: Fields) -> bool:
    sells_anyway = "tracker" not in row or first(row, "policy").casefold() in ("continue", "true")
    return sells_anyway or is_available(first(row, "quantity"))
