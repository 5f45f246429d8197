"""Messages, tables and progress bars. Control characters from a file's name or a shop's list stay text."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from dresscut._util.cores import usable_cores
from dresscut._util.owned import kept_note, write_owned


def escape_unencodable() -> None:
    """From now on, text that standard output's encoding lacks, as Windows-1252 lacks Cyrillic, is printed escaped."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(line: str) -> None:
    """Print one line to standard error."""
    print(_printable(line), file=sys.stderr)


def write_output(path: Path, data: bytes) -> Path:
    """Write a file that the user named, or, if a person's work is there, one beside it, and say so. Returns which."""
    if (written := write_owned(path, data)) != path:
        say(f"dresscut: {kept_note(path, written)}")
    return written


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, never wrapped or cut, so that ids and links can be copied."""
    from rich.cells import cell_len

    lines = [["" if cell is None else _printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [min(60, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())


def run_all(work: Callable, items: Iterable) -> Iterator:
    """Like `map`, with a photo on each core and a progress bar on a terminal."""
    from dresscut.parallel import limit_threads, thread_map

    items = list(items)
    if len(items) < 2:
        yield from map(work, items)
        return
    with limit_threads(max(1, usable_cores() // len(items))):
        results: Iterable = thread_map(work, items, usable_cores())
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import track

            results = track(results, total=len(items), console=Console(stderr=True), transient=True)
        yield from results


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)
