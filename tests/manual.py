"""Running the examples of a page of the manual."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)


def furnish(folder, photo, labelled):
    """Put in a folder the files that the examples name."""
    shutil.copy(photo, folder / "photo.jpg")
    shutil.copytree(photo.parent, folder / "examples")
    shutil.copytree(labelled, folder / "labelled")
    shutil.copytree(labelled / "images", folder / "photos", ignore=shutil.ignore_patterns("3.jpg"))


def run_page(page, folder, changes=(), environment=None):
    """Run its sh and python blocks in order. `changes` are patterns and their replacements, for the commands."""
    program, unused = ["import pathlib, subprocess"], dict(changes)
    for file, language, text in BLOCK.findall(page.read_text()):
        if file:
            program.append(f"pathlib.Path({file!r}).write_text({text!r})")
        elif language == "sh":
            for pattern, replacement in changes:
                text, count = re.subn(pattern, replacement, text, flags=re.M)
                if count:
                    unused.pop(pattern, None)
            program.append(f"subprocess.run(['bash', '-euc', {text!r}], check=True)")
        elif language == "python":
            program.append(text)
    assert not unused
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with open(folder / "page.log", "w") as log:
        process = subprocess.Popen(
            [sys.executable, "-c", "\n".join(program)],
            cwd=folder,
            env={**os.environ, "PATH": path, **(environment or {})},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            process.wait()
        finally:
            with suppress(ProcessLookupError):  # the services that it started
                os.killpg(process.pid, signal.SIGTERM)
    assert process.returncode == 0, (folder / "page.log").read_text()[-3000:]
