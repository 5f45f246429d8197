import re
from contextlib import ExitStack

import pytest
from browsing import DESK
from serving import listening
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
def serve(stand_in):
    """Starts a service with some settings, and gives a client for it."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(listening(create_app(Settings(**settings))))


@pytest.fixture
def page(request, browser):
    """A page that may raise no error, show no alert, break no content policy and load nothing from elsewhere."""
    faults = []
    with browser.new_context(**getattr(request, "param", DESK)) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: faults.append(dialog) or dialog.dismiss())
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        context.on("request", lambda r: re.match(r"(blob:)?http://127\.0\.0\.1:|data:", r.url) or faults.append(r.url))
        yield context.new_page()
    assert faults == []
