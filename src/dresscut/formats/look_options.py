"""A look, from options as a person writes them."""

import re
from dataclasses import replace
from typing import Any

from dresscut.errors import DresscutError
from dresscut.formats.publish import PRESETS, Look
from dresscut.names import check_name


def chosen_look(preset: str | None = None, **options: Any) -> Look:
    """A preset, or the plain look, with every option that is not None. The options are the fields of `Look`.

    A margin implies `crop` unless that is given, `canvas` may be text such as "1200x1600", and `type` may be "jpg".
    """
    if preset is not None:
        check_name(preset, list(PRESETS), "preset")
    given = {name: value for name, value in options.items() if value is not None}
    if "margin" in given:
        given.setdefault("crop", True)
    if isinstance(given.get("canvas"), str):
        given["canvas"] = _size(given["canvas"])
    if "type" in given:
        given["type"] = given["type"].lower().replace("jpg", "jpeg")
    return replace(PRESETS[preset] if preset else Look(), **given)


def _size(text: str) -> tuple[int, int]:
    if not (size := re.fullmatch(r" *(\d{1,6})(?: *[xX\u00d7] *(\d{1,6}))? *", text)):
        raise DresscutError(f"write the canvas as 1200x1600, or as 1000 for a square; got {text!r}")
    return int(size[1]), int(size[2] or size[1])
