import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from dresscut._util import cores
from dresscut._util.cores import SHARE
from dresscut.network import load_network


@pytest.mark.parametrize(("count", "under_way", "threads"), [(2, 0, 2), (2, 1, 2), (2, 2, 1), (8, 4, 8), (8, 5, 1)])
def test_a_lone_photo_gets_every_core_and_many_get_one_each(monkeypatch, count, under_way, threads):
    monkeypatch.setattr(cores, "usable_cores", lambda: count)
    meeting = threading.Barrier(under_way + 1, timeout=60)

    def photo():
        with SHARE.task():
            with SHARE.task():  # as a request's call of segment is
                pass
            meeting.wait(), meeting.wait()

    with ThreadPoolExecutor(8) as pool:
        for _ in range(under_way):
            pool.submit(photo)
        meeting.wait()
        given = SHARE.threads()
        meeting.wait()
    assert given == threads
    assert SHARE.threads() == count


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
    ],
)
def test_a_containers_quota_counts(monkeypatch, tmp_path, files, count):
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(8), raising=False)
    monkeypatch.setattr(cores, "_CGROUP", tmp_path)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}\n")
    assert cores.usable_cores() == count


def test_blas_has_one_thread_until_the_last_photo_ends_and_then_the_hosts_number():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if "numpy" in library["filepath"]}

    with threadpool_limits(2):
        with SHARE.task():
            with SHARE.task():
                assert threads() == {1}
            assert threads() == {1}
        assert threads() == {2}


def test_the_networks_idle_threads_do_not_spin():
    options = load_network()._session().get_session_options()
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"
