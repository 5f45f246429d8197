import os
import uuid

import pytest
from shop_scenes import stand_in


@pytest.fixture
def seen(monkeypatch, tmp_path):
    """The photos that a stand-in for the network is shown, in a test that runs inside its scratch folder."""
    monkeypatch.chdir(tmp_path)
    return stand_in(monkeypatch)


@pytest.fixture(scope="session")
def s3_settings():
    """The variables that lead to a server on loopback: moto's, or a real one whose port is in DRESSCUT_S3_PORT."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    port = os.environ.get("DRESSCUT_S3_PORT") or server.get_host_and_port()[1]
    yield {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    server.stop()


@pytest.fixture
def bucket(s3_settings, monkeypatch):
    """A client and the URL of an empty bucket."""
    import s3fs

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_settings.items():
        monkeypatch.setenv(name, value)
    store = s3fs.S3FileSystem(endpoint_url=s3_settings["AWS_ENDPOINT_URL"], use_listings_cache=False)
    store.mkdir(name := uuid.uuid4().hex)
    return store, f"s3://{name}"
