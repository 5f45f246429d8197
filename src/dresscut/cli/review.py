"""`dresscut review`."""

from pathlib import Path
from typing import Annotated

import typer

from dresscut.cli._access import AllowHost, Host, Port, Token, check_access
from dresscut.cli._terminal import say

_EXPORT = "Open no page, but write the accepted and mended photos there as a label folder."
_CACHE = 1500  # MB, for the photo in hand and the next, even if they are large
_LEAST_WORKERS = 4  # so that a verdict never waits behind the photos that are being made ready


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command(no_args_is_help=True)(review)


def review(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A folder that dresscut cut has written.")],
    export: Annotated[Path | None, typer.Option(metavar="FOLDER", help=_EXPORT)] = None,
    port: Port = 8001,
    host: Host = "127.0.0.1",
    token: Token = None,
    allow_host: AllowHost = None,
) -> None:
    """Look through a folder's results in the browser, and accept, reject or mend each."""
    if export is not None:
        return _export(folder, export)
    check_access(host, token)
    from dresscut._util.cores import usable_cores
    from dresscut.web.reviewing import create_review_app
    from dresscut.web.server import run
    from dresscut.web.settings import MEGABYTE, Settings

    hosts, workers = [host, *(allow_host or ())], max(_LEAST_WORKERS, usable_cores())
    settings = Settings(token=token, hosts=hosts, workers=workers, cache_bytes=_CACHE * MEGABYTE)
    run(create_review_app(folder, settings), host, port)


def _export(folder: str, target: Path) -> None:
    from dresscut.review import export_labels

    exported = export_labels(folder, target)
    for problem in exported.skipped:
        say(f"dresscut: left out {problem}")
    for note in exported.notes:
        say(f"dresscut: {note}")
    print(f"{exported.count} exported, {len(exported.skipped)} left out")
    raise typer.Exit(1 if exported.skipped else 0)
