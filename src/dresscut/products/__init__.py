"""Shops' product lists: Shopify exports, Google Merchant feeds and plain CSV files."""

from dresscut.products.categories import Categories
from dresscut.products.images import ImageFinder
from dresscut.products.reader import BadRow, Product, ProductList, is_product_list, read_products

__all__ = ["BadRow", "Categories", "ImageFinder", "Product", "ProductList", "is_product_list", "read_products"]
