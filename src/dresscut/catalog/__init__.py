"""A shop's products, and the search for those that look like a garment in a photo."""

from dresscut.catalog.core import Catalog
from dresscut.catalog.matches import Match

__all__ = ["Catalog", "Match"]
