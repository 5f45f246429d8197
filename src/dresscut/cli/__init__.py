"""The `dresscut` command. Each module here adds one subcommand, and imports its work only when it runs."""

import pkgutil
import sys
from importlib import import_module

import typer

from dresscut.errors import DresscutError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _root() -> None:
    """Cut garments out of photos, and find catalogue items that look like them."""


for _module in pkgutil.iter_modules(__path__):
    if not _module.name.startswith("_"):
        import_module(f"{__name__}.{_module.name}").register(app)


def main() -> None:
    """Run the command line. Bad input ends it with one line on standard error and exit status 1."""
    try:
        app()
    except (DresscutError, OSError) as error:
        print(f"dresscut: {error}", file=sys.stderr)
        sys.exit(1)
