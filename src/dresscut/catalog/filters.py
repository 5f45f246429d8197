"""Which products may be offered."""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real

import numpy as np

from dresscut.attributes import VALUES
from dresscut.catalog.block import Block, code_table
from dresscut.catalog.currencies import ANY, currencies
from dresscut.catalog.vocabulary import AGE_GROUPS
from dresscut.errors import DresscutError
from dresscut.names import check_name
from dresscut.products import parse_price

FILTERS = VALUES | {"age_group": AGE_GROUPS}
"""What `where` can ask for. A product without an age group counts as an adult's."""

Where = Mapping[str, str | Iterable[str]] | None
MaxPrice = float | Decimal | str | None
Exclude = str | Iterable[str] | None


class Filters:
    """Checks the three filters of `Catalog.suggest`, and applies them."""

    def __init__(self, where: Where = None, max_price: MaxPrice = None, exclude: Exclude = None) -> None:
        if not isinstance(where, Mapping | None):
            raise DresscutError(f'where must map attributes to values, as in {{"length": "maxi"}}, got {where!r}')
        self.where = dict(_condition(name, values) for name, values in (where or {}).items())
        self.max_price = None if max_price is None else _amount(max_price)
        self.currencies = currencies(max_price) if isinstance(max_price, str) else ANY
        self.exclude = frozenset(map(product_id, () if exclude is None else _listed(exclude)))

    def test(self, adults_only: bool = False) -> Callable[[Block], np.ndarray]:
        """What gives a bool for each row of a block: whether it passes `where` and `max_price`.

        adults_only: unless `where` names an age group, leave out children's products.
        """
        where = ({"age_group": ["adult"]} if adults_only else {}) | self.where
        met = code_table({name: np.isin(FILTERS[name], values) for name, values in where.items()}) == len(where)

        def passing(block: Block) -> np.ndarray:
            passes = block.present & met.take(block.codes)
            if self.currencies != ANY:
                passes &= block.currencies & self.currencies != 0
            return passes if self.max_price is None else passes & (block.amounts <= self.max_price)

        return passing


def parse_where(conditions: Iterable[str]) -> dict[str, list[str]]:
    """`where` from texts such as "length=maxi" and "colour=red,pink". The values of one attribute are alternatives."""
    where: dict[str, list[str]] = {}
    for condition in conditions:
        name, equals, text = condition.partition("=")
        if not equals:
            raise DresscutError(f"expected ATTRIBUTE=VALUE, got {condition!r}; choose from {', '.join(FILTERS)}")
        name, values = _condition(name, text.split(","))
        where.setdefault(name, []).extend(values)
    return where


def product_id(id: object) -> str:
    """A product's id as text, or an error."""
    if not isinstance(id, str | Integral) or not str(id).strip():
        raise DresscutError(f"a product's id must be text that is not empty, got {id!r}")
    return str(id)


def _condition(name: object, values: object) -> tuple[str, list[str]]:
    name, listed = str(name).strip().lower(), [str(value).strip().lower() for value in _listed(values)]
    check_name(name, list(FILTERS), "attribute")
    for value in listed or [""]:
        check_name(value, FILTERS[name], name)
    return name, listed


def _listed(values: object) -> list:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def _amount(price: object) -> float:
    amount = None
    if isinstance(price, str) and not price.lstrip().startswith("-"):
        amount = parse_price(price)
    elif isinstance(price, Real | Decimal) and not isinstance(price, bool):
        amount = float(price)
    if amount is None or not amount >= 0:
        raise DresscutError(f"max_price must be an amount of 0 or more, such as 80 or '79,90', got {price!r}")
    return amount
