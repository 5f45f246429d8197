"""`dresscut serve`: the HTTP service and its page."""

from pathlib import Path
from typing import Annotated

import typer

from dresscut.cli._access import ACCESS, AllowHost, Host, Port, Token, check_access
from dresscut.cli._options import Models

_LIMITS = "Limits"


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    catalog: Annotated[Path | None, typer.Option(metavar="FILE", help="Suggest products from this catalogue.")] = None,
    model: Models = None,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    token: Token = None,
    allow_host: AllowHost = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A site whose pages may call it.", rich_help_panel=ACCESS)
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Photos at once. Default: one for each core.", rich_help_panel=_LIMITS)
    ] = None,
    queue: Annotated[int, typer.Option(min=0, help="Requests that may wait.", rich_help_panel=_LIMITS)] = 32,
    max_upload: Annotated[float, typer.Option(min=0.001, help="In MB.", rich_help_panel=_LIMITS)] = 50,
    max_megapixels: Annotated[int, typer.Option(min=1, max=250, rich_help_panel=_LIMITS)] = 120,
    cache: Annotated[int, typer.Option(min=0, help="MB for the page's photos.", rich_help_panel=_LIMITS)] = 512,
    cache_minutes: Annotated[
        float, typer.Option(min=0, help="How long they stay after their last use.", rich_help_panel=_LIMITS)
    ] = 15,
) -> None:
    """Run the HTTP service, with a page for cutting out, correcting and finding products."""
    check_access(host, token)
    from dresscut._util.cores import usable_cores
    from dresscut.parallel import limit_threads
    from dresscut.web import Settings, create_app
    from dresscut.web.server import run
    from dresscut.web.settings import MEGABYTE

    settings = Settings(
        catalog=catalog,
        model=model,
        token=token,
        hosts=[host, *(allow_host or ())],
        origins=allow_origin or (),
        workers=workers or usable_cores(),
        queue=queue,
        upload_bytes=round(max_upload * MEGABYTE),
        pixels=max_megapixels * 10**6,
        cache_bytes=cache * MEGABYTE,
        cache_seconds=60 * cache_minutes,
    )
    with limit_threads(max(1, usable_cores() // settings.workers), network=False):
        run(create_app(settings), host, port)
