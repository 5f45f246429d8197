"""A network file whose settings or heads are damaged gives a usable network or one line."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from damage import result_or_one_line, spoiled_bytes, spoiled_documents
from hypothesis import given
from hypothesis import strategies as st

from dresscut import DresscutError
from dresscut.names import GARMENTS
from dresscut.network.metadata import CHECKSUM_KEY, checksum
from dresscut.network.session import HEAD_KEY, METADATA_KEY, SHIPPED, Network, load_network
from dresscut.teaching.classifier import unpack_usual


@pytest.fixture(scope="module")
def stored():
    metadata = load_network()._session().get_modelmeta().custom_metadata_map
    return {key: text for key, text in metadata.items() if key != CHECKSUM_KEY}


def opened(metadata):
    """The shipped network with other metadata, without loading its weights again."""

    class Changed(Network):
        def _session(self):
            return SimpleNamespace(get_modelmeta=lambda: SimpleNamespace(custom_metadata_map=metadata))

    return Changed(SHIPPED)


def test_odd_settings(stored):
    settings = json.loads(stored[METADATA_KEY])
    settings["usual"] = dict([*settings["usual"].items()][:1])
    for spoiled in spoiled_documents(settings):
        with result_or_one_line(SHIPPED.name):
            network = opened({METADATA_KEY: json.dumps(spoiled)})
            weights = np.array([network.settings["weights"][name] for name in GARMENTS], np.float32)
            assert weights.shape == (len(GARMENTS), 4) and np.isfinite(weights).all()
            assert 0 <= network.settings["dress"] <= 1 and network.identity.isprintable()
            unpack_usual(network.settings["usual"], None, 1)


@given(st.data())
def test_a_damaged_head_is_refused_or_reads_as_it_was(stored, data):
    key = data.draw(st.sampled_from(sorted(key for key in stored if key.startswith(HEAD_KEY))))
    text = data.draw(spoiled_bytes(stored[key].encode())).decode("latin-1")
    with result_or_one_line(SHIPPED.name):
        name = key.removeprefix(HEAD_KEY)
        np.testing.assert_equal(opened({**stored, key: text}).heads[name], load_network().heads[name])


def test_the_checksum_notices_what_is_well_formed_but_not_as_it_was_written(stored):
    signed = {**stored, CHECKSUM_KEY: checksum(stored)}
    assert opened(signed).heads
    with pytest.raises(DresscutError, match="damaged"):
        opened({**signed, f"{HEAD_KEY}quality": stored[f"{HEAD_KEY}clicks"]})
