"""Every example of the manual runs, page by page. Those of scaling.md need a cluster, and run in batch/test_ray.py."""

import re
import shutil
import socket
import subprocess
import sys

import pytest
from manual import BLOCK, PAGES, ROOT, furnish, run_page

WITH_EXAMPLES = [page for page in PAGES if re.search("```(sh|python)", page.read_text()) and page.name != "scaling.md"]
FIGURES = (ROOT / "docs/figures.md").read_text()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def in_background(port):
    wait = f"curl -s --retry 60 --retry-delay 1 --retry-connrefused http://127.0.0.1:{port}/health"
    return rf"\g<0> --port {port} & {wait}"


def changes_for(page, folder):
    """What stands in for the reader's checkout, ports and hours."""
    if page.name == "README.md":
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, folder)
        shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
        return [("^scripts/test$", f"test -x {ROOT}/scripts/test")]  # it is what runs this test
    if page.name == "serving.md":
        (folder / ".curlrc").write_text("fail\nnoproxy = *\n")
        port = free_port()
        return [
            ("^dresscut serve.*", in_background(port)),
            (":8000", f":{port}"),
            ("0.0.0.0", "127.0.0.1"),
            ("^DRESSCUT_TOKEN.*", in_background(free_port())),
        ]
    if page.name == "reviewing.md":
        (folder / ".curlrc").write_text("fail\nnoproxy = *\n")
        return [("^dresscut review cut$", in_background(free_port()))]
    if page.name == "training.md":
        return [("--init shipped", "--init shipped --steps 1")]
    return []


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, astronaut, labelled, tmp_path):
    furnish(tmp_path, astronaut, labelled)
    run_page(page, tmp_path, changes_for(page, tmp_path), {"CURL_HOME": str(tmp_path)})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes_the_run_and_links_lead_somewhere(page):
    assert {block[1] for block in BLOCK.findall(page.read_text())} <= {"sh", "python", "csv", "json", "html", "text"}
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        headings = re.findall("^#+ (.*)", target.read_text().lower(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w-]", "", heading.replace(" ", "-")) for heading in headings]


def test_the_figures_page_stays_short():
    assert len(FIGURES.split()) <= 2000


@pytest.mark.parametrize("name", sorted({*re.findall(r"\w+\.py", FIGURES)}))
def test_a_cited_benchmark_starts(name):
    said = subprocess.check_output([sys.executable, ROOT / "benchmarks" / name, "--help"], text=True)
    assert "usage" in said.lower()


@pytest.mark.parametrize(
    "program",
    [
        "import dresscut",
        *(f"from dresscut.cli import app; app([{flag!r}], standalone_mode=False)" for flag in ("--help", "--version")),
    ],
)
def test_import_and_help_load_nothing_heavy(program):
    loaded = subprocess.check_output([sys.executable, "-c", f"{program}\nimport sys; print(*sys.modules)"], text=True)
    assert not {"onnxruntime", "cv2", "numba", "numpy", "torch"} & set(loaded.split())


def test_cutting_and_exporting_load_no_library_of_the_other_jobs(astronaut, tmp_path):
    program = (
        "import sys, dresscut.review; from dresscut.batch import PRESETS, Options, cut\n"
        "cut(*sys.argv[1:], Options(look=PRESETS['marketplace'])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, astronaut, tmp_path], text=True)
    assert not {"scipy", "sklearn", "numba", "torch"} & set(loaded.split())
