"""The page, the API's docs and the publisher's snippet, in one real Chromium against one real server."""

import base64
import io
import re
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from browsing import PHONE, choose, drag, drawn, spot
from PIL import Image
from playwright.sync_api import expect
from pycocotools import mask as coco
from serving import listening
from starlette.staticfiles import StaticFiles
from typer.testing import CliRunner
from wardrobe import BLUE, GREEN, RED, draw, png, save

from dresscut import Catalog
from dresscut.batch import PRESETS, Options, cut_one
from dresscut.cli import app
from dresscut.web import Settings, create_app

MARKUP = "<img src=x onerror=alert(1)>"
SEND_FILE = """([kind, data]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], `${kind}.png`));
    const options = { bubbles: true, dataTransfer: transfer, clipboardData: transfer };
    document.body.dispatchEvent(kind === "drop" ? new DragEvent(kind, options) : new ClipboardEvent(kind, options));
}"""


def file(name, content):
    return {"name": name, "mimeType": "image/png", "buffer": content if isinstance(content, bytes) else png(content)}


OUTFIT = file("<b>outfit.png", draw(top=RED, pants=BLUE))


class Server:
    """Keeps its port while the application behind it is replaced, as when a service is started again."""

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            await self.app(scope, receive, send)

    def start(self, **settings):
        self.app = create_app(Settings(workers=2, **settings))


@pytest.fixture(scope="module")
def port():
    with listening(server := Server()) as client:
        server.address = str(client.base_url)
        yield server


@pytest.fixture
def server(port, stand_in):
    port.start()
    return port


def visit(page, server, *files):
    page.goto(server.address)
    page.wait_for_selector("body[data-ready]", state="attached")
    if files:
        page.set_input_files("#files", files)
        drawn(page)


def downloaded(page, start=None):
    with page.expect_download() as download:
        (start or page.locator("#download").click)()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def pixels(page, start=None):
    return np.asarray(Image.open(io.BytesIO(downloaded(page, start)[1])))


def on_canvas(page, pane, point):
    """The colour that a pane shows at a point of the screen."""
    return page.locator(pane).evaluate(
        """async (canvas, [x, y]) => {
            await new Promise(requestAnimationFrame);
            const { left, top } = canvas.getBoundingClientRect();
            return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data].slice(0, 3);
        }""",
        point,
    )


def test_what_is_downloaded_is_what_is_shown(page, server):
    visit(page, server, OUTFIT)
    expect(page.locator("#photos .name")).to_have_text(["<b>outfit.png"])
    expect(page.locator("#flags")).to_contain_text("low-resolution")
    page.mouse.click(*spot(page, 80, 140))
    expect(page.locator("#garments [aria-pressed=true]")).to_have_text("pants")
    assert pixels(page)[[50, 140], 80].tolist() == [[0, 0, 0, 0], [*BLUE, 255]]
    for name, colour in (("Black", [0, 0, 0]), ("White", [255, 255, 255])):
        choose(page, name)
        drawn(page, "#result")
        assert [on_canvas(page, "#result", spot(page, 80, y, pane="#result")) for y in (50, 140)] == [colour, [*BLUE]]
        assert pixels(page)[[50, 140], 80].tolist() == [colour, [*BLUE]]
    page.select_option("#preset", "marketplace")
    listing = cut_one(OUTFIT["buffer"], Options(look=PRESETS["marketplace"]))[0]
    assert downloaded(page) == ("_b_outfit.listing.jpg", listing)
    page.get_by_label("Size").last.fill("300x200")
    page.keyboard.press("Tab")
    assert pixels(page).shape == (200, 300, 3)


def test_many_photos_come_as_one_archive_even_from_a_service_that_keeps_few(page, server):
    server.start(cache_bytes=900_000)
    photos = [OUTFIT, file("é.png", draw(dress=GREEN)), file("É.PNG", draw(dress=RED)), file("wall.png", draw())]
    visit(page, server, *photos)
    expect(page.locator("#photos .quiet")).to_have_text(["top", "dress", "dress", "No garment found"])
    page.keyboard.press("j")
    expect(page.locator("#garments button")).to_have_text(["dress"])
    drawn(page)
    page.keyboard.press("e")
    page.mouse.click(*spot(page, 80, 100))
    page.select_option("#content", "each")
    archive = zipfile.ZipFile(io.BytesIO(downloaded(page, page.locator("#download-all").click)[1]))
    assert archive.namelist() == ["_b_outfit.top.png", "_b_outfit.pants.png", "é.dress.png", "É.dress-2.png"]
    middles = [Image.open(archive.open(name)).getpixel((80, 100)) for name in archive.namelist()[2:]]
    assert middles == [(0, 0, 0, 0), (*RED, 255)] and archive.testzip() is None
    expect(page.locator("#status")).to_have_text("Downloaded 4 pictures. Nothing to cut out in wall.png.")
    page.select_option("#expect", "skirt")
    expect(page.locator("#photos .quiet")).to_have_text(["skirt", "dress, downloaded", "skirt", "No garment found"])


def test_clicks_names_undo_and_redo_even_after_the_service_has_forgotten_the_photo(page, server):
    visit(page, server, OUTFIT)
    garments, status = page.locator("#garments button"), page.locator("#status")
    choose(page, "Add")
    page.mouse.click(*spot(page, 80, 50))
    expect(status).to_have_text("That click changed nothing.")
    expect(page.locator("#undo")).to_be_disabled()
    page.mouse.click(*spot(page, 80, 140))
    assert pixels(page)[140, 80, 3] == 255
    server.start()
    page.click("#undo")
    expect(garments).to_have_text(["top", "pants"])
    page.click("#merge")
    expect(garments).to_have_text(["top"])
    page.select_option("#label", "jumpsuit")
    page.click("#rename")
    expect(garments).to_have_text(["jumpsuit"])
    choose(page, "New")
    page.select_option("#new-label", "jumpsuit")
    page.mouse.click(*spot(page, 10, 230))
    expect(status).to_have_text("Edit 3: new garment.")
    for key in ("Control+z",) * 3 + ("Control+Shift+z",):
        page.locator("#photo").press(key)
    expect(status).to_have_text("Redid the merge.")
    assert pixels(page)[[50, 140, 230], [80, 80, 10], 3].tolist() == [255, 255, 0]
    page.click("#discard")
    expect(page.locator("#none")).to_be_visible()


def test_zoomed_in_the_photos_own_pixels_show_and_the_brush_mends_single_ones(page, server):
    rgb = np.full((3000, 2000, 3), 255, np.uint8)
    rgb[300:1400, 500:1500], rgb[1490:1510:2, 990:1010] = RED, (210, 220, 230)
    visit(page, server, file("large.png", rgb))
    middle = np.array(spot(page, 999.5, 1499.5, (2000, 3000)))
    page.click("#zoom")
    for _ in range(7):
        page.keyboard.press("+")
    expect(page.locator("#zoom")).to_have_text("1600%")
    drawn(page)
    assert [on_canvas(page, "#photo", [*middle + np.array([8, down])]) for down in (8, 24)] == [
        [210, 220, 230],
        [255] * 3,
    ]
    drag(page, middle, middle + np.array([32, 0]))
    choose(page, "Brush")
    page.uncheck("#follow")
    page.fill("#size", "2")
    with page.expect_request(re.compile(r"/results/[^/]+$")) as stroke:
        drag(page, middle + 8, middle + np.array([8 + 5 * 16, 8]))
    record = page.request.post(stroke.value.url, data=stroke.value.post_data_json | {"masks": True}).json()
    mask = coco.decode(record["garments"][0]["segmentation"])
    assert np.argwhere(mask[1450:]).tolist() == [[50, x] for x in range(998, 1004)]


def test_mends_outlast_a_reload_and_a_moved_file_and_closing_asks(page, server, tmp_path):
    visit(page, server, save(tmp_path / "look.png", draw(top=RED)))
    (tmp_path / "look.png").unlink()
    other = page.context.new_page()
    visit(other, server)
    drawn(other)
    choose(page, "Erase")
    drag(page, spot(page, 50, 50), spot(page, 110, 50))
    expect(other.locator("#undo")).to_be_enabled()
    other.close()
    server.start()
    visit(page, server)
    page.click("#close")
    expect(page.get_by_role("dialog")).to_contain_text("look.png has edits that you have not downloaded")
    page.get_by_role("button", name="Cancel").click()
    assert pixels(page)[[50, 80], 80, 3].tolist() == [0, 255]
    page.click("#close")
    expect(page.locator("#welcome")).to_be_visible()
    visit(page, server)
    page.set_input_files("#files", OUTFIT)
    expect(page.locator("#photos .name")).to_have_text([OUTFIT["name"]])


def test_edits_are_set_aside_when_another_model_finds_other_garments(page, server, stand_in, monkeypatch):
    visit(page, server, OUTFIT)
    page.click("#discard")
    expect(page.locator("#photos .quiet")).to_have_text("pants, mended")
    monkeypatch.setattr("dresscut.segmenter.by_network", lambda photo, *_: stand_in.segment(photo, "dress"))
    server.start()
    visit(page, server)
    expect(page.locator("#failure")).to_contain_text("its edits are undone")
    expect(page.locator("#garments button")).to_have_text(["dress", "pants"])
    expect(page.locator("#redo")).to_be_enabled()


def test_everything_works_by_keyboard(page, server):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    page.on("filechooser", lambda chooser: chooser.set_files(OUTFIT))  # early, since listening takes a moment to start
    visit(page, server)
    press("Tab")
    expect(page.locator("#choose")).to_be_focused()
    press("Enter")
    drawn(page)
    press("g", "a", "p", *["ArrowUp"] * 10, "Enter")
    assert pixels(page, lambda: press("d"))[[60, 140], 80, 3].tolist() == [255, 255]
    press("Control+z")
    expect(page.locator("#garments button")).to_have_text(["top", "pants"])
    press("b", "Enter", "ArrowLeft", "ArrowLeft", "Enter")
    assert pixels(page, lambda: press("d"))[[58, 58, 30], [70, 80, 80], 3].tolist() == [255, 255, 0]
    press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Follow edges")


@pytest.mark.parametrize("page", [PHONE], indirect=True, ids=["phone"])
def test_on_a_phone_one_finger_works_and_two_zoom(page, server, catalog):
    def touch(*steps):
        for number, points in enumerate([*steps, []]):
            type = "touchEnd" if not points else "touchMove" if number else "touchStart"
            fingers = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(points)]
            session.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": fingers})

    server.start(catalog=catalog)
    session = page.context.new_cdp_session(page)
    visit(page, server, OUTFIT | {"name": "long" * 40 + ".png"})
    expect(page.locator("#matches li")).not_to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    choose(page, "Erase")
    touch([spot(page, 50, 50)], [spot(page, 80, 50)], [spot(page, 110, 50)])
    expect(page.locator("#status")).to_have_text("Edit 1: stroke.")
    before = int(page.locator("#zoom").inner_text()[:-1])
    touch(*([spot(page, 80 - gap, 80), spot(page, 80 + gap, 80)] for gap in (20, 30, 40)))
    assert int(page.locator("#zoom").inner_text()[:-1]) == pytest.approx(2 * before, rel=0.05)
    assert pixels(page)[[50, 80, 80], [80, 60, 100], 3].tolist() == [0, 255, 255]


@pytest.mark.parametrize("page", [PHONE], indirect=True, ids=["phone"])
def test_each_bad_file_stays_beside_its_cause_and_good_ones_are_taken(page, server, monkeypatch):
    monkeypatch.setattr("dresscut.photo.find_spec", lambda name: None)
    server.start(upload_bytes=100_000)
    visit(page, server)
    bad = [file(f"{MARKUP}.jpg", b"text"), file("empty.png", b""), file("huge.png", bytes(200_000))]
    for _ in range(2):
        page.set_input_files("#files", bad)
        expect(page.locator("#errors b")).to_have_text([one["name"] for one in bad])
    causes = [re.compile("GIF or HEIC file.$"), "The file is empty.", "The file is too large: the limit is 0.1 MB."]
    expect(page.locator("#errors li > span")).to_have_text(causes)
    expect(page.locator("#errors li").last).to_be_in_viewport()
    page.evaluate(SEND_FILE, ["drop", base64.b64encode(OUTFIT["buffer"]).decode()])
    page.evaluate(SEND_FILE, ["paste", base64.b64encode(png(draw())).decode()])
    expect(page.locator("#photos .name")).to_have_text(["drop.png", "paste.png"])
    page.get_by_label("Dismiss empty.png").click()
    expect(page.locator("#errors li")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_service_that_hangs_shows_as_work_and_then_as_a_timeout(page, server, monkeypatch):
    page.clock.install()
    visit(page, server, OUTFIT)
    drawn(page, "#result")
    page.keyboard.press("Control+z")
    expect(page.locator("#status")).to_have_text("There is nothing to undo.")
    release = threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr("dresscut.web.editing.kept_record", lambda *arguments: release.wait(60))
        page.click("#merge")
        expect(page.locator("#busy")).to_contain_text("Editing")
        expect(page.locator("#status")).to_be_empty()
        page.clock.fast_forward(31_000)
        expect(page.locator("#failure")).to_have_text("The service did not answer in 30 seconds.")
    release.set()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#garments button")).to_have_text(["top"])
    expect(page.locator("#failure")).to_be_empty()


def test_a_wrong_token_is_named_and_the_question_can_be_cancelled(page, server):
    def enter(token):
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")

    server.start(token="s3cret")
    visit(page, server)
    enter("wrong")
    expect(page.get_by_text("That token is wrong.")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#failure")).to_have_text("The service needs its token.")
    page.set_input_files("#files", OUTFIT)
    enter("s3cret")
    expect(page.locator("#garments button")).to_have_text(["top", "pants"])


def test_suggestions_appear_once_the_service_has_a_catalogue(page, server, catalog):
    visit(page, server, OUTFIT, file("dress.png", draw(dress=GREEN)))
    expect(page.locator("#products")).to_be_hidden()
    server.start(catalog=catalog)
    expect(page.locator("#matches .title")).to_have_text(["Red top", MARKUP])
    expect(page.locator("#matches a")).to_have_attribute("href", "https://shop.test/red")
    expect(page.locator("#matches")).to_contain_text("<b>1</b>")
    page.keyboard.press("j")
    expect(page.locator("#products-note")).to_have_text("Nothing similar.")


def test_a_long_title_can_be_read_whole(page, server, catalog):
    title = "Red organic cotton top with a boat neck, three-quarter sleeves and mother-of-pearl buttons, petite"
    Catalog(catalog).add(draw(top=RED), "red", title=title)
    server.start(catalog=catalog)
    visit(page, server, OUTFIT)
    expect(shown := page.locator("#matches .title").first).to_have_text(title)
    assert shown.evaluate("text => text.scrollWidth <= text.clientWidth && text.scrollHeight <= text.clientHeight")


def test_products_can_be_searched_and_filtered(page, server, catalog):
    titles = page.locator("#matches .title")
    server.start(catalog=catalog)
    visit(page, server)
    page.fill("#words", "top")
    expect(titles).to_have_count(2)
    page.get_by_label("Leave out Red top").click()
    expect(titles).to_have_text([MARKUP])
    page.get_by_text("Filters (1)").click()
    page.select_option("[name=colour]", "blue")
    expect(page.locator("#products-note")).to_have_text("Nothing found with these filters.")
    page.fill("#words", "")
    page.set_input_files("#files", OUTFIT)
    expect(page.locator("#attributes")).to_contain_text("red, plain")
    expect(page.locator("#products-note")).to_have_text("Nothing similar with these filters.")
    page.click("#clear-filters")
    expect(titles.first).to_have_text("Red top")


def test_the_widget_of_the_service_shows_products_beside_a_photo(page, server, catalog):
    server.start(catalog=catalog)
    html = '<script src="widget.js" defer></script><img src="look.png" data-dresscut>'
    page.route("**/article", lambda route: route.fulfill(content_type="text/html", body=html))
    page.route("**/look.png", lambda route: route.fulfill(content_type="image/png", body=png(draw(top=RED))))
    page.goto(f"{server.address}/article")
    expect(page.get_by_role("link", name="Red top")).to_have_attribute("href", "https://shop.test/red")


def test_the_forms_of_the_docs_work_as_they_open(page, server, catalog):
    server.start(catalog=catalog)
    page.goto(f"{server.address}/docs")
    for path, items in (("segment", []), ("cutout", []), ("cutout", ["top", "pants"]), ("suggest", [])):
        form = page.locator(f".opblock:has([data-path='/api/{path}'])")
        if not items:
            form.locator(".opblock-summary-control").click()
            form.get_by_role("button", name="Try it out").click()
            form.locator("[type=file]").set_input_files(OUTFIT)
        for item in items:
            form.get_by_role("button", name=re.compile("Add .*item")).click()
            form.locator(".json-schema-form-item input").last.fill(item)
            expect(form.locator("[data-property-name=item] .parameter__empty_value_toggle input")).to_be_disabled()
            page.wait_for_timeout(500)  # the field takes its text only after a pause
        with page.expect_response(f"**/api/{path}") as answer:
            form.get_by_role("button", name="Execute").click()
        assert answer.value.ok, answer.value.text()
        if path == "cutout":
            expect(form.locator(".live-responses-table img")).to_have_js_property("naturalWidth", 160)
    form = page.locator(".opblock:has([data-path='/api/search'])")
    form.locator(".opblock-summary-control").click()
    form.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/api/search?*") as answer:
        form.get_by_role("button", name="Execute").click()
    assert answer.value.ok, answer.value.text()


def test_the_documented_snippet_puts_suggestions_beside_a_photo(page, server, catalog, tmp_path):
    site = tmp_path / "site"
    save(site / "photos/look.jpg", draw(top=RED))
    CliRunner().invoke(app, ["suggest", str(catalog), str(site / "photos"), "-o", str(site / "suggestions")])
    manual = (Path(__file__).parents[2] / "docs/suggestions.md").read_text(encoding="utf-8")
    (site / "index.html").write_text(re.search(r"```html\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    server.app = StaticFiles(directory=site, html=True)
    page.goto(server.address)
    expect(page.locator("aside > *")).to_have_text(["Red top 9 EUR", f"{MARKUP} <b>1</b>"])
    expect(page.locator("aside [href]")).to_have_attribute("href", "https://shop.test/red")
    page.wait_for_function("[...document.querySelectorAll('aside img')].every((image) => image.naturalWidth > 0)")
    photo, aside = (page.locator(selector).bounding_box() for selector in ("figure > img", "aside"))
    assert aside["x"] >= photo["x"] + photo["width"]
