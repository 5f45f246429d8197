import io
import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shop_scenes import encoded, figure, outputs, read_figure, records, save

from dresscut import cli
from dresscut.batch import Summary, cut
from dresscut.cli import cut as command_module
from dresscut.formats.writers import FORMATS

WITH_STAND_IN = """
import sys, time, pytest, shop_scenes
from dresscut import cli, segmenter
shop_scenes.stand_in(pytest.MonkeyPatch())
segmenter.by_network = lambda *arguments, quick=segmenter.by_network: time.sleep(0.05) or quick(*arguments)
cli.main()
"""


@pytest.fixture
def run(seen, monkeypatch, capsysbinary):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["dresscut", "cut", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            cli.main()
        out, err = capsysbinary.readouterr()
        return stop.value.code, out, err.decode()

    save(Path("a.png"))
    return run


def start(*arguments, **streams):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "TERM": "xterm"}
    return subprocess.Popen([sys.executable, "-c", WITH_STAND_IN, "cut", *arguments], env=environment, **streams)


@pytest.mark.parametrize("content", [None, b"", b"not a photo"])
@pytest.mark.parametrize("name", ["bad.jpg", "bad.txt", "bad"])
@pytest.mark.parametrize("out", ["out", "-"])
def test_a_bad_file_gets_one_line_that_names_it(run, content, name, out):
    if content is not None:
        Path(name).write_bytes(content)
    code, printed, errors = run(name, "-o", out)
    assert (code, printed, errors.count("\n")) == (1, b"", 1) and name in errors


@pytest.mark.parametrize(
    "arguments",
    ["--item frock", "--expect skin", "--format gif", "--method x", "--model none.onnx", "--person -1", "--canvas big"],
)
def test_a_bad_option_gets_one_line_before_anything_is_written(run, arguments):
    code, _, errors = run("a.png", "-o", "out", *arguments.split())
    assert (code, errors.count("\n")) == (1, 1) and arguments.split()[1] in errors and not Path("out").exists()


def test_the_summary_and_the_notes(run):
    Path("list.csv").write_text("id,type,image\n1,Mugs,a.png\n2,Mugs,\x1b[2Jgone.png")
    code, printed, errors = run("list.csv", "-o", "out", "--preset", "marketplace", "--canvas", "300", "--item", "top")
    assert code == 1 and printed.startswith(b"1 done, 0 nothing found, 1 failed") and b"out/doubtful.jpg" in printed
    assert "row 3" in errors and "'Mugs' (2)" in errors and "\x1b" not in errors
    assert Image.open("out/a.top.jpg").size == (300, 300)


def test_standard_input_to_standard_output(run):
    result = read_figure(figure())
    code, printed, errors = run("-", stdin=encoded(figure()))
    assert (code, errors) == (0, "") and np.array_equal(Image.open(io.BytesIO(printed)), result.cutout())
    _, printed, _ = run("a.png", "-o", "-", "--format", "mask", "--item", "top")
    assert np.array_equal(Image.open(io.BytesIO(printed)), result.mask("top") * 255)
    assert len(json.loads(run("a.png", "-o", "-", "--format", "coco")[1])["annotations"]) == 3
    code, printed, errors = run("a.png", "-o", "-", "--item", "hat")
    assert code == 0 and not np.asarray(Image.open(io.BytesIO(printed))).any() and "nothing found" in errors
    assert run("-", "-o", "out", stdin=encoded(figure()))[0] == 0 and "stdin.top.png" in outputs(Path("out"))


@pytest.mark.parametrize(
    ("arguments", "address"),
    [("a.png --ray", "local"), ("--ray a.png", "local"), ("--ray auto a.png", "auto"), ("a.png --ray h:63", "h:63")],
)
def test_rays_address_may_be_left_out(run, monkeypatch, arguments, address):
    calls = []
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr("dresscut.batch.cut", lambda inputs, *_, ray, **__: calls.append((inputs, ray)) or Summary())
    run("-o", "out", *arguments.split())
    assert calls == [(["a.png"], address)]


def test_the_help_lists_every_format():
    assert all(format in command_module._FORMATS for format in FORMATS)


def test_the_stages_format_draws_the_papers_sheet(run, monkeypatch):
    monkeypatch.setattr("dresscut.paper.stages_sheet", lambda photo, model: Image.fromarray(photo.rgb[:7]))
    assert run("a.png", "-o", "out", "--format", "stages")[0] == 0
    assert Image.open("out/a.stages.png").size == (121, 7)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_after_a_signal_the_same_command_finishes_the_rest(seen, how):
    for index in range(30):
        save(Path(f"in/{index}.png"))
    cut("in", "clean")
    seen.clear()
    # A job in a shell's background ignores Ctrl-C, and the command would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start("in", "-o", "out", "--workers", "2", stderr=subprocess.PIPE)
    signal.signal(signal.SIGINT, inherited)
    with process:
        while process.poll() is None and not Path("out/results.jsonl").exists():
            time.sleep(0.01)
        process.send_signal(how)
        errors = process.stderr.read()
    assert process.returncode == (130 if how == signal.SIGINT else -how) and b"Traceback" not in errors
    assert cut("in", "out").unchanged == 30 - len(seen) and 0 < len(seen) < 30
    assert outputs(Path("out")) == outputs(Path("clean")) and len(records(Path("out"))) == 30


def test_a_terminal_gets_a_bar_with_the_time_left(seen):
    for index in range(8):
        save(Path(f"in/{index}.png"))
    ours, theirs = pty.openpty()
    shown = b""
    with start("in", "-o", "out", "--workers", "1", stderr=theirs), open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        with suppress(OSError):
            while text := terminal.read(4096):
                shown += text
    assert b"8/8" in shown and b"0:00:0" in shown and b"left" in shown


def test_one_photo_imports_only_what_it_needs(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "dresscut", "cut", save(tmp_path / "a.png"), "-o", tmp_path]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "onnxruntime" in imported and not imported & {"numba", "sklearn", "ray", "fsspec", "httpx", "torch", "bs4"}


def test_a_kept_file_is_named_even_by_a_quiet_run(run):
    run("a.png", "-o", "out")
    Path("out/a.top.png").write_text("retouched")
    code, _, errors = run("a.png", "-o", "out", "--crop", "--quiet")
    assert (code, errors.count("\n")) == (0, 1) and "out/a.top.png" in errors and "out/a.top.new.png" in errors


def test_a_file_given_as_the_output_is_refused(run):
    Path("mine.png").write_text("mine")
    code, _, errors = run("a.png", "-o", "mine.png")
    assert code == 1 and "mine.png is a file" in errors and Path("mine.png").read_text() == "mine"


def test_no_output_is_named_as_a_device_on_windows(run):
    save(Path("in/aux/CON.png")), save(Path("in/aux/CON_.png"))
    assert run("in", "-o", "out", "--item", "top")[0] == 0
    assert [line["files"] for line in records(Path("out"))] == [["aux_/CON_.top.png"], ["aux_/CON_-aux.top.png"]]


def test_a_console_that_lacks_a_letter_gets_its_escape(run, monkeypatch):
    save(Path("b.png"))
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert run("a.png", "b.png", "-o", "é裙")[0] == 0
    assert b"\xe9\\u88d9/doubtful.jpg" in console.buffer.getvalue()
