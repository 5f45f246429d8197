import threading

from dresscut._util.cores import SHARE
from dresscut.parallel import limit_threads, spread


def test_a_limit_inside_another_gives_that_one_back():
    with limit_threads(3):
        with limit_threads(1):
            assert set(spread(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}
        assert SHARE.threads() == 3
        assert spread(str, range(9)) == list("012345678")
    assert SHARE.limit is None
