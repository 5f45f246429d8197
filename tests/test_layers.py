"""Imports go one way, as docs/architecture.md lays out."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/dresscut"


def imported(file):
    """The top-level modules of the package that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{file} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            yield from (parts[1] for parts in names if parts[0] == "dresscut" and len(parts) > 1)


def test_a_module_imports_only_from_those_before_it():
    table = (ROOT / "docs/architecture.md").read_text().split("## ")[1]
    order = re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", table, re.M)))
    upward = set()
    for file in PACKAGE.rglob("*.py"):
        if not (name := file.relative_to(PACKAGE).parts[0].removesuffix(".py")).startswith("__"):
            upward |= {(name, other) for other in imported(file) if order.index(other) > order.index(name)}
    assert not upward


def test_few_modules_lie_loose():
    assert len([*PACKAGE.glob("[!_]*.py")]) <= 12
