"""The `dresscut` command. Each module here adds one subcommand, and imports its work only when it runs."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from dresscut.cli import catalog, cut, evaluate, review, search, serve, suggest, teach, train
from dresscut.cli._terminal import escape_unencodable, say
from dresscut.errors import DresscutError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"dresscut {version('dresscut')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Cut garments out of photos, and find catalogue items that look like them."""


for _command in (cut, review, catalog, suggest, search, serve, teach, train, evaluate):
    _command.register(app)


def main() -> None:
    """Run the command line. Bad input ends it with one line on standard error and exit status 1."""
    gc.set_threshold(50_000)  # these two spare a short run from sweeping the libraries' objects again and again
    atexit.register(gc.freeze)
    escape_unencodable()
    try:
        app()
    except (DresscutError, OSError) as error:
        say(f"dresscut: {error}")
        sys.exit(1)
