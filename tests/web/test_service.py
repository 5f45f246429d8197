import io
import re
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict

import httpx
import numpy as np
import pytest
from fastapi import HTTPException
from PIL import Image
from pycocotools import mask as coco
from typer.testing import CliRunner
from wardrobe import BLUE, RED, draw, png

import dresscut
from dresscut._image.encoding import encode
from dresscut.batch import PRESETS, Look, Options, cut_one
from dresscut.catalog.describer import Describer
from dresscut.cli import app
from dresscut.correction import Stroke
from dresscut.correction.patches import revised
from dresscut.photo import read_photo
from dresscut.web import Settings, schemas
from dresscut.web.kept import KeptResults, Upload

OUTFIT = draw(top=RED, pants=BLUE)
FILES = {"file": ("outfit.png", png(OUTFIT))}


def failure(response, status):
    assert (response.status_code, response.json()["status"]) == (status, "failed"), response.text
    return response.json()["error"]


def labels(response):
    return [garment["label"] for garment in response.json()["garments"]]


def test_segment_gives_the_librarys_record_with_coco_masks(serve):
    record = serve().post("/api/segment", files=FILES).json()
    schemas.Segmented.model_validate(record)
    result = dresscut.segment(OUTFIT)
    for entry, garment in zip(record["garments"], result.garments, strict=True):
        assert np.array_equal(coco.decode(entry.pop("segmentation")), garment.mask)
    assert record == {"photo": "outfit.png", **result.record()}


def test_an_option_may_be_in_the_form_or_the_query(serve):
    client = serve()
    for where in ("data", "params"):
        assert "skirt" in labels(client.post("/api/segment", files=FILES, **{where: {"expect": "skirt"}}))
    assert labels(client.post("/api/segment", files=FILES, data={"expect": ""})) == ["top", "pants"]


def test_cutout_is_a_png_of_the_chosen_items(serve):
    client = serve()

    def cutout(**data):
        return np.asarray(Image.open(io.BytesIO(client.post("/api/cutout", files=FILES, data=data).content)))

    assert np.array_equal(cutout(item=["top", "pants"]), dresscut.segment(OUTFIT).cutout())
    assert np.array_equal(cutout(item="top,pants"), cutout())
    assert cutout(item="top")[[50, 140], 80].tolist() == [[*RED, 255], [0, 0, 0, 0]]
    assert cutout(expect="top", crop="true").shape[0] < 85
    assert "shows top, pants" in failure(client.post("/api/cutout", files=FILES, data={"item": "hat"}), 422)


def test_a_cutout_is_the_file_that_cut_writes_with_every_option_and_preset(serve):
    client = serve()
    offered = client.get("/api/options").json()
    assert offered["look"] == asdict(Look()) and list(offered["presets"]) == list(PRESETS)
    id = client.post("/api/segment", files=FILES, data={"keep": "true"}).json()["id"]
    for fields, look in [
        *(({"preset": name}, look) for name, look in PRESETS.items()),
        *(({name: True}, Look(**{name: True})) for name, default in offered["look"].items() if default is False),
        ({"margin": 10, "background": "#102030"}, Look("#102030", crop=True, margin=10)),
        ({"canvas": "90x70", "type": "JPG", "quality": 50}, Look(canvas=(90, 70), type="jpeg", quality=50)),
    ]:
        uploaded = client.post("/api/cutout", files=FILES, data=fields)
        kept = client.post(f"/api/results/{id}/cutout", json=fields)
        written = Image.open(io.BytesIO(cut_one(OUTFIT, Options(look=look))[0]))
        for served in (Image.open(io.BytesIO(answer.content)) for answer in (uploaded, kept)):
            assert np.array_equal(served, written) and served.info == written.info, fields
        assert uploaded.headers["Content-Type"] == f"image/{look.type}"


def test_a_listing_shows_the_wearer_unless_items_are_named(serve, stand_in, monkeypatch):
    def with_skin(*arguments):
        result = stand_in.segment(*arguments)
        return revised(result, regions=[result.regions[0], result.regions[1]._replace(label="skin")])

    monkeypatch.setattr("dresscut.segmenter.by_network", with_skin)
    client = serve()
    for fields, alpha in (({}, 0), ({"listing": True}, 255), ({"listing": True, "item": "top"}, 0)):
        answer = client.post("/api/cutout", files=FILES, data=fields)
        assert Image.open(io.BytesIO(answer.content)).getpixel((80, 140))[3] == alpha


def test_a_part_of_a_kept_photo_and_of_its_cutout_has_the_photos_own_pixels(serve):
    client = serve()
    address = "/api/results/" + client.post("/api/segment", files=FILES, data={"keep": "true"}).json()["id"]
    box, part = [20, 10, 90, 50], np.s_[10:50, 20:90]
    assert np.array_equal(
        Image.open(io.BytesIO(client.get(f"{address}/photo", params={"box": box}).content)), OUTFIT[part]
    )
    cutout = Image.open(io.BytesIO(client.post(f"{address}/cutout", json={"box": box}).content))
    assert np.array_equal(cutout, np.asarray(dresscut.segment(OUTFIT).cutout())[part])
    for bad in ([0, 0, 161, 5], [5, 5, 5, 9], [1, 2]):
        assert "inside the 160 x 240" in failure(client.get(f"{address}/photo", params={"box": bad}), 422)


def test_suggest_follows_the_catalogue_and_passes_on_only_web_links(serve, catalog):
    client = serve(catalog=catalog)
    record = client.post("/api/suggest", files=FILES, data={"item": "top", "thumbnails": "true"}).json()
    (garment,) = schemas.Suggested.model_validate(record).garments
    assert [(match.id, match.link) for match in garment.matches] == [("red", "https://shop.test/red"), ("odd", None)]
    assert garment.matches[0].thumbnail.startswith("data:image/jpeg;base64,")
    dresscut.Catalog(catalog).remove("red")
    garments = client.post("/api/suggest", files=FILES, data={"k": 1}).json()["garments"]
    assert [garment["matches"][0]["id"] for garment in garments] == ["odd", "jeans"]
    with closing(sqlite3.connect(catalog)) as db, db:
        db.execute("UPDATE meta SET descriptor = 'another'")
    assert catalog.name not in failure(client.post("/api/suggest", files=FILES), 503)


def test_filters_and_search_by_words(serve, catalog):
    def suggested(**fields):
        fields |= {"item": "top", "min_score": 0}
        (garment,) = client.post("/api/suggest", files=FILES, data=fields).json()["garments"]
        return [match["id"] for match in garment["matches"]]

    def found(q, **fields):
        answer = schemas.Found.model_validate(client.get("/api/search", params={"q": q, **fields}).json())
        return [match.id for match in answer.matches]

    dresscut.Catalog(catalog).add(draw(top=BLUE), "blue", price="20,50 EUR")
    client = serve(catalog=catalog)
    assert suggested(where="colour=blue") == suggested(exclude=["red", "odd"]) == ["blue"]
    assert suggested(where="colour=blue,green,pattern=plain") == suggested(exclude="red,odd") == ["blue"]
    assert "blue" not in suggested(max_price="20,49") and "blue" in suggested(max_price=21)
    assert found("blue trousers", k=1) == ["jeans"] and found("top", where="colour=red", exclude="odd") == ["red"]
    assert found('" OR * NEAR(') == []
    assert "maxi" in failure(client.get("/api/search", params={"q": "top", "where": "length=long"}), 422)
    assert "--catalog" in failure(serve().get("/api/search?q=top"), 404)


def test_it_cuts_while_an_old_catalogue_is_rebuilt(serve, catalog, stand_in, monkeypatch):
    release, again = threading.Event(), Describer.again
    monkeypatch.setattr(Describer, "again", lambda *arguments: release.wait(60) and again(*arguments))
    stand_in.release = "next"
    client = serve(catalog=catalog)
    refused = client.post("/api/suggest", files=FILES)
    assert "being rebuilt" in failure(refused, 503) and refused.headers["Retry-After"]
    assert client.get("/api/health").json()["rebuilding"] == 0 and client.post("/api/cutout", files=FILES).is_success
    release.set()
    while client.get("/api/health").json()["rebuilding"] is not None:
        time.sleep(0.02)
    assert client.get("/api/search?q=pants").json()["matches"][0]["id"] == "jeans"


def test_bad_input_gets_a_4xx_that_names_the_cause(serve):
    client = serve(pixels=10**6)
    huge = png(np.zeros((1500, 1500), np.uint8))
    multipart = {"Content-Type": "multipart/form-data; boundary=x"}
    for path, request, status, cause in [
        ("segment", {"files": {"file": ("a.jpg", b"text")}}, 422, "cannot read a.jpg"),
        ("segment", {"files": {"file": ("a.png", FILES["file"][1][:300])}}, 422, "truncated"),
        ("segment", {"files": {"file": ("a.png", b"")}}, 422, "empty"),
        ("segment", {"files": {"file": ("a.png", huge)}}, 422, "megapixel"),
        ("segment", {"files": {"photo": FILES["file"]}}, 422, "field named file"),
        ("segment", {"files": {"file": (None, "https://shop.test/a.jpg")}}, 422, "URLs are not fetched"),
        ("segment", {"files": [*FILES.items()] * 2}, 400, "Too many files"),
        ("segment", {"json": {"url": "https://shop.test/a.jpg"}}, 415, "multipart"),
        ("segment", {"content": b"nonsense", "headers": multipart}, 400, "form cannot be read"),
        ("segment", {"files": FILES, "data": {"expect": "gown"}}, 422, "gown"),
        ("segment", {"files": FILES, "data": {"model": "a.model"}}, 422, "model: there is no such field"),
        ("cutout", {"files": FILES, "data": {"person": 3}}, 422, "no person 3"),
        ("cutout", {"files": FILES, "data": {"preset": "shop"}}, 422, "marketplace"),
        ("cutout", {"files": FILES, "data": {"canvas": "big"}}, 422, "1200x1600"),
        ("cutout", {"files": FILES, "data": {"canvas": "12001"}}, 422, "limit of 1 megapixels"),
        ("suggest", {"files": FILES, "data": {"k": 0}}, 422, "k:"),
        ("suggest", {"files": FILES}, 404, "--catalog"),
        ("results/none", {"json": {}}, 404, "expired"),
        ("results/none", {"json": {"edits": [{"action": "add", "garment": 1, "x": "far", "y": 0}]}}, 422, "x:"),
        ("results/none", {"content": b"{", "headers": {"Content-Type": "application/json"}}, 422, "JSON"),
    ]:
        assert cause in failure(client.post(f"/api/{path}", **request), status)


def test_an_upload_is_limited_whether_or_not_it_states_its_length(serve):
    client = serve(upload_bytes=100_000)
    request = client.build_request("POST", "/api/segment", files={"file": ("a.jpg", bytes(200_000))})
    for content in (request.read(), iter([request.read()])):
        response = client.post(
            "/api/segment", content=content, headers={"Content-Type": request.headers["Content-Type"]}
        )
        assert "0.1 MB" in failure(response, 413)


def test_an_upload_never_touches_the_disk(serve, monkeypatch):
    monkeypatch.setattr("tempfile.SpooledTemporaryFile.rollover", lambda self: pytest.fail("written to disk"))
    padded = FILES["file"][1] + bytes(3_000_000)
    assert labels(serve().post("/api/segment", files={"file": ("a.png", padded)})) == ["top", "pants"]


def test_a_stalled_upload_gives_up_its_place(serve):
    client = serve(queue=0, upload_seconds=0.3)
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as stalled:
        head = "POST /api/segment HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x"
        stalled.sendall(f"{head}\r\nContent-Length: 99\r\n\r\n".encode())
        assert stalled.recv(100).startswith(b"HTTP/1.1 408")
    assert client.post("/api/segment", files=FILES).is_success


def test_a_full_queue_answers_503_while_the_worker_is_still_busy(serve, stand_in, monkeypatch):
    entered, release = threading.Event(), threading.Event()

    def slow(*arguments):
        entered.set()
        release.wait(60)
        return stand_in.segment(*arguments)

    monkeypatch.setattr("dresscut.segmenter.by_network", slow)
    client = serve(queue=0)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.post, "/api/segment", files=FILES)
        entered.wait(60)
        refused, health = client.post("/api/segment", files=FILES), client.get("/api/health")
        release.set()
    assert "busy" in failure(refused, 503) and refused.headers["Retry-After"]
    assert health.is_success and first.result().is_success and client.post("/api/segment", files=FILES).is_success


def test_a_foreign_host_or_origin_is_refused_unless_allowed(serve, stand_in):
    strict, told = serve(), serve(hosts=["Cut.test:8000"], origins=["https://Blog.test/"])
    host, origin = {"Host": "cut.test"}, {"Origin": "https://blog.test"}
    assert "--allow-host" in failure(strict.get("/", headers=host), 400)
    for headers in (origin, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
        refused = strict.post("/api/segment", files=FILES, headers=headers)
        assert "--allow-origin" in failure(refused, 403) and "Access-Control-Allow-Origin" not in refused.headers
    assert stand_in.calls == 0
    assert strict.get("/", headers={"Host": "[::1]:80"}).is_success and told.get("/", headers=host).is_success
    allowed = told.post("/api/segment", files=FILES, headers=origin)
    assert allowed.is_success and allowed.headers["Access-Control-Allow-Origin"] == "https://blog.test"
    assert told.options("/api/segment", headers=origin | {"Access-Control-Request-Method": "POST"}).is_success


def test_a_token_guards_everything_but_the_page_the_docs_and_health(serve):
    client = serve(token="s3cret")
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}):
        assert "token" in failure(client.post("/api/segment", files=FILES, headers=headers), 401)
    failure(client.get("/api/results/x/photo"), 401)
    assert client.post("/api/segment", files=FILES, headers={"Authorization": "Bearer s3cret"}).is_success
    assert all(client.get(path).is_success for path in ("/", "/docs", "/widget.js", "/api/health"))


def test_a_network_address_needs_a_token(monkeypatch):
    monkeypatch.delenv("DRESSCUT_TOKEN", raising=False)
    monkeypatch.setattr("dresscut.web.server.run", lambda *arguments: pytest.fail("it would have listened"))
    assert "--token" in str(CliRunner().invoke(app, "serve --host 0.0.0.0").exception)


@pytest.mark.parametrize("settings", [{"token": "two words"}, {"origins": ["blog.test"]}])
def test_a_setting_that_could_never_match_is_refused(settings):
    with pytest.raises(dresscut.DresscutError):
        Settings(**settings)


def test_the_docs_describe_every_endpoint_and_load_nothing_from_elsewhere(serve):
    client = serve()
    paths = client.get("/openapi.json").json()["paths"]
    assert {"/api/segment", "/api/cutout", "/api/suggest", "/api/health"} <= set(paths)
    assert "multipart/form-data" in paths["/api/segment"]["post"]["requestBody"]["content"]
    assert "://" not in client.get("/docs").text


def test_edits_apply_in_order_and_undo_is_a_shorter_list(serve, stand_in):
    client = serve()
    first = client.post("/api/segment", files=FILES, data={"keep": "true"}).json()
    address, (top, pants) = f"/api/results/{first['id']}", (garment["id"] for garment in first["garments"])
    edits = [
        {"action": "rename", "garment": top, "label": "jumpsuit"},
        {"action": "add", "garment": top, "x": 80, "y": 140},
        {"action": "new", "label": "hat", "x": 80, "y": 5},
    ]
    record = client.post(address, json={"edits": edits}).json()
    masks = {garment["label"]: coco.decode(garment["segmentation"]) for garment in record["garments"]}
    assert masks["jumpsuit"][140, 80] and masks["hat"][5, 80]
    assert labels(client.post(address, json={"edits": edits[:1]})) == ["jumpsuit", "pants"]
    assert client.post(address, json={"edits": []}).json() == first and stand_in.calls == 1
    for edit, cause in (({"garment": 99}, "no garment with id 99"), ({"x": 160}, "outside")):
        assert cause in failure(client.post(address, json={"edits": [edits[1] | edit]}), 422)
    outside = {"action": "new", "label": "hat", "x": 1e9, "y": 5}
    assert "outside" in failure(client.post(address, json={"edits": [outside]}), 422)
    small = client.post(f"{address}/cutout", json={"garment": pants, "longest": 60})
    assert Image.open(io.BytesIO(small.content)).size == (40, 60)
    assert client.delete(address).status_code == 204
    failure(client.get(f"{address}/photo"), 404)


def test_strokes_merging_and_discarding_say_whether_they_changed_anything(serve):
    client = serve()
    first = client.post("/api/segment", files=FILES, data={"keep": "true"}).json()
    top, pants = (garment["id"] for garment in first["garments"])

    def after(*edits):
        record = client.post(f"/api/results/{first['id']}", json={"edits": edits}).json()
        schemas.Segmented.model_validate(record)
        masks = {garment["id"]: coco.decode(garment["segmentation"]) for garment in record["garments"]}
        return record["changed"], record["edited"], masks

    stroke = {"action": "stroke", "garment": top, "points": [[40, 100], [120, 100]], "radius": 4}
    changed, edited, masks = after(stroke)
    mended = dresscut.correct(dresscut.segment(OUTFIT), "top", Stroke(stroke["points"], 4))
    assert (changed, edited) == (True, top) and np.array_equal(masks[top], mended.mask("top"))
    assert not after(stroke, stroke)[0] and not after({"action": "add", "garment": top, "x": 80, "y": 50})[0]
    assert not after(stroke, stroke | {"add": False})[2][top][100].any()
    assert not after(stroke | {"points": [[80, 140]], "add": False, "wearer": True})[2][pants][140, 80]
    assert list(after({"action": "merge", "garment": pants, "other": top})[2]) == [pants]
    assert list(after({"action": "discard", "garment": pants})[2]) == [top]
    _, edited, masks = after({"action": "new", "label": "top", "x": 80, "y": 140})
    assert edited == top and masks[top][140, 80] and set(masks) <= {top, pants}


def test_the_cache_is_bounded_and_expires_after_the_last_use(stand_in):
    now = [0]
    kept, upload = KeptResults(800_000, 60, lambda: now[0]), Upload("a", dresscut.segment(OUTFIT), None)
    evicted, used, idle = (kept.keep(upload) for _ in range(3))
    for now[0] in (50, 100):
        assert kept.upload(used) == upload
    for id in (evicted, idle):
        with pytest.raises(HTTPException, match="expired"):
            kept.edited(id)
    with pytest.raises(HTTPException, match="too large"):
        KeptResults(1000, 60).keep(upload)


def test_an_idle_service_frees_what_has_expired(serve, monkeypatch):
    photos = []
    keep = KeptResults.keep
    monkeypatch.setattr(
        KeptResults, "keep", lambda self, upload: photos.append(weakref.ref(upload.result)) or keep(self, upload)
    )
    serve(cache_seconds=0.05).post("/api/segment", files=FILES, data={"keep": "true"})
    deadline = time.monotonic() + 30
    while photos[0]() is not None and time.monotonic() < deadline:
        time.sleep(0.05)
    assert photos[0]() is None


def test_the_command_serves_the_real_network_on_loopback(astronaut, tmp_path):
    photo = np.asarray(Image.open(astronaut))
    dresscut.Catalog(tmp_path / "shop.db").add(photo, "red", expect="dress")
    command = [sys.executable, "-m", "dresscut", "serve", "--port", "0", "--catalog", tmp_path / "shop.db"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            answer = httpx.post(
                f"{address}/api/suggest?expect=dress", files={"file": png(photo)}, trust_env=False, timeout=60
            )
        finally:
            server.terminate()
    assert answer.json()["garments"][0]["matches"][0]["id"] == "red"


def test_cut_outs_keep_their_photos_source_type(serve):
    client, kind = serve(), "trainedAlgorithmicMedia"
    files = {"file": encode(draw(top=RED), "png", source_type=kind)}
    id = client.post("/api/segment", files=files, data={"keep": True}).json()["id"]
    answers = [client.post("/api/cutout", files=files, data={"type": type}) for type in ("png", "webp", "jpeg")]
    answers += [client.post(f"/api/results/{id}/cutout", json=body) for body in ({}, {"longest": 100, "crop": True})]
    assert [read_photo(answer.content).source_type for answer in answers] == [kind] * 5


def test_a_first_edit_can_keep_a_listings_tidying(serve):
    client, photo = serve(), draw(top=RED)
    photo[200:203, 8:11] = RED  # a scrap
    record = client.post("/api/segment", files={"file": encode(photo)}, data={"keep": True}).json()
    stroke = {
        "action": "stroke",
        "garment": record["garments"][0]["id"],
        "points": [[80, 50]],
        "radius": 5,
        "add": False,
    }

    def shown(*edits):
        answer = client.post(f"/api/results/{record['id']}/cutout", json={"listing": True, "edits": edits})
        return (read_photo(answer.content).alpha[[201, 50], [9, 80]] > 127).tolist()

    assert [shown(), shown(stroke), shown({**stroke, "tidy": True})] == [[False, True], [True, False], [False, False]]
