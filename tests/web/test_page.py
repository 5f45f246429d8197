"""The page and the publisher's snippet, in a real Chromium."""

import base64
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from starlette.staticfiles import StaticFiles
from typer.testing import CliRunner
from wardrobe import BLUE, RED, draw, png, save

from dresscut.cli import app

OUTFIT = {"name": "<b>outfit.png", "mimeType": "image/png", "buffer": png(draw(top=RED, pants=BLUE))}
MARKUP = "<img src=x onerror=alert(1)>"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SEND_FILE = """([kind, data]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], `${kind}.png`));
    const options = { bubbles: true, dataTransfer: transfer, clipboardData: transfer };
    document.body.dispatchEvent(kind === "drop" ? new DragEvent(kind, options) : new ClipboardEvent(kind, options));
}"""

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser, listen):
    """A page that may raise no error, show no alert, break no content policy and load nothing from elsewhere."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog) or dialog.dismiss())
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda r: re.match(r"(blob:)?http://127\.0\.0\.1:|data:", r.url) or faults.append(r.url))
        yield page
    assert faults == []


def open_outfit(page, client):
    page.goto(str(client.base_url))
    page.set_input_files("#files", OUTFIT)
    expect(page.locator("#garments button")).to_have_text(["top", "pants"])


def click_photo(page, x, y):
    box = page.locator("#stage").bounding_box()
    page.locator("#stage").click(position={"x": x / 160 * box["width"], "y": y / 240 * box["height"]})


def downloaded(page, start):
    with page.expect_download() as download:
        start()
    with Image.open(download.value.path()) as image:
        return download.value.suggested_filename, np.asarray(image)


def test_pick_view_download_and_see_suggestions(page, serve, catalog):
    open_outfit(page, serve(catalog=catalog))
    expect(page.locator(".tag")).to_have_text(["top", "pants"])
    expect(page.locator("#photos button")).to_have_text(["<b>outfit.png"])
    expect(page.locator("#matches .title")).to_have_text(["Red top", MARKUP])
    expect(page.locator("#matches a")).to_have_attribute("href", "https://shop.test/red")
    expect(page.locator("#matches")).to_contain_text("<b>1</b>")
    click_photo(page, 80, 140)
    expect(page.locator("#matches .title")).to_have_text(["jeans"])
    expect(page.get_by_alt_text("The pants, cut out")).to_be_visible()
    for name, colour in (("Black", "rgb(0, 0, 0)"), ("White", "rgb(255, 255, 255)")):
        page.get_by_text(name, exact=True).click()
        expect(page.locator("#backdrop")).to_have_css("background-color", colour)
    name, pixels = downloaded(page, page.get_by_text("Download PNG").click)
    assert name.endswith("outfit.pants.png") and pixels[[50, 140], 80].tolist() == [[0, 0, 0, 0], [*BLUE, 255]]


def test_correct_rename_and_undo_even_after_the_service_has_forgotten_the_photo(page, serve):
    client = serve()
    with page.expect_response("**/api/segment") as uploaded:
        open_outfit(page, client)
    download = page.get_by_text("Download PNG").click
    page.get_by_text("Add", exact=True).click()
    click_photo(page, 80, 140)
    assert downloaded(page, download)[1][140, 80, 3] == 255
    client.delete(f"/api/results/{uploaded.value.json()['id']}")
    page.get_by_text("Remove", exact=True).click()
    click_photo(page, 80, 50)
    assert downloaded(page, download)[1][[50, 140], 80, 3].tolist() == [0, 255]
    page.select_option("#label", "jumpsuit")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator("#garments [aria-pressed=true]")).to_have_text("jumpsuit")
    for _ in range(3):
        page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert downloaded(page, download)[1][[50, 140], 80, 3].tolist() == [255, 0]


def test_everything_works_by_keyboard(page, serve):
    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.goto(str(serve().base_url))
    with page.expect_file_chooser() as chooser:
        tab_to("#choose")
        page.keyboard.press("Enter")
    chooser.value.set_files(OUTFIT)
    expect(page.locator("#cutout")).to_be_visible()
    tab_to("#garments button:last-child")
    page.keyboard.press("Enter")
    expect(page.locator("#garments [aria-pressed=true]:focus")).to_have_text("pants")
    tab_to("[name=tool]")
    page.keyboard.press("ArrowRight")
    tab_to("#stage")
    for key in ["ArrowUp"] * 10 + ["Enter"]:
        page.keyboard.press(key)
    tab_to("#download")
    assert downloaded(page, lambda: page.keyboard.press("Enter"))[1][60, 80, 3] == 255
    page.keyboard.press("Control+z")
    assert downloaded(page, lambda: page.keyboard.press("Enter"))[1][60, 80, 3] == 0


def test_dropped_and_pasted_photos_are_taken_and_a_bad_one_is_explained(page, serve):
    page.goto(str(serve().base_url))
    page.evaluate(SEND_FILE, ["drop", base64.b64encode(OUTFIT["buffer"]).decode()])
    page.evaluate(SEND_FILE, ["paste", base64.b64encode(png(draw())).decode()])
    expect(page.locator("#photos button")).to_have_text(["drop.png", "paste.png"])
    expect(page.locator("#none")).to_be_visible()
    page.get_by_text("New", exact=True).click()
    page.select_option("#new-label", "hat")
    click_photo(page, 80, 50)
    expect(page.locator("#garments [aria-pressed=true]")).to_have_text("hat")
    page.set_input_files("#files", {"name": f"{MARKUP}.jpg", "mimeType": "image/jpeg", "buffer": b"text"})
    expect(page.get_by_role("alert")).to_contain_text(f"cannot read {MARKUP}.jpg")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#garments button")).to_have_text(["top", "pants"])


def test_it_fits_a_phone_and_asks_for_the_token(page, serve, catalog):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(str(serve(catalog=catalog, token="s3cret").base_url))
    page.set_input_files("#files", OUTFIT | {"name": "long" * 40 + ".png"})
    page.get_by_label("Token", exact=True).fill("s3cret")
    page.keyboard.press("Enter")
    expect(page.locator("#matches li")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_documented_snippet_puts_suggestions_beside_a_photo(page, listen, catalog, tmp_path):
    site = tmp_path / "site"
    save(site / "photos/look.jpg", draw(top=RED))
    CliRunner().invoke(app, ["suggest", str(catalog), str(site / "photos"), "-o", str(site / "suggestions")])
    manual = (Path(__file__).parents[2] / "docs/suggestions.md").read_text(encoding="utf-8")
    (site / "index.html").write_text(re.search(r"```html\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    page.goto(str(listen(StaticFiles(directory=site, html=True)).base_url))
    expect(page.locator("aside > *")).to_have_text(["Red top 9 EUR", f"{MARKUP} <b>1</b>"])
    expect(page.locator("aside [href]")).to_have_attribute("href", "https://shop.test/red")
    page.wait_for_function("[...document.querySelectorAll('aside img')].every((image) => image.naturalWidth > 0)")
    photo, aside = (page.locator(selector).bounding_box() for selector in ("figure > img", "aside"))
    assert aside["x"] >= photo["x"] + photo["width"]
