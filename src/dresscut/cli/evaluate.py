"""`dresscut evaluate`: a method's figures on labelled photos."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from dresscut._util.files import check_output
from dresscut.cli._options import Method, Models
from dresscut.cli._terminal import run_all, write_output
from dresscut.errors import DresscutError
from dresscut.names import METHODS, check_name


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


def evaluate(
    data: Annotated[Path, typer.Argument(help="A label folder or a COCO file.")],
    method: Method = "network",
    expect: Annotated[
        str | None, typer.Option(help='A class to tell the method, or "subject" for each photo\'s own.')
    ] = None,
    model: Models = None,
    json_file: Annotated[Path | None, typer.Option("--json", help="Write all figures, per photo too.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Draw the worst twenty photos to this picture.")] = None,
    table: Annotated[bool, typer.Option("--table", help="With --method paper: print the paper's Table 1.")] = False,
) -> None:
    """Measure a method on labelled photos, with 95% bootstrap intervals."""
    from dresscut import evaluate as evaluation
    from dresscut._image.encoding import encode, file_type
    from dresscut.dataset import read_examples
    from dresscut.segmenter import segment

    check_name(method, METHODS, "method")
    if table and (method != "paper" or expect or sheet):
        raise DresscutError("--table goes with --method paper, and without --expect or --sheet")
    if sheet:
        file_type(sheet)
    examples = read_examples(data)
    for output in filter(None, [json_file, sheet]):
        check_output(output, [data, *(example.image for example in examples)])
        output.parent.mkdir(parents=True, exist_ok=True)

    if table:
        from dresscut.evaluate.comparison import paper_table, table_record, table_text
        from dresscut.paper.model import load_model

        rows = paper_table(examples, load_model(model), run_all)
        print(table_text(rows))
        record = table_record(rows)
    else:
        report = evaluation.evaluate(examples, partial(segment, method=method, model=model), expect, run_all)
        print(report)
        record = report.record()
        if sheet:
            write_output(sheet, encode(report.sheet, file_type(sheet)))
    if json_file:
        record = {"data": str(data), "method": method, "expect": expect, **record}
        write_output(json_file, json.dumps(record, indent=1).encode() + b"\n")
