import pytest
from shop_scenes import stand_in


@pytest.fixture
def seen(monkeypatch, tmp_path):
    """The photos that a stand-in for the network is shown, in a test that runs inside its scratch folder."""
    monkeypatch.chdir(tmp_path)
    return stand_in(monkeypatch)
