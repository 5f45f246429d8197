import pytest
from wardrobe import BLUE, GREEN, RED, StandIn, draw

import dresscut


@pytest.fixture
def stand_in(monkeypatch):
    return StandIn(monkeypatch)


@pytest.fixture
def shop(stand_in, tmp_path):
    catalog = dresscut.Catalog(tmp_path / "shop.db")
    for name, colour in {"red": RED, "blue": BLUE, "green": GREEN}.items():
        for kind in ("dress", "top", "pants"):
            id = f"{name}-{kind}"
            catalog.add(
                draw(**{kind: colour}), id, title=f"{name} {kind}", link=f"https://shop.test/{id}", price="9 EUR"
            )
    return catalog
