"""What the columns of the supported lists are called, and how their cells are spelled."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from dresscut._util.tables import Record
from dresscut.photo import PHOTO_SUFFIXES

# Where a list has several columns for a field, the earlier one here counts first. WooCommerce translates its headings,
# so the German, French and Spanish ones are here too.
_NAMES = {
    "id": "id sku product_id item_id offer_id variant_sku product_code article_number item_number style_number code"
    " artikelnummer ugs",
    "handle": "handle url_handle",
    "group": "item_group_id",
    "any_group": "group group_id",  # an article, or a whole department
    "parent": "parent parent_id parent_sku übergeordnetes_produkt superior",
    "title": "title name product_name product_title product nom nombre",
    "link": "link url product_url product_link permalink external_url externe_url url_externe url_externa",
    "price": "price variant_price preis prix precio",
    "regular_price": "regular_price regulärer_preis tarif_régulier precio_normal",
    "sale_price": "sale_price special_price angebotspreis tarif_promo precio_rebajado",
    "sale_dates": "sale_price_effective_date",
    "sale_start": "date_sale_price_starts special_price_from_date special_from_date datum_an_dem_angebotspreis_beginnt"
    " date_de_début_de_promo día_en_que_empieza_el_precio_rebajado",
    "sale_end": "date_sale_price_ends special_price_to_date special_to_date datum_an_dem_angebotspreis_endet"
    " date_de_fin_de_promo día_en_que_termina_el_precio_rebajado",
    "currency": "currency currency_code price_currency",
    "availability": "availability in_stock is_in_stock available stock_status vorrätig en_stock existencias",
    "quantity": "variant_inventory_qty inventory_quantity quantity qty stock stock_quantity stock_qty stock_level"
    " inventory",
    "status": "status active enabled visible visibility visibility_in_catalog sichtbarkeit_im_katalog"
    " visibilité_dans_le_catalogue visibilidad_en_el_catálogo",
    "published": "published published_on_online_store product_online veröffentlicht publié publicado",
    "colour": "color colour farbe couleur colore kleur cor colors colours",
    "pattern": "pattern muster motif estampado",
    "age_group": "age_group google_shopping_age_group",
    "size": "size sizes größe taille talla taglia maat",
    "class": "expect class",
    "category": "product_category google_product_category google_shopping_google_product_category"
    " standardized_product_type category categories subcategory kategorie kategorien catégorie catégories categoría"
    " categorías",
    "type": "product_type custom_product_type type typ tipo",
    "image": "main_image main_image_url featured_image primary_image base_image image_link image_src product_image_url"
    " image images image_url image_urls image_path image_file product_image img photo photos photo_url photo_path"
    " photo_file picture picture_url bild bilder imagen imágenes foto file filename file_name path"
    " additional_image_link additional_image_links additional_image additional_images gallery_images",
    "position": "image_position",
    # Shopify
    "variant_image": "variant_image variant_image_url",
    "alt_text": "image_alt_text",
    "tracker": "variant_inventory_tracker inventory_tracker",
    "backorders": "variant_inventory_policy continue_selling_when_out_of_stock allow_backorders",
    "colour_pattern": "color_pattern",
    # Magento
    "small_image": "small_image thumbnail_image",
    "swatch_image": "swatch_image",
    "hidden_image": "hide_from_product_page",
    "image_labels": "additional_image_labels",
    "store_view": "store_view_code",
    "url_key": "url_key",
    "attributes": "additional_attributes",
    "children": "configurable_variations",
    "manage_stock": "manage_stock",
    "default_manage_stock": "use_config_manage_stock",
}
# A numbered pair of columns, in which a row names an option such as Colour and gives its value.
_OPTIONS = {
    "option_name": "option_name attribute_name attribut_name nom_de_l_attribut nombre_del_atributo",
    "option_value": "option_value attribute_value_s attribut_wert_e valeur_s_de_l_attribut valor_es_del_atributo",
}
_FIELDS = {
    name.replace("_", "").casefold(): (field, rank)
    for field, names in (_NAMES | _OPTIONS).items()
    for rank, name in enumerate(names.split())
}
_NUMERIC = {"price", "regular_price", "sale_price", "category", "published", "position"}
_RESPELLED = re.compile(r"-?[0-9]{1,9}[.,]0|-?[0-9]([.,][0-9]+)?[Ee][-+]0[0-9]")
_UNIT = re.compile(r"(?<=price)_(eur|usd|gbp|chf|cad|aud|sek|nok|dkk|pln|czk|jpy|inr)$")
_NOTHING = {"-", "n/a", "#n/a", "null", "none", "nan", "no_selection"}
_MARKS = re.compile(r"[,;|\s]")
_AFTER_A_PHOTO = "|".join(f"(?<={re.escape(suffix)})" for suffix in sorted(PHOTO_SUFFIXES))
_BETWEEN_IMAGES = re.compile(rf"(?=[,;|\s])(?:.(?=https?://)|(?:{_AFTER_A_PHOTO}) ?[,;|]|[\r\n])", re.IGNORECASE)

Fields = dict[str, list[str]]
"""A row's filled cells by the field that they give, the most telling first."""

Layout = list[tuple[int, str]]
"""The index and field of each of a row's cells whose column we know, the most telling first."""


class Entry(NamedTuple):
    """Some rows of a list as the fields of one product, or what is wrong with them."""

    rows: tuple[int, ...]
    fields: Fields
    problem: str | None = None


class _Column(NamedTuple):
    number: int  # 0 for "Image" and "Image 1", so that both come before "Image 2"
    rank: int
    field: str


@lru_cache(maxsize=4096)
def _look_up(key: str) -> _Column | None:
    name = re.sub(r".*_product_metafields_[^_]+_", "", _UNIT.sub("", key)).replace("_", "")
    if not (known := _FIELDS.get(re.sub(r"[0-9]+", "", name, count=1))):
        return None
    (field, rank), digits = known, re.search("[0-9]+", name)
    if field in _OPTIONS:
        return _Column(0, rank, f"{field}_{digits[0]}") if digits else None
    if digits and field not in ("image", "category"):
        return None
    number = int(digits[0]) if digits else 0
    return _Column(0 if number == 1 else number, rank, field)


def field_of(key: str) -> str | None:
    """The field that a column gives, or None if it is none of ours."""
    return column.field if (column := _look_up(key)) else None


def laid_out(records: Iterable[Record]) -> Iterator[tuple[Record, Layout]]:
    """Each row with its layout."""
    keys: tuple[str, ...] = ()
    layouts: dict[int, Layout] = {}  # by a row's length
    for record in records:
        if record.keys is not keys and record.keys != keys:
            keys, layouts = record.keys, {}
        if (width := len(record.cells)) not in layouts:
            known = sorted((column, index) for index, key in enumerate(keys[:width]) if (column := _look_up(key)))
            layouts[width] = [(index, column.field) for column, index in known]
        yield record, layouts[width]


def gather(records: Iterable[Record]) -> Iterator[Entry]:
    """Each row's fields."""
    for record, layout in laid_out(records):
        fields: Fields = {}
        for index, field in layout:
            if text := record.cells[index].strip():
                fields.setdefault(field, []).append(_plain_number(text) if field in _NUMERIC else text)
        yield Entry((record.number,), fields, record.problem)


def _plain_number(text: str) -> str:
    """Spreadsheets and data frames write 2271 as 2271.0 or 2.271E+03."""
    if _RESPELLED.fullmatch(text):
        return f"{float(text.replace(',', '.')):.12g}"
    return text


def first(fields: Fields, *names: str) -> str:
    """The text of the first of some fields that the row has, or else an empty one."""
    for name in names:
        if texts := fields.get(name):
            return texts[0]
    return ""


def is_nothing(text: str) -> bool:
    """Whether a cell is empty, or has what programs and people write in place of nothing."""
    return not text or text.casefold() in _NOTHING


def split_images(cells: Iterable[str]) -> list[str]:
    """The paths and URLs in some cells. A comma inside a name or a URL does not split it."""
    pieces = (_BETWEEN_IMAGES.split(cell) if _MARKS.search(cell) else [cell] for cell in cells)
    parts = (part.strip().strip(",;| \t") for piece in pieces for part in piece)
    return [part for part in parts if not is_nothing(part)]


def position(fields: Fields) -> float:
    """Where a row's image comes among its product's."""
    return float(text) if (text := first(fields, "position")).isdecimal() else float("inf")
