"""`dresscut evaluate`."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from dresscut.errors import DresscutError
from dresscut.files import write_atomic
from dresscut.names import METHODS, check_name


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


def evaluate(
    data: Annotated[Path, typer.Argument(help="A label folder or a COCO file.")],
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = "network",
    expect: Annotated[
        str | None, typer.Option(help='A class to tell the method, or "subject" for each photo\'s own.')
    ] = None,
    model: Annotated[list[Path] | None, typer.Option(help="A taught or trained model. Repeats.")] = None,
    json_file: Annotated[Path | None, typer.Option("--json", help="Write all figures, per photo too.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Draw the worst twenty photos to this PNG or JPEG.")] = None,
    table: Annotated[bool, typer.Option("--table", help="With --method paper: print the paper's Table 1.")] = False,
) -> None:
    """Measure a method on labelled photos, with 95% bootstrap intervals."""
    from rich.console import Console
    from rich.progress import track

    from dresscut import evaluate as evaluation
    from dresscut.dataset import read_examples
    from dresscut.segmenter import segment

    check_name(method, METHODS, "method")
    if table and (method != "paper" or expect or sheet):
        raise DresscutError("--table goes with --method paper, and without --expect or --sheet")
    if sheet and sheet.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise DresscutError(f"{sheet}: the sheet's name must end in .png or .jpg")
    examples = read_examples(data)
    for output in filter(None, [json_file, sheet]):
        if output.is_dir() or output.resolve() in {path.resolve() for path in [data, *(e.image for e in examples)]}:
            raise DresscutError(f"{output} is a folder or part of the data; name a new file")
        output.parent.mkdir(parents=True, exist_ok=True)

    console = Console(stderr=True)
    shown = track(examples, "Evaluating", console=console, transient=True, disable=not console.is_terminal)
    if table:
        from dresscut.evaluate.table import paper_table, table_record, table_text
        from dresscut.paper.model import load_model

        rows = paper_table(shown, load_model(model))
        print(table_text(rows))
        record = table_record(rows)
    else:
        report = evaluation.evaluate(shown, partial(segment, method=method, model=model or None), expect)
        print(report)
        record = report.record()
        if sheet:
            report.sheet.save(sheet)
    if json_file:
        record = {"data": str(data), "method": method, "expect": expect, **record}
        write_atomic(json_file, json.dumps(record, indent=1).encode() + b"\n")
