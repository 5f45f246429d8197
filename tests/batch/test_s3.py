from pathlib import Path

import pytest
from shop_scenes import encoded, figure, outputs, records, save

from dresscut.batch import Options, cut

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
