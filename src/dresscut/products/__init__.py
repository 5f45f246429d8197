"""Shops' product lists: exports of Shopify, WooCommerce and Magento, Google Merchant feeds and plain tables."""

from dresscut.products.categories import Categories
from dresscut.products.images import ImageFinder
from dresscut.products.lists import BadRow, Product, ProductList
from dresscut.products.prices import parse_price
from dresscut.products.reader import is_product_list, read_products
from dresscut.products.writer import ListCopy, rewrite_list

__all__ = [
    "BadRow",
    "Categories",
    "ImageFinder",
    "ListCopy",
    "Product",
    "ProductList",
    "is_product_list",
    "parse_price",
    "read_products",
    "rewrite_list",
]
