"""`dresscut review`: its API's guards, and its page in a real Chromium against a real server."""

import csv
import io
import json
import os
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from browsing import PHONE, drag, drawn, spot
from PIL import Image
from playwright.sync_api import expect
from serving import listening
from shop_scenes import records
from typer.testing import CliRunner
from wardrobe import BLUE, GREEN, RED, draw, save

from dresscut.batch import Options, cut
from dresscut.batch.storage import LocalFolder
from dresscut.cli import app
from dresscut.web import Settings
from dresscut.web.reviewing import create_review_app

OUT, MARKUP = Path("out"), "<img src=x onerror=alert(1)>"


@pytest.fixture
def start(stand_in, tmp_path, monkeypatch):
    """Cuts a list of three small photos, all flagged, and gives a function that serves a folder."""
    monkeypatch.chdir(tmp_path)
    for name, photo in {"a": draw(top=RED), "b": draw(top=GREEN), "c": draw(top=RED, pants=BLUE)}.items():
        save(Path(f"{name}.png"), photo)
    Path("list.csv").write_text(f"id,image\nA,a.png\n{MARKUP},b.png\nC,c.png\n")
    cut("list.csv", OUT, Options(["cutout", "coco"]))
    with ExitStack() as stack:
        yield lambda out=OUT, **settings: stack.enter_context(
            listening(create_review_app(out, Settings(workers=4, **settings)))
        )


def visit(page, client, name=None):
    page.goto(str(client.base_url))
    page.wait_for_selector("body[data-ready]", state="attached")
    if name:
        page.locator("#photos").get_by_text(name).click()
        expect(page.locator("#name")).to_have_text(name)


def written(client):
    """The verdicts in results.jsonl, once the files have caught up."""
    deadline = time.monotonic() + 30
    while client.get("/api/review?limit=0").json()["writing"] and time.monotonic() < deadline:
        time.sleep(0.05)
    return {line["photo"]: line.get("verdict") for line in records(OUT)}


def erase(page, x, y):
    page.keyboard.press("e")
    drawn(page)
    page.uncheck("#follow")
    drag(page, spot(page, x - 3, y), spot(page, x + 3, y))
    expect(page.locator("#status")).to_have_text("Edit 1: stroke.")


def alpha(name):
    return np.asarray(Image.open(OUT / name))[..., 3]


def test_a_folder_is_reviewed_by_keyboard_alone(page, start):
    visit(page, client := start())
    order = page.locator("#photos .name").all_inner_texts()
    expect(page.locator("#left")).to_have_text("3 left")
    expect(page.locator("#reasons")).to_contain_text("The photo is too small")
    expect(page.locator("#viewer img").first).to_be_visible()
    for key, name in zip("yd", order[1:], strict=True):
        page.keyboard.press(key)
        expect(page.locator("#name")).to_have_text(name)
    page.keyboard.press("e")
    drawn(page)
    label = page.locator("#garments [aria-pressed=true]").inner_text()
    before = alpha(name := order[2].replace(".png", f".{label}.png")).sum()
    for key in ["f", "p", *["ArrowUp"] * (10 if label == "top" else 0), *["ArrowDown"] * (2 * (label != "top"))]:
        page.keyboard.press(key)
    for key in ["Enter", "ArrowRight", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#accept")).to_contain_text("Save")
    page.keyboard.press("y")
    expect(page.locator("#done-title")).to_have_text("Nothing is left to review")
    expect(page.locator("#left")).to_have_text("0 left")
    assert written(client) == dict(zip(order, ["accepted", "rejected", "mended"], strict=True))
    assert alpha(name).sum() < before
    images = [row["image"] for row in csv.DictReader(io.StringIO((OUT / "list.csv").read_text()))]
    assert images["abc".index(order[1][0])] == "" and images.count("") == 1
    page.keyboard.press("u")
    expect(page.locator("#state")).to_have_text("Needs review")
    page.reload()
    expect(page.locator("#photos .name")).to_have_text([order[2], order[0], order[1]])
    page.click("#revert"), page.get_by_role("button", name="Drop", exact=True).click()
    expect(page.locator("#revert")).to_be_hidden()
    assert written(client)[order[2]] is None and alpha(name).sum() == before


def test_no_key_is_lost_while_a_verdict_is_being_saved_and_a_failed_one_is_named(page, start):
    visit(page, client := start())
    order, held = page.locator("#photos .name").all_inner_texts(), []
    page.route("**/verdict", lambda route: held.append(route))
    for key, name in zip("yyud", [order[1], order[2], order[1], order[2]], strict=True):
        page.keyboard.press(key)
        expect(page.locator("#name")).to_have_text(name)
    page.keyboard.press("y")
    expect(page.locator("#done-title")).to_have_text("Saving")
    held.pop(0).abort()
    expect(page.locator("#failure")).to_contain_text(f"Not saved for {order[0]}")
    for _ in range(4):
        while not held:
            page.wait_for_timeout(20)
        held.pop(0).continue_()
    expect(page.locator("#tally")).to_have_text("Needs review: 1 \u00b7 Accepted: 1 \u00b7 Rejected: 1")
    assert written(client) == dict(zip(order, [None, "rejected", "accepted"], strict=True))
    expect(page.locator("#failure")).to_contain_text(order[0])


def test_filters_narrow_the_list_and_names_stay_text(page, start):
    visit(page, start())
    page.select_option("[name=class]", "pants")
    expect(page.locator("#photos .name")).to_have_text(["c.png"])
    page.select_option("[name=class]", ""), page.select_option("[name=reason]", "low-resolution")
    expect(page.locator("#photo-count")).to_have_text("3 photos")
    page.keyboard.press("/"), page.keyboard.type("ONERROR"), page.keyboard.press("Enter")
    expect(page.locator("#photos .name")).to_have_text(["b.png"])
    expect(page.locator("#about")).to_contain_text(f"Product {MARKUP}")
    page.select_option("[name=state]", "rejected")
    expect(page.locator("#done-title")).to_have_text("No photo matches")


def test_the_next_photo_is_ready_before_it_is_asked_for(page, start):
    client = start()
    second = client.get("/api/review").json()["records"][1]
    with page.expect_response(f"**/{second['key']}/open"):
        visit(page, client)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.keyboard.press("j"), page.keyboard.press("m")
    drawn(page)
    assert not [url for url in asked if f"{second['key']}/" in url and "longest=120" not in url]


def test_two_tabs_a_reload_and_a_running_cut_lose_nothing(page, start):
    client, other = start(), page.context.new_page()
    visit(page, client, "a.png"), visit(other, client, "a.png")
    other.route("**/api/review?limit=0", lambda route: route.abort())  # so that it learns nothing until it saves
    other.evaluate("Storage.prototype.getItem = Storage.prototype.setItem = () => null")  # as in another browser
    erase(page, 50, 50), erase(other, 110, 50)
    visit(page, client, "a.png")
    expect(page.locator("#remarks")).to_have_text("It has edits that are not saved.")
    with LocalFolder(str(OUT)).claimed():
        page.keyboard.press("y")
        expect(page.locator("#notes")).to_contain_text("cut is running")
        other.keyboard.press("y")
        expect(other.locator("#failure")).to_contain_text("Your edits now lie on top")
        expect(other.locator("#name")).to_have_text("a.png")
        other.keyboard.press("y")
        expect(other.locator("#status")).to_have_text("a.png: mended.")
        assert alpha("a.top.png")[50, 50] == 255
    assert written(client)["a.png"] == "mended" and alpha("a.top.png")[50, [50, 80, 110]].tolist() == [0, 255, 0]


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_a_phone_mends_by_touch(page, start):
    visit(page, client := start(), "c.png")
    page.tap("#mend"), drawn(page)
    page.touchscreen.tap(*spot(page, 80, 140))
    page.select_option("#label", "skirt"), page.tap("#rename")
    expect(page.locator("#garments [aria-pressed=true]")).to_have_text("skirt")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.tap("#accept")
    expect(page.locator("#left")).to_have_text("2 left")
    assert written(client)["c.png"] == "mended" and (OUT / "c.skirt.png").exists()


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_on_a_phone_reasons_and_notes_are_in_view_and_no_message_covers_a_button(page, start):
    Path("b.png").unlink()
    visit(page, start(), "a.png")
    expect(page.locator("#why")).to_contain_text("low-resolution")
    with LocalFolder(str(OUT)).claimed():
        page.tap("#reject")
        expect(page.locator("#notice")).to_be_in_viewport()
    page.locator("#photos").get_by_text("b.png").tap(), page.tap("#mend")
    expect(page.locator("#failure")).to_contain_text("is no longer at")
    page.wait_for_function(
        "([button, line]) => button.getBoundingClientRect().bottom <= line.getBoundingClientRect().top",
        arg=[page.query_selector(name) for name in ("#accept", "footer")],
    )


def test_what_cannot_be_mended_says_why(page, start):
    Path("a.png").unlink()
    visit(page, start(), "a.png")
    expect(page.locator("#before")).to_contain_text("is no longer at")
    page.keyboard.press("m")
    expect(page.locator("#failure")).to_contain_text("is no longer at")
    expect(page.locator("#after img")).to_be_visible()
    with zipfile.ZipFile(Path(__file__).parents[1] / "batch/version-1.zip") as archive:
        archive.extractall("old")
    visit(page, start("old/out"))
    expect(page.locator("#viewer img")).to_have_count(2)
    page.keyboard.press("m")
    expect(page.locator("#failure")).to_contain_text("run the same dresscut cut once more")


def test_the_guards_are_those_of_serve(start):
    client, bearer = start(token="secret"), {"Authorization": "Bearer secret"}
    assert [client.get(path).status_code for path in ("/", "/api/health", "/api/review")] == [200, 200, 401]
    assert client.get("/api/review", headers={**bearer, "Host": "shop.test"}).status_code == 400
    record = client.get("/api/review", headers=bearer).json()["records"][0]
    path, body = f"/api/review/{record['key']}/verdict", {"verdict": "rejected", "version": record["version"]}
    assert client.post(path, json=body, headers={**bearer, "Origin": "https://shop.test"}).status_code == 403
    assert [client.post(path, json=body, headers=bearer).status_code for _ in range(2)] == [200, 409]
    assert "needs --token" in str(CliRunner().invoke(app, ["review", "out", "--host", "0.0.0.0"]).exception)


def test_only_the_folders_pictures_and_their_photos_are_served(start):
    client = start()
    key = client.get("/api/review?product=a.png").json()["records"][0]["key"]
    assert np.array_equal(
        Image.open(io.BytesIO(client.get(f"/api/review/{key}/pictures/0").content)), Image.open(OUT / "a.top.png")
    )
    for path in [f"{key}/pictures/1", f"{key}/pictures/-1", f"{'0' * 24}/photo", "..%2F..%2Flist.csv", "results.jsonl"]:
        assert client.get(f"/api/review/{path}").status_code == 404
    (OUT / "a.top.png").unlink(), (OUT / "a.top.png").symlink_to(Path("b.png").absolute())
    Path("a.png").unlink(), Path("a.png").symlink_to("b.png")
    assert [client.get(f"/api/review/{key}/{path}").status_code for path in ("pictures/0", "photo")] == [422, 422]
    assert client.get("/api/review?state=good").status_code == 422


def test_a_folder_without_cut_outs_and_an_odd_name_are_shown(start):
    save(Path(os.fsdecode(b"odd/caf\xe9.png")), draw(top=RED))
    cut("odd", "masks", Options("coco"))
    client = start("masks")
    (record,) = json.loads(client.get("/api/review").content)["records"]
    picture = Image.open(io.BytesIO(client.get(f"/api/review/{record['key']}/pictures/0").content))
    assert record["pictures"] == [] and picture.height >= 240
    id = client.post(f"/api/review/{record['key']}/open").json()["id"]
    assert client.post(f"/api/results/{id}", json={"edits": []}).status_code == 200
