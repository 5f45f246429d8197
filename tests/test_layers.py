"""Imports go one way, as docs/architecture.md lays out."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/dresscut"


def test_a_module_imports_only_from_its_row_and_those_above():
    table = (ROOT / "docs/architecture.md").read_text().split("## ")[1]
    rows = re.findall(r"^\| (`.*?) \|", table, re.M)
    layer = {name: number for number, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    upward = set()
    for file in PACKAGE.rglob("*.py"):
        if (name := file.relative_to(PACKAGE).parts[0].removesuffix(".py")) in layer or not name.startswith("__"):
            imported = re.findall(r"^\s*from dresscut(?:\.| import )(\w+)", file.read_text(), re.M)
            upward |= {(name, other) for other in imported if layer[other] > layer[name]}
    assert not upward
