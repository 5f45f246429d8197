import zipfile
from pathlib import Path

import pytest
from shop_scenes import encoded, figure, outputs, records, save

from dresscut import DresscutError
from dresscut.batch import Look, Options, Watcher, cut, lock
from dresscut.batch.storage import RemoteFolder

OPTIONS = Options(["cutout", "coco"], items="top")


def test_a_bucket_gives_what_a_folder_gives_and_resumes(seen, bucket):
    store, url = bucket
    for name in ("a.png", "sub/a.png", "sub/été #1?.PNG", ".hidden.png"):
        save(Path("in", name))
    Path("in/notes.txt").write_text("no photo")
    for name, data in outputs(Path("in")).items():
        store.pipe_file(f"{url}/in/{name}", data)
    cut("in", "local", OPTIONS)
    seen.clear()
    assert cut(f"{url}/in/", f"{url}/in/cut", OPTIONS).ok == 3
    assert cut(f"{url}/in", f"{url}/in/cut", OPTIONS).unchanged == len(seen) == 3
    root = f"{url[5:]}/in/cut/"
    remote = {name.removeprefix(root): store.cat_file(name) for name in store.find(root) if "/." not in name}
    local = outputs(Path("local"))
    assert remote.keys() == local.keys() and all(remote[name] == local[name] for name in local if ".top." in name)
    assert remote["results.jsonl"].count(b"\n") == 3

    store.pipe_file(f"{url}/in/a.png", encoded(figure(2)))
    store.rm_file(f"{url}/in/cut/sub/a.top.png")
    assert cut(f"{url}/in", f"{url}/in/cut", OPTIONS).unchanged == 1 and store.exists(f"{url}/in/cut/a.top-2.png")


def test_one_object_and_a_missing_one(seen, bucket):
    store, url = bucket
    store.pipe_file(f"{url}/a.png", encoded(figure()))
    summary = cut([f"{url}/a.png", f"{url}/none"], "out", OPTIONS)
    assert (summary.ok, summary.failed) == (1, 1) and records(Path("out"))[0]["files"] == ["a.top.png"]


def test_outputs_beside_their_photos_are_not_inputs(seen, bucket):
    store, url = bucket
    store.pipe_file(f"{url}/a.png", encoded(figure()))
    assert [cut(url, url, OPTIONS).ok for _ in range(2)] == [1, 1]


def test_a_store_that_cannot_be_written_ends_the_run_with_its_name(seen, bucket):
    with pytest.raises(OSError, match="s3://"):
        cut(save(Path("a.png")), bucket[1].upper().replace("S3", "s3") + "!")


def test_uploads_have_their_content_type(seen, bucket):
    store, url = bucket
    cut(save(Path("a.png")), url, Options(["cutout", "coco", "mask"], "top", look=Look(type="webp")))
    names = ["a.top.webp", "a.top-mask.png", "doubtful.jpg", "coco.json", "results.jsonl"]
    types = ["image/webp", "image/png", "image/jpeg", "application/json", "application/jsonl"]
    assert [store.info(f"{url}/{name}")["ContentType"] for name in names] == types


def test_edited_objects_stay_and_a_renamed_prefix_is_recognised(seen, bucket):
    store, url = bucket
    store.pipe_file(f"{url}/in/a.png", encoded(figure()))
    cut(f"{url}/in", f"{url}/out", OPTIONS)
    for name in ("a.top.png", "coco.json"):
        store.pipe_file(f"{url}/out/{name}", b"edited")
    store.mv(f"{url}/in/a.png", f"{url}/photos/a.png")
    summary = cut(f"{url}/photos", f"{url}/out", Options(OPTIONS.formats, "top", look=Look("white")))
    assert summary.kept == {"a.top.png": "a.top.new.png", "coco.json": "coco.new.json"}
    assert all(store.cat_file(f"{url}/out/{name}") == b"edited" for name in summary.kept)
    assert store.cat_file(f"{url}/out/results.jsonl").count(b"\n") == 1


def test_a_version_1_folder_in_a_bucket(seen, bucket):
    store, url = bucket
    with zipfile.ZipFile(Path(__file__).with_name("version-1.zip")) as archive:
        for name in archive.namelist():
            if name.startswith("masks/") and (data := archive.read(name)):
                store.pipe_file(f"{url}/{name}", data.replace(b'"../in', f'"{url}/in'.encode()))
        store.pipe_file(f"{url}/in/a.png", archive.read("in/a.png"))
        mask = archive.read("masks/a.top-mask.png")
    moved = cut(f"{url}/in", f"{url}/masks", Options(items="skirt")).moved
    assert store.cat_file(f"{url}/masks/{moved['a.top-mask.png']}") == mask
    assert not store.exists(f"{url}/masks/a.top-mask.png")


def test_a_second_run_into_a_busy_prefix_is_refused(seen, bucket, monkeypatch):
    class Second(Watcher):
        def start(self, count, notes):
            with pytest.raises(DresscutError, match="another run is writing"):
                cut("a.png", url)

    store, url = bucket
    monkeypatch.setattr(lock, "RENEWAL", 0.2)
    assert cut(save(Path("a.png")), url, OPTIONS, watcher=Second()).ok == len(seen) == 1
    assert not store.find(f"{url}/.dresscut/leases")


def test_of_two_runs_that_start_together_one_is_refused(seen, bucket, monkeypatch):
    store, url = bucket
    store.pipe_file(f"{url}/.dresscut/leases/1", b"made just after the other run had looked")
    monkeypatch.setattr(lock._Lease, "_wait", lambda lease: {})
    with pytest.raises(DresscutError, match="another run is writing"):
        cut(save(Path("a.png")), url)


def test_a_dead_runs_lock_expires(seen, bucket, monkeypatch):
    store, url = bucket
    store.pipe_file(f"{url}/.dresscut/leases/1", b"of a run that was killed")
    monkeypatch.setattr(lock, "EXPIRY", 0.5)
    assert cut(save(Path("a.png")), url, OPTIONS).ok == 1 and not store.find(f"{url}/.dresscut/leases")


def test_a_run_that_has_lost_its_lock_stops(seen, bucket, monkeypatch):
    class Sleeper(Watcher):
        def start(self, count, notes):
            store.pipe_file(f"{url}/.dresscut/leases/2", b"of the run that took over")
            monkeypatch.setattr(lock, "EXPIRY", 0)

    store, url = bucket
    with pytest.raises(DresscutError, match="taken over"):
        cut(save(Path("a.png")), url, watcher=Sleeper())
    assert not seen and store.exists(f"{url}/.dresscut/leases/2")


def test_an_edit_of_the_same_size_is_named_and_untouched_objects_are_not_read(seen, bucket, monkeypatch):
    store, url = bucket
    cut(save(Path("a.png")), url, options := Options(["cutout", "mask"], "top"))
    store.pipe_file(f"{url}/a.top.png", store.cat_file(f"{url}/a.top.png")[::-1])
    read, content = [], RemoteFolder.content
    monkeypatch.setattr(RemoteFolder, "content", lambda folder, name: read.append(name) or content(folder, name))
    summary = cut("a.png", url, options)
    assert (summary.unchanged, summary.kept) == (1, {"a.top.png": None}) and "a.top-mask.png" not in read
