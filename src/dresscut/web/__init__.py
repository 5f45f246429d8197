"""The HTTP service and its page. Needs the `serve` extra."""

from dresscut.web.app import create_app
from dresscut.web.settings import Settings

__all__ = ["Settings", "create_app"]
