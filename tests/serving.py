"""A real server for the tests."""

import socket
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import uvicorn


@contextmanager
def listening(app):
    """Runs an ASGI application on a free loopback port, and gives a client for it."""
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        while thread.is_alive() and not server.started:
            time.sleep(0.005)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        yield stack.enter_context(httpx.Client(base_url=address, trust_env=False, timeout=60))
