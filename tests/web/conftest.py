import socket
import threading
import time
from contextlib import ExitStack

import httpx
import pytest
import uvicorn
from wardrobe import BLUE, RED, StandIn, draw

from dresscut import Catalog
from dresscut.web import Settings, create_app


@pytest.fixture
def stand_in(monkeypatch):
    return StandIn(monkeypatch)


@pytest.fixture
def catalog(stand_in, tmp_path):
    shop = Catalog(tmp_path / "shop.db")
    shop.add(draw(top=RED), "red", title="Red top", link="https://shop.test/red", price="9 EUR")
    markup = "<img src=x onerror=alert(1)>"
    shop.add(draw(top=(170, 40, 50)), "odd", title=markup, link="javascript:alert(1)", price="<b>1</b>")
    shop.add(draw(pants=BLUE), "jeans")
    return shop.store.path


@pytest.fixture
def listen():
    """Runs an ASGI application on a free loopback port, and gives a client for it."""
    with ExitStack() as stack:

        def start(app):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            while thread.is_alive() and not server.started:
                time.sleep(0.005)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx.Client(base_url=address, trust_env=False, timeout=60))

        yield start


@pytest.fixture
def serve(stand_in, listen):
    return lambda **settings: listen(create_app(Settings(**settings)))
