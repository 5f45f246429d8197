"""From a list's entries to its products."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from dresscut.products.categories import Categories
from dresscut.products.columns import Entry, first, is_nothing, position, split_images
from dresscut.products.images import is_url
from dresscut.products.lists import NO_IMAGE, BadRow, Product, ProductList
from dresscut.products.prices import is_ambiguous, is_bare, parse_price, with_currency
from dresscut.products.sales import Amounts, current_price, sale_is_on
from dresscut.products.stock import in_stock, is_listed, says_yes
from dresscut.products.variants import TRAITS

_ROUNDED = re.compile(r"\d([.,]\d+E|E|\.\d+e)\+\d\d")


class Collector:
    """Makes products of entries. Entries with one id, such as a row for each photo or size, make one."""

    def __init__(
        self,
        found: ProductList,
        categories: Categories,
        amounts: Amounts,
        shop_url: str | None,
        currency: str | None,
        details: bool,
    ) -> None:
        self._amounts, self._details = amounts, details
        self._found, self._categories, self._shop_url, self._currency = found, categories, shop_url, currency
        self._products: dict[str, Product] = {}
        self._positions: dict[str, float] = {}
        self._later: dict[str, list[Entry]] = {}

    def add(self, entry: Entry) -> None:
        """Use an entry's rows, or report them."""
        id, title = first(entry.fields, "id"), first(entry.fields, "title")
        earlier = self._products.get(id)
        if entry.problem:
            self._report(entry.rows, entry.problem, id)
        elif not id:
            self._report(entry.rows, "it has no id" if entry.fields.get("image") else NO_IMAGE, id)
        elif _ROUNDED.fullmatch(id):
            self._report(
                entry.rows, "a spreadsheet has rounded the id; format that column as text and export again", id
            )
        elif earlier is None:
            self._products[id] = self._product(id, entry)
            if "position" in entry.fields:
                self._positions[id] = position(entry.fields)
        elif title and earlier.title and title != earlier.title:
            self._report(entry.rows, f"row {earlier.row} has the same id and another title", id)
        else:
            self._later.setdefault(id, []).append(entry)
            if title and not earlier.title:  # the row with the details need not be the first
                own = self._product(id, entry)
                self._products[id] = replace(own, images=earlier.images, row=earlier.row, rows=earlier.rows)

    def finish(self) -> None:
        """Put the products and the bad rows into the list, in its order."""
        for id, product in self._products.items():
            if id in self._later:
                product = self._joined(product, self._later[id])
            if not product.images:
                self._report(product.rows, NO_IMAGE, id)
                continue
            self._found.products.append(product)
            if product.link and not is_url(product.link):
                self._doubt("a link that does not start with https:// or http:// is not shown on a page", product.row)
            if product.price and is_bare(product.price):
                self._doubt("a price names no currency, which --currency can give", product.row)
        self._found.products.sort(key=lambda product: product.row)
        if reported := {bad.row: bad for bad in self._found.bad_rows}:
            for product in self._found.products:  # a child of two parents may serve one of them
                for row in product.rows:
                    reported.pop(row, None)
        self._found.bad_rows = sorted(reported.values(), key=lambda bad: bad.row)

    def _product(self, id: str, entry: Entry) -> Product:
        fields, row = entry.fields, entry.rows[0]
        title, images = first(fields, "title"), tuple(dict.fromkeys(split_images(fields.get("image", []))))
        if not self._details:
            return Product(id, images, row, title=title or None, rows=entry.rows)
        link, group = first(fields, "link"), first(fields, "group", "parent", "any_group")
        names = [*fields.get("class", ()), *fields.get("category", ()), *fields.get("type", ())]
        if fields.get("listed_in") and "class" not in fields:
            known, expect = self._categories.choose(fields["listed_in"], title)
        else:
            known, expect = self._categories.look_up(names)
        if names and images and not known:
            self._found.unmapped[names[0]] += 1
        if "sale_price" in fields and sale_is_on(fields) is None:
            self._doubt("a sale's dates are unclear, so the regular price is used; write them as 2027-12-31", row)
        if (availability := first(fields, "availability")) and says_yes(availability) is None:
            self._doubt("an availability that is not understood is taken for in stock", row)
        if self._shop_url and link.startswith("/") and not link.startswith("//"):
            link = "/".join(self._shop_url.split("/")[:3]) + link
        details: dict[str, Any] = self._price(entry) | {trait: first(fields, trait) or None for trait in TRAITS}
        return Product(
            id,
            images,
            row,
            group=None if is_nothing(group) or group == "0" else group,
            title=title or None,
            link=None if is_nothing(link) else link,
            in_stock=is_listed(fields) and in_stock(fields),
            category=names[0] if names else None,
            expect=expect,
            rows=entry.rows,
            variant=bool(first(fields, "group", "parent")),
            **details,
        )

    def _joined(self, product: Product, later: list[Entry]) -> Product:
        """A row that says nothing of stock only adds a photo."""
        photos = [(self._positions.get(product.id, float("inf")), [*product.images])]
        photos += [(position(entry.fields), split_images(entry.fields.get("image", []))) for entry in later]
        images = dict.fromkeys(image for _, images in sorted(photos, key=lambda pair: pair[0]) for image in images)
        for entry in later:
            fields = entry.fields
            if (
                not product.in_stock
                and first(fields, "availability", "quantity")
                and is_listed(fields)
                and in_stock(fields)
            ):
                product = replace(product, in_stock=True, **self._price(entry))
        rows = sorted({*product.rows, *(row for entry in later for row in entry.rows)})
        return replace(product, images=tuple(images), row=rows[0], rows=tuple(rows))

    def _price(self, entry: Entry) -> dict[str, Any]:
        """A product's `price` and `amount`, if the entry has a price."""
        if not (price := current_price(entry.fields, self._amounts)):
            return {}
        shown = with_currency(price, (currency := first(entry.fields, "currency")) or self._currency)
        if is_ambiguous(price) and not is_ambiguous(shown):  # its currency has thousandths
            return {"price": shown, "amount": parse_price(shown)}
        if self._amounts.is_open(price, currency):
            self._doubt("the list has both decimal marks, so a price such as 1.299 counts as 1299", entry.rows[0])
        return {"price": shown, "amount": self._amounts.of(price, currency)}

    def _report(self, rows: Iterable[int], reason: str, id: str) -> None:
        self._found.bad_rows += [BadRow(row, reason, id or None) for row in rows]

    def _doubt(self, doubt: str, row: int) -> None:
        self._found.doubts.setdefault(doubt, []).append(row)
