"""Every sh and python block of the manual runs, page by page, in a folder with a few photos."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", [p for p in PAGES if re.search("```(sh|python)", p.read_text())], ids=lambda p: p.name)
def test_examples_run(page, astronaut, labelled, tmp_path):
    shutil.copy(astronaut, tmp_path / "photo.jpg")
    shutil.copytree(astronaut.parent, tmp_path / "examples")
    shutil.copytree(labelled, tmp_path / "labelled")
    shutil.copytree(labelled / "images", tmp_path / "photos", ignore=shutil.ignore_patterns("3.jpg"))
    program = ["import pathlib, subprocess"]
    for file, language, text in BLOCK.findall(page.read_text()):
        if file:
            program.append(f"pathlib.Path({file!r}).write_text({text!r})")
        elif language == "sh":
            program.append(f"subprocess.run(['bash', '-euc', {text!r}], check=True)")
        elif language == "python":
            program.append(text)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run([sys.executable, "-c", "\n".join(program)], cwd=tmp_path, env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()[-3000:]


@pytest.mark.parametrize(
    "program", ["import dresscut", "from dresscut.cli import app; app(['--help'], standalone_mode=False)"]
)
def test_import_and_help_load_nothing_heavy(program):
    loaded = subprocess.check_output([sys.executable, "-c", f"{program}\nimport sys; print(*sys.modules)"], text=True)
    assert not {"onnxruntime", "cv2", "numba", "numpy", "torch"} & set(loaded.split())
