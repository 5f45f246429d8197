"""Listening on a port."""

import socket
import sys

import uvicorn
from starlette.types import ASGIApp

from dresscut.errors import DresscutError


def run(app: ASGIApp, host: str, port: int) -> None:
    """Serve until interrupted, after printing the address."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise DresscutError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    print(f"dresscut is at {address} and its API's docs are at {address}/docs", file=sys.stderr, flush=True)
    # No access log: its paths would hold the ids of kept photos.
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=10)
    uvicorn.Server(config).run([listener])
