"""The options that say who may reach a command's web server."""

from ipaddress import ip_address
from typing import Annotated

import typer

from dresscut.errors import DresscutError, require_extra

ACCESS = "Access"

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")]
Host = Annotated[
    str, typer.Option(help="The address to listen on. Any but loopback needs a token.", rich_help_panel=ACCESS)
]
Token = Annotated[
    str | None, typer.Option(envvar="DRESSCUT_TOKEN", help="What clients must send.", rich_help_panel=ACCESS)
]
AllowHost = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A name by which clients reach the service.", rich_help_panel=ACCESS),
]


def check_access(host: str, token: str | None) -> None:
    """Raise an error unless a server is installed and may listen on this address."""
    if not token and not _is_loopback(host):
        raise DresscutError(f"--host {host} opens the service to a network, so it needs --token or DRESSCUT_TOKEN")
    require_extra("serve", "fastapi", "uvicorn", "python_multipart", "cachetools", "fastapi_offline")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
