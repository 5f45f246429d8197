import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dresscut.catalog import index
from dresscut.catalog.store import Product, Shot, Store

NAMES = st.sampled_from("abcdefgh")
STEPS = st.lists(st.tuples(st.sampled_from(["put", "put", "put", "hide", "show", "remove"]), NAMES), max_size=25)


def shots(vectors):
    return [Shot(str(row), b"t", b"p", row.astype(index.STORED_TYPE).tobytes()) for row in vectors]


@given(STEPS, st.integers(1, 6))
def test_search_agrees_with_brute_force_while_the_file_changes(steps, k):
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, patch.object(index, "_BLOCK_ROWS", 4):
        store = Store(Path(folder, "shop.db"))
        search, stored, hidden = index.Index(store), {}, set()
        for action, id in steps:
            if action == "put":
                stored[id] = random.normal(size=(random.integers(1, 7), 8)).astype(np.float16)
                store.put("d", [(Product(id, kind="top"), shots(stored[id]))])
                hidden.discard(id)
            elif id in stored and action == "show":
                store.put("d", [(Product(id, kind="top"), [Shot(digest) for digest in store.find(id)[1]])])
                hidden.discard(id)
            elif id in stored and action == "hide":
                store.hide([id])
                hidden.add(id)
            elif id in stored:
                store.remove([id])
                del stored[id]
            query = random.normal(size=8)
            exact = sorted(stored.keys() - hidden, key=lambda id: np.square(stored[id] - query).sum(axis=1).min())
            (hits,) = search.search("d", [(query, [("top", True)])], k)
            assert [hit.product.id for hit in hits] == exact[:k]


def test_a_file_that_is_swapped_for_another_is_read_again(tmp_path):
    for name in ("old", "new"):
        Store(tmp_path / name).put("d", [(Product(name, kind=name), shots(np.ones((1, 8))))])
    search = index.Index(Store(tmp_path / "old"))
    queries = [(np.ones(8), [(kind, True)]) for kind in ("old", "new")]
    assert list(map(len, search.search("d", queries, 1))) == [1, 0]
    (tmp_path / "new").replace(tmp_path / "old")
    assert list(map(len, search.search("d", queries, 1))) == [0, 1]
