import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from dresscut.attributes.values import WIDTH, slot_of
from dresscut.catalog import index
from dresscut.catalog.filters import Filters
from dresscut.catalog.product import Description, Product, Shot
from dresscut.catalog.store import Descriptor, Store

NAMES = st.sampled_from("abcdefgh")
ACTIONS = st.sampled_from(["put", "put", "put", "hide", "reprice", "remove"])
MODEL = Descriptor("d")


class Nearest:
    """Ranks by distance, with a rough ranking that is exact, or blind."""

    def __init__(self, vector, blind=False):
        self.vector, self.blind = vector, blind

    def rough(self, shelf, block):
        return np.zeros(len(block.numbers)) if self.blind else self.keys(shelf, block, slice(None))

    def keys(self, shelf, block, chosen):
        return 1 / (1 + np.square(block.vectors[chosen] - self.vector).sum(axis=1))

    def score(self, key):
        return key


def shots(vectors, length="maxi"):
    seen = np.eye(WIDTH)[slot_of("length", length)]
    return [Shot(str(row), b"t", b"p", Description.of(row, seen)) for row in vectors]


def found(search, ranking, kind, k=1, **filters):
    with search.view(MODEL, 8) as view:
        return [match.id for match in view.best(ranking, [(kind, True)], k, 0, Filters(**filters), False)]


@settings(max_examples=12)
@given(st.lists(st.tuples(ACTIONS, NAMES), min_size=8, max_size=25), st.integers(1, 6), st.booleans(), st.booleans())
def test_search_agrees_with_brute_force_while_the_file_changes(steps, k, blind, filtered):
    random = np.random.default_rng(0)
    filters = {"where": {"length": "maxi"}, "max_price": 7, "exclude": "a"} if filtered else {}
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.multiple(index, _BLOCK_ROWS=4, _MERGED_SHARE=1, _SHORTLIST=2, _SAMPLE_STEP=2),
    ):
        store = Store(Path(folder, "shop.db"))
        search, stored, prices, hidden = index.Index(store), {}, {}, set()
        for action, id in steps:
            if action == "put" or (id in stored and action == "reprice"):
                photos = [Shot(digest) for digest in store.find(id)[1]]
                if action == "put":
                    stored[id] = random.normal(size=(random.integers(1, 7), 8)).astype(np.float16)
                    photos = shots(stored[id], "mini" if id == "b" else "maxi")
                prices[id] = int(random.integers(10))
                store.put(MODEL, [(Product(id, price=f"{prices[id]},00 €", kind="top"), photos)])
                hidden.discard(id)
            elif id in stored and action == "hide":
                store.hide([id])
                hidden.add(id)
            elif id in stored:
                store.remove([id])
                del stored[id]
            query = random.normal(size=8)
            allowed = (id for id in stored.keys() - hidden if not filtered or (id not in "ab" and prices[id] <= 7))
            exact = sorted(allowed, key=lambda id: np.square(stored[id] - query).sum(axis=1).min())
            assert found(search, Nearest(query, blind), "top", k, **filters) == exact[:k]


def test_a_file_that_is_swapped_for_another_is_read_again(tmp_path):
    for name in ("old", "new"):
        Store(tmp_path / name).put(MODEL, [(Product(name, kind=name), shots(np.ones((1, 8))))])
    search = index.Index(Store(tmp_path / "old"))
    assert [found(search, Nearest(np.ones(8)), kind) for kind in ("old", "new")] == [["old"], []]
    (tmp_path / "new").replace(tmp_path / "old")
    assert [found(search, Nearest(np.ones(8)), kind) for kind in ("old", "new")] == [[], ["new"]]
