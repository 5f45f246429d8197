"""The publisher's widget, in a real Chromium."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect
from serving import listening
from shop_scenes import web_server
from typer.testing import CliRunner
from wardrobe import BLACK, BLUE, RED, YELLOW, draw, save

from dresscut import Catalog
from dresscut.cli import app
from dresscut.web import Settings, create_app

MARKUP = "<img src=x onerror=alert(1)>"
TYPES = {".html": "text/html", ".js": "text/javascript"}
SCRIPT = '<script src="suggestions/widget.js" defer></script>'


@pytest.fixture
def visit(browser, stand_in, tmp_path, monkeypatch):
    """Opens some HTML, or a file, on a phone, beside a published folder. Nothing may fail, alert or leave the host."""
    monkeypatch.chdir(tmp_path)
    shop = Catalog("shop.db")
    shop.add(draw(top=RED), "odd", title=MARKUP, link="javascript:alert(1)", price="<b>1</b>")
    for number in range(4):
        shop.add(draw(top=(195 - number, 30, 40)), f"top{number}", title="Top " * 40, link="https://shop.test/top")
    shop.add(draw(pants=BLUE), "jeans", link="https://shop.test/jeans")
    for name in ("look.jpg", "50% #1/a&b.jpg"):
        save(tmp_path / "photos" / name, draw(top=RED, pants=BLUE))
    save(tmp_path / "photos/unlike.jpg", draw(top=YELLOW, stripes=BLACK))
    assert CliRunner().invoke(app, "suggest shop.db photos").exit_code == 0

    def answer(handler):
        path = tmp_path / unquote(handler.path[1:])
        if not path.is_file():
            return 404
        handler.send_response(200)
        handler.send_header("Content-Type", TYPES.get(path.suffix, "application/octet-stream"))
        handler.end_headers()
        handler.wfile.write(path.read_bytes())

    faults = []
    with web_server(answer) as (address, _), browser.new_context(viewport={"width": 360, "height": 700}) as context:
        page, hosts = context.new_page(), [address, "data:"]
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(tuple(hosts)) or faults.append(request.url))

        def open_page(html="", file="page.html"):
            (tmp_path / "page.html").write_text(f"<!doctype html><body style='font-family: cursive'>{html}")
            page.goto(f"{address}/{file}")
            return page

        open_page.page, open_page.address, open_page.hosts = page, address, hosts
        yield open_page
    assert not faults


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_manuals_lines_give_marks_and_strips_that_fit_a_phone_and_work_by_keyboard(visit):
    manual = (Path(__file__).parents[2] / "docs/widget.md").read_text()
    page = visit(re.search("```html\n(.*?)```", manual, re.S)[1])
    expect(page.get_by_role("button")).to_have_count(2)
    expect(page.get_by_role("listitem")).to_have_count(5)
    odd = page.locator("a", has_text=MARKUP)
    assert odd.get_attribute("href") is None and "<b>1</b>" in odd.inner_text()
    assert odd.evaluate("link => getComputedStyle(link).fontFamily") == "cursive"
    expect(odd.locator("img")).not_to_have_js_property("naturalWidth", 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    for keys in (["Tab", "Tab", "Enter"], ["ArrowLeft", "ArrowRight"]):
        for key in keys:
            page.keyboard.press(key)
        expect(page.get_by_role("button", name="top", pressed=False)).to_be_visible()
        expect(page.get_by_role("listitem")).to_have_text(["jeans"])
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="jeans")).to_be_focused()


@pytest.mark.parametrize(
    ("style", "scale", "left"),
    [
        ("width: 240px; margin-left: 50px", 1.5, 50),
        ("width: 300px; height: 240px; object-fit: contain", 1, 70),
        ("width: 160px; border: 10px solid; margin-top: -10px; float: right", 1, 174),
    ],
)
def test_marks_lie_on_their_garments_wherever_the_photo_does(visit, tmp_path, style, scale, left):
    page = visit(f'{SCRIPT}<a href="#"><img src="photos/look.jpg" data-dresscut="suggestions/look.jpg.json"></a>')
    expect(page.get_by_role("button")).to_have_count(2)
    page.locator("a > img[data-dresscut]").evaluate("(image, style) => image.style = style", style)
    page.evaluate(
        "new Promise(done => setTimeout(() => requestAnimationFrame(() => requestAnimationFrame(done)), 100))"
    )
    rgb = draw(top=RED, pants=BLUE)
    for garment in json.loads((tmp_path / "suggestions/look.jpg.json").read_text())["garments"]:
        x, y = garment["point"]
        assert tuple(rgb[y, x]) == {"top": RED, "pants": BLUE}[garment["label"]]
        place = centre(page.get_by_role("button", name=garment["label"]))
        assert place == pytest.approx((8 + left + x * scale, 8 + y * scale), abs=2)


def test_nothing_shows_where_nothing_is_similar_and_images_may_come_and_go(visit):
    names = ("unlike.jpg.json", "absent.json", "widget.js")
    page = visit(2 * SCRIPT + "".join(f'<img src="photos/look.jpg" data-dresscut="suggestions/{n}">' for n in names))
    page.locator("body > img").last.evaluate("image => image.dataset.dresscut = 'suggestions/look.jpg.json'")
    expect(page.get_by_role("button")).to_have_count(2)
    expect(page.locator("dresscut-suggestions")).to_have_count(1)
    page.locator("body > img").last.evaluate("image => image.remove()")
    expect(page.locator("dresscut-suggestions")).to_have_count(0)


def test_the_example_page_works_whatever_the_photos_are_called(visit):
    expect(visit(file="suggestions/example.html").get_by_role("button")).to_have_count(4)


@pytest.mark.parametrize("allowed", [True, False])
def test_without_a_file_the_photo_goes_to_a_real_service_on_another_origin(visit, allowed):
    settings = Settings(catalog="shop.db", origins=[visit.address] if allowed else [])
    with listening(create_app(settings)) as client:
        visit.hosts.append(service := str(client.base_url).rstrip("/"))
        images = "".join(f'<img src="photos/look.jpg" data-dresscut="{url}">' for url in ("", f"{service}/api/suggest"))
        html = f'<script src="{service}/widget.js" defer></script>{images}'
        if not allowed:
            with visit.page.expect_console_message(lambda message: message.text.startswith("dresscut:")):
                visit(html)
            expect(visit.page.locator("dresscut-suggestions")).to_have_count(0)
            return
        page = visit(html)
        expect(page.get_by_role("button")).to_have_count(4)
        expect(page.locator("a", has_text=MARKUP).first.locator("img")).not_to_have_js_property("naturalWidth", 0)
        page.get_by_role("button", name="pants").first.click()
        expect(page.get_by_role("link", name="jeans")).to_have_attribute("href", "https://shop.test/jeans")
