"""What the catalogue's commands share: the file's argument, progress and tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

CatalogFile = Annotated[Path, typer.Argument(metavar="CATALOG", help="The catalogue's file, such as shop.db.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")]


def run_all(work: Callable, items: Sequence) -> Iterator:
    """Like `map`, with a photo on each core and a progress bar on a terminal."""
    from rich.console import Console
    from rich.progress import track

    from dresscut.cores import usable_cores
    from dresscut.parallel import limit_threads, thread_map

    console = Console(stderr=True)
    workers = max(1, min(len(items), usable_cores()))
    with limit_threads(usable_cores() // workers):
        results = thread_map(work, items, workers)
        yield from track(results, total=len(items), console=console, transient=True, disable=not console.is_terminal)


def printable(text: object) -> str:
    """A shop's text without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in ("" if text is None else str(text)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, never wrapped or cut, so that ids and links can be copied."""
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [min(60, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        )
