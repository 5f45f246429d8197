"""Real clusters on loopback, with the real network."""

import ipaddress
import json
import ntpath
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from manual import ROOT, furnish, run_page
from shop_scenes import outputs, records, save, web_server

from dresscut import DresscutError
from dresscut.batch import Look, Options, cut
from dresscut.batch.cluster import guarded, private_environment
from dresscut.batch.ledger import Ledger
from dresscut.batch.sources import Job
from dresscut.batch.storage import LocalFolder
from dresscut.batch.worker import Worker
from dresscut.photo import read_photo

COUNT = 10
ARGUMENTS = ["--expect", "dress", "--format", "cutout", "--format", "coco", "--quiet"]
TWO_NODES = """
import sys
from ray.cluster_utils import Cluster
cluster = Cluster()
for _ in range(2):
    cluster.add_node(num_cpus=1, object_store_memory=2**27, include_dashboard=False)
cluster.wait_for_nodes()
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@pytest.fixture(scope="module")
def local_run(tmp_path_factory, astronaut):
    root, photo = tmp_path_factory.mktemp("ray"), read_photo(astronaut).rgb[::2, :380:2]
    for index in range(COUNT):
        save(root / "in" / f"{index % 2}/{index // 2}.png", photo[index:])
    (root / "in" / "broken.jpg").write_text("no photo")
    assert cut(root / "in", root / "local", Options(["cutout", "coco"], expect="dress")).ok == COUNT
    return root


@contextmanager
def two_nodes():
    with private_environment() as private:
        environment = {**os.environ, **private}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with psutil.Popen([sys.executable, "-c", TWO_NODES], env=environment, **pipes) as cluster:
            address = cluster.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield cluster, address, environment


def start(source, out, *more, **settings):
    return psutil.Popen([sys.executable, "-m", "dresscut", "cut", source, "-o", out, *ARGUMENTS, *more], **settings)


def wait_for(condition, process):
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)
    return value


def cutters(parent):
    found = []
    for child in parent.children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if "_Cutter" in " ".join(child.cmdline()) else []
    return found


def addresses(parent):
    """Every address on which the processes listen, or to which they are connected."""
    found = set()
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.Error):
            found |= {end.ip for link in process.net_connections("tcp") for end in (link.laddr, link.raddr) if end}
    return {ipaddress.ip_address(address.removeprefix("::ffff:")) for address in found}


def test_a_private_cluster_stays_on_loopback_and_gives_the_local_runs_files(local_run):
    out = local_run / "private"
    cut(local_run / "in/0", out, Options(expect="dress", look=Look("red"), name="0/{stem}.{label}"))
    (retouched := next(out.glob("0/0.*.png"))).write_text("retouched")
    with web_server(lambda request: 404) as (proxy, web_requests):
        environment = {**os.environ, "http_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
        with start(local_run / "in", out, "--ray", "--workers", "1", env=environment, stderr=subprocess.PIPE) as run:
            wait_for((out / "1").exists, run)
            seen = addresses(run)
            errors = run.stderr.read().decode()
    assert seen and all(address.is_loopback for address in seen) and not web_requests
    assert run.returncode == 1 and retouched.read_text() == "retouched" and f"kept {retouched}" in errors
    retouched.unlink()
    assert cut(local_run / "in", out, Options(["cutout", "coco"], expect="dress")).unchanged == COUNT - 1
    assert outputs(out) == outputs(local_run / "local")


def test_the_private_home_folder_holds_on_windows_too(monkeypatch):
    with private_environment() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        assert all(Path(system.expanduser("~/ray_bootstrap_config.yaml")).exists() for system in (ntpath, os.path))


def test_a_ray_without_tokens_starts_no_private_cluster(seen, monkeypatch):
    monkeypatch.setattr("dresscut.batch.cluster.version", lambda name: "2.51.1")
    with pytest.raises(DresscutError, match=r"2\.52"):
        cut(save(Path("a.png")), "out", ray="local")


def test_two_nodes_on_s3_with_a_worker_killed(local_run, bucket):
    store, url = bucket
    store.put(f"{local_run}/in/", f"{url}/in/", recursive=True)
    with (
        two_nodes() as (cluster, address, environment),
        start(f"{url}/in", f"{url}/out", "--ray", address, env=environment) as run,
    ):
        wait_for(lambda: len({worker.ppid() for worker in cutters(cluster)}) == 2, run)
        wait_for(lambda: store.find(f"{url}/out/0"), run)
        cutters(cluster)[0].kill()
        assert len(store.find(f"{url}/out/.dresscut/photos")) < COUNT
    assert run.returncode == 1  # for the broken photo
    store.get(f"{url}/out/", f"{local_run}/s3/", recursive=True)
    ours, theirs = outputs(local_run / "local"), outputs(local_run / "s3")
    assert ours.keys() == theirs.keys() and all(ours[name] == theirs[name] for name in ours if name.endswith(".png"))

    def found(out):
        return sorted((line["photo"].rpartition("/in/")[2], line["status"], line["garments"]) for line in records(out))

    assert found(local_run / "s3") == found(local_run / "local")
    masks = [[mask["segmentation"] for mask in json.loads(run["coco.json"])["annotations"]] for run in (ours, theirs)]
    assert masks[0] == masks[1]


def test_the_manuals_examples(astronaut, labelled, bucket, tmp_path):
    store, url = bucket
    furnish(tmp_path, astronaut, labelled)
    store.pipe_file(f"{url}/photos/a.jpg", astronaut.read_bytes())
    with two_nodes() as (_, address, environment):
        changes = [
            ("s3://shop", url),
            ("/mnt/shop", str(tmp_path)),
            ("10.0.0.5:6379", address),
            (".*--ray auto", rf"RAY_ADDRESS={address} \g<0>"),  # so that it finds no other cluster on this machine
        ]
        run_page(ROOT / "docs/scaling.md", tmp_path, changes, {k: v for k, v in environment.items() if k != "PATH"})
    assert len(records(tmp_path / "on-ray")) == len(records(tmp_path / "on-cluster")) == 3
    assert store.exists(f"{url}/cut/results.jsonl") and store.exists(f"{url}/on-cluster/results.jsonl")


def test_a_photo_that_keeps_killing_its_worker_is_given_up_for_this_run(seen, monkeypatch):
    worker = Worker(Ledger(LocalFolder("out")), Options(), "drawn")
    job = Job("a.png", str(save(Path("a.png"))), "a", "a", "a", "stamp", stem="a")
    with worker.ledger.folder.claimed():
        with monkeypatch.context() as patch:
            patch.setattr("dresscut.segmenter.by_network", lambda *arguments: sys.exit())
            for run in ("earlier", "now", "now"):
                with pytest.raises(SystemExit):
                    guarded(worker, job, run)
            assert "kept dying" in guarded(worker, job, "now")["error"]
        assert guarded(worker, job, "now")["status"] == "ok"
