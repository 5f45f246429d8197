"""What the columns of the supported lists are called, and how their cells are spelled."""

import re
from collections.abc import Iterable
from functools import lru_cache

from dresscut.photo import PHOTO_SUFFIXES

# Where a list has several columns for a field, the earlier one here counts first.
_NAMES = {
    "handle": "handle url_handle",
    "id": "id sku product_id item_id offer_id variant_sku product_code article_number item_number style_number code",
    "group": "item_group_id group group_id parent parent_id parent_sku",
    "title": "title name product_name product_title product",
    "link": "link url product_url product_link permalink",
    "price": "price variant_price regular_price",
    "sale_price": "sale_price",
    "sale_dates": "sale_price_effective_date date_sale_price_ends",
    "currency": "currency",
    "availability": "availability in_stock available stock_status stock",
    "colour": "color colour",
    "size": "size",
    "category": "expect class product_category google_product_category google_shopping_google_product_category"
    " standardized_product_type category categories product_type custom_product_type type",
    "image": "image_link image_src product_image_url image images image_url image_urls image_path image_file main_image"
    " img photo photos photo_url photo_path photo_file picture picture_url file filename file_name path"
    " additional_image_link additional_image additional_images",
    "variant_image": "variant_image variant_image_url",
    "position": "image_position",
    "status": "status",
    "published": "published published_on_online_store",
    "tracker": "variant_inventory_tracker inventory_tracker",
    "quantity": "variant_inventory_qty inventory_quantity",
    "policy": "variant_inventory_policy continue_selling_when_out_of_stock",
}
_FIELDS = {
    name.replace("_", ""): (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names.split())
}
_SOLD_OUT = {"outofstock", "soldout", "discontinued", "unavailable", "notavailable", "no", "n", "false"}
_AFTER_A_PHOTO = "|".join(f"(?<={re.escape(suffix)})" for suffix in sorted(PHOTO_SUFFIXES))
_BETWEEN_IMAGES = re.compile(rf"[,;|\s](?=https?://)|(?:{_AFTER_A_PHOTO}) ?[,;|]|[\r\n]", re.IGNORECASE)

Fields = dict[str, list[str]]
"""A row's filled cells by the field that they give, the most telling first."""


@lru_cache(maxsize=4096)
def _look_up(key: str) -> tuple[str, int]:
    name = key.replace("_", "")
    field, rank = _FIELDS.get(name.rstrip("0123456789"), (key, 0))
    return (field, rank) if name in _FIELDS or field in ("image", "category") else (key, 0)


def field_of(key: str) -> str:
    """The field that a column gives, or its own key if it is none of ours."""
    return _look_up(key)[0]


def gather(cells: Iterable[tuple[str, str]]) -> Fields:
    """The fields of a row's (column key, text) pairs."""
    fields: Fields = {}
    for key, text in sorted((cell for cell in cells if cell[1]), key=lambda cell: _look_up(cell[0])[1]):
        fields.setdefault(field_of(key), []).append(text)
    return fields


def first(fields: Fields, name: str) -> str:
    """A field's text, empty if the row has none."""
    return fields.get(name, [""])[0]


def split_images(cells: Iterable[str]) -> list[str]:
    """The paths and URLs in some cells. A comma inside a name or a URL does not split it."""
    parts = (part.strip(",;| \t") for cell in cells for part in _BETWEEN_IMAGES.split(cell))
    return [part for part in parts if part]


def is_available(text: str) -> bool:
    """False for a cell that says sold out, or gives a stock of zero or less. An empty one says nothing against it."""
    words = re.sub(r"[\s_-]", "", text.casefold().rpartition("/")[2])
    return words not in _SOLD_OUT and not re.fullmatch(r"0+([.,]0*)?|-[\d.,]+", text)


def price_of(fields: Fields) -> str:
    """The price as the list spells it. A sale price counts unless it has an end, which a stored copy would outlive."""
    price = ("sale_dates" not in fields and first(fields, "sale_price")) or first(fields, "price")
    currency = first(fields, "currency")
    return f"{price} {currency}" if price and currency not in price else price
