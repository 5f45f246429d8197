"""Screens, and working the editor, for the tests in a real browser."""

from playwright.sync_api import expect

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
DESK = {"viewport": {"width": 1200, "height": 700}}
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=20_000)


def drawn(page, pane="#photo"):
    expect(page.locator(f"{pane}.aligned")).to_have_attribute("aria-busy", "false")


def spot(page, x, y, size=(160, 240), pane="#photo"):
    """Where a pixel of the photo is on the screen, while the whole photo is shown."""
    box = page.locator(pane).bounding_box()
    scale = 0.96 * min(box["width"] / size[0], box["height"] / size[1])
    return [
        box[at] + box[side] / 2 + (n + 0.5 - full / 2) * scale
        for at, side, n, full in zip("xy", ("width", "height"), (x, y), size, strict=True)
    ]


def choose(page, name):
    page.locator(".switch span").get_by_text(name, exact=True).click()


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()
